#include "shapemetric/search/embedding.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "search/progress.hpp"
#include "search/references.hpp"
#include "search/shortlist.hpp"
#include "search/sketches.hpp"
#include "shapemetric/core/checks.hpp"

namespace shapemetric {
namespace {

// Bound the distances, and the copies of shapes, that are held while shapes are embedded.
constexpr Index kChunkDistances = Index{1} << 18, kChunkShapes = 4096;

// Among references that lie nearer than this on average, a sketch hides too much of what differs.
constexpr double kLeastSketchedSpread = 0.15;
// Components beyond these hold little but the errors of estimates.
constexpr Index kMostSearchComponents = 48;

Comparison choose_comparison(const EmbeddingOptions& options, bool has_estimator) {
  if (options.rough) return has_estimator ? Comparison::coarse_estimate : Comparison::rough;
  const bool estimated = has_estimator && (options.estimated || options.for_search);
  return estimated ? Comparison::medium_estimate : Comparison::exact;
}

const EmbeddingOptions& checked(const EmbeddingOptions& options) {
  if (options.references < 1) throw std::invalid_argument("an embedding needs a reference");
  if (options.components < 0 || options.seed < 0) {
    throw std::invalid_argument("the number of components and the seed must not be negative");
  }
  return options;
}

NystromEmbedding::Receiver into(Matrix& coordinates, Index shapes, Index components) {
  check_memory(8.0 * static_cast<double>(shapes) * static_cast<double>(components),
               "embedding " + std::to_string(shapes) + " shapes");
  coordinates.resize(shapes, components);
  return [&coordinates](Index i, const Vector& row) { coordinates.row(i) = row; };
}

}  // namespace

NystromEmbedding::NystromEmbedding(const Metric& metric, const Shapes& shapes,
                                   const EmbeddingOptions& options, const Execution& execution)
    : NystromEmbedding(metric, metric.prepare(shapes, execution), options, execution) {}

NystromEmbedding::NystromEmbedding(const Metric& metric, const EmbeddingOptions& options,
                                   const PreparedShapes& like)
    : metric_(metric.clone()),
      options_(checked(options)),
      references_{like.rows, like.dim, {}},
      estimator_(like.size() > 0 ? metric.estimator(like.rows, like.dim) : nullptr),
      comparison_(choose_comparison(options, estimator_ != nullptr)) {}

NystromEmbedding::NystromEmbedding(const Metric& metric, const PreparedShapes& shapes,
                                   const EmbeddingOptions& options, const Execution& execution,
                                   const MakeReceiver& output)
    : NystromEmbedding(metric, options, shapes) {
  const std::vector<Index> sample = sample_of(shapes.size(), options);
  const Matrix distances =
      fit(shapes.size(), [&](Index i) { return shapes[sample[i]]; }, execution);
  if (!output) return;

  const Receiver receive = output(components());
  if (estimates()) {
    transform(shapes, receive, execution);
    return;
  }
  parallel_for(std::ssize(sample), 1e-9 * static_cast<double>(projection_.weights.size()),
               execution.quiet(),
               [&](Index i) { receive(sample[i], project(distances.col(i), sample[i])); });
  std::vector<Index> rest;
  for (Index i = 0; i < shapes.size(); ++i) {
    if (!std::binary_search(sample.begin(), sample.end(), i)) rest.push_back(i);
  }
  embed(shapes, rest, receive, execution);
}

std::vector<Index> NystromEmbedding::sample_of(Index count, const EmbeddingOptions& options) {
  return search::reference_sample(count, checked(options));
}

NystromEmbedding NystromEmbedding::from_sample(const Metric& metric, const PreparedShapes& sample,
                                               Index count, const EmbeddingOptions& options,
                                               const Execution& execution) {
  if (sample.size() != std::ssize(sample_of(count, options))) {
    throw std::invalid_argument("the sample must hold the shapes that sample_of lists");
  }
  NystromEmbedding embedding(metric, options, sample);
  embedding.fit(count, [&](Index i) { return sample[i]; }, execution);
  return embedding;
}

Matrix NystromEmbedding::fit(Index count, const std::function<PreparedView(Index)>& sampled,
                             const Execution& execution) {
  if (count == 0) throw std::invalid_argument("there are no shapes to fit");
  if (std::min(options_.references, count) > EmbeddingOptions::kMostReferences) {
    throw std::invalid_argument("an embedding takes at most " +
                                std::to_string(EmbeddingOptions::kMostReferences) +
                                " references, not " + std::to_string(options_.references));
  }
  if (estimates()) {
    fit_by_estimates(count, sampled, execution);
    return {};
  }
  search::ReferenceChoice choice = search::choose_references(
      count, [&](Index i, Index j) { return distance(sampled(i), sampled(j)); },
      1e-7 + metric_->seconds_per_distance(references_.rows, references_.dim), options_, execution);
  for (const Index position : choice.chosen) {
    references_.push_back(sampled(position));
    reference_indices_.push_back(choice.sample[position]);
  }
  Matrix among(references_.size(), references_.size());
  parallel_for(among.cols(), 1e-6, execution.quiet(), [&](Index r) {
    among.col(r) = with_gaps_filled(choice.distances.col(choice.chosen[r]));
  });
  projection_ =
      NystromProjection::fit(among.cwiseMax(among.transpose()), options_.components, execution);
  return std::move(choice.distances);
}

void NystromEmbedding::fit_by_estimates(Index count,
                                        const std::function<PreparedView(Index)>& sampled,
                                        const Execution& execution) {
  const search::ReferenceChoice choice = search::choose_references_by_estimates(
      count, sampled, *metric_, *estimator_, options_, execution);
  for (const Index position : choice.chosen) {
    references_.push_back(sampled(position));
    reference_indices_.push_back(choice.sample[position]);
  }
  sketched_ = std::make_shared<search::SketchedShapes>(*estimator_, references_);
  const Index m = references_.size();
  Matrix among(m, m);
  const auto compare_references = [&] {
    parallel_for(m, seconds_per_shape(), execution.quiet(), [&](Index r) {
      among.row(r) = estimate_distances(references_[r]);
      among(r, r) = 0;
    });
  };
  compare_references();
  const double spread = among.sum() / static_cast<double>(std::max<Index>(m * (m - 1), 1));
  if (comparison_ == Comparison::medium_estimate && spread < kLeastSketchedSpread) {
    comparison_ = Comparison::fine_estimate;
    compare_references();
  }
  projection_ =
      NystromProjection::fit((among + among.transpose()) / 2, options_.components, execution);
  if (options_.for_search && options_.components == 0 && components() > kMostSearchComponents) {
    projection_.weights = projection_.weights.leftCols(kMostSearchComponents).eval();
  }
}

NystromEmbedding::NystromEmbedding(const Metric& metric, const EmbeddingOptions& options,
                                   PreparedShapes references,
                                   std::vector<std::int64_t> reference_indices,
                                   NystromProjection projection, Comparison comparison)
    : metric_(metric.clone()),
      options_(checked(options)),
      references_(std::move(references)),
      reference_indices_(std::move(reference_indices)),
      projection_(std::move(projection)),
      comparison_(comparison) {
  const Index m = std::ssize(reference_indices_);
  if (!metric.accepts_prepared(references_.rows, references_.dim) || references_.size() != m ||
      projection_.weights.rows() != m || projection_.eigenvalues.size() != m || components() < 1 ||
      components() > m) {
    throw std::invalid_argument("the parts of the embedding do not fit each other");
  }
  estimator_ = metric.estimator(references_.rows, references_.dim);
  if (!estimates()) return;
  if (!estimator_)
    throw std::invalid_argument("the embedding needs estimates that its metric lacks");
  sketched_ = std::make_shared<search::SketchedShapes>(*estimator_, references_);
}

double NystromEmbedding::seconds_per_shape() const {
  const double share = comparison_ == Comparison::coarse_estimate   ? search::kCoarseShare
                       : comparison_ == Comparison::medium_estimate ? search::kMediumShare
                       : comparison_ == Comparison::fine_estimate   ? search::kFineShare
                                                                    : 1;
  return share * static_cast<double>(references_.size()) *
         metric_->seconds_per_distance(references_.rows, references_.dim);
}

PreparedShapes NystromEmbedding::prepare(const Shapes& shapes, const Execution& execution) const {
  return metric_->prepare(shapes, execution, &references_);
}

Matrix NystromEmbedding::transform(const Shapes& shapes, const Execution& execution) const {
  return transform(prepare(shapes, execution), execution);
}

Matrix NystromEmbedding::transform(const PreparedShapes& shapes, const Execution& execution) const {
  Matrix coordinates;
  transform(shapes, into(coordinates, shapes.size(), components()), execution);
  return coordinates;
}

void NystromEmbedding::transform(const PreparedShapes& shapes, const Receiver& receive,
                                 const Execution& execution) const {
  if (shapes.size() > 0 && (shapes.rows != references_.rows || shapes.dim != references_.dim)) {
    throw std::invalid_argument("the shapes have " +
                                metric_->describe_prepared(shapes.rows, shapes.dim) +
                                ", but the references have " +
                                metric_->describe_prepared(references_.rows, references_.dim));
  }
  if (estimates()) {
    parallel_for(shapes.size(), seconds_per_shape(), execution,
                 [&](Index i) { receive(i, project(estimate_distances(shapes[i]), i)); });
    return;
  }
  std::vector<Index> all(shapes.size());
  std::iota(all.begin(), all.end(), 0);
  embed(shapes, all, receive, execution);
}

Vector NystromEmbedding::estimate_distances(PreparedView shape) const {
  using Level = DistanceEstimator::Level;
  std::vector<float> distances(references_.size());
  if (comparison_ == Comparison::fine_estimate) {
    estimator_->estimate_finely({shape}, sketched_->views(), distances);
  } else {
    const Level level = comparison_ == Comparison::coarse_estimate ? Level::coarse : Level::medium;
    estimator_->estimate({shape}, level, sketched_->sketches(), distances);
  }
  return Eigen::VectorXf::Map(distances.data(), references_.size()).cast<double>();
}

double NystromEmbedding::distance(PreparedView a, PreparedView b) const {
  try {
    if (comparison_ == Comparison::rough) return metric_->rough_distance(a, b);
    return metric_->prepared_distance(a, b);
  } catch (const Incomparable&) {
    return search::kInfinity;
  }
}

// A missing distance becomes the way through the nearest reference that links the two. Without
// a link it is sqrt(2), where the kernel is zero, or the largest that is known. One must be known.
Vector NystromEmbedding::with_gaps_filled(const Vector& distances) const {
  if (distances.allFinite()) return distances;
  search::Hits known;
  for (Index r = 0; r < distances.size(); ++r) {
    if (std::isfinite(distances[r])) known.push_back({distances[r], r});
  }
  std::sort(known.begin(), known.end());
  Vector filled = distances;
  for (Index r = 0; r < filled.size(); ++r) {
    for (auto link = known.begin(); link != known.end() && !std::isfinite(filled[r]); ++link) {
      filled[r] = link->distance + distance(references_[link->index], references_[r]);
    }
    if (!std::isfinite(filled[r])) filled[r] = std::max(std::numbers::sqrt2, known.back().distance);
  }
  return filled;
}

Vector NystromEmbedding::project(const Vector& distances, Index shape) const {
  if (distances.array().isFinite().any()) return projection_.project(with_gaps_filled(distances));
  if (options_.for_search) return Vector::Zero(components());
  throw std::invalid_argument("shape " + std::to_string(shape) +
                              " cannot be compared with any of the embedding's references");
}

// The threads share out narrow tiles, so that even one shape keeps them all busy.
void NystromEmbedding::embed(const PreparedShapes& shapes, const std::vector<Index>& which,
                             const Receiver& receive, const Execution& execution) const {
  const Index m = references_.size(), count = std::ssize(which);
  const Index step = std::min(kChunkDistances / m + 1, kChunkShapes);
  const double seconds = metric_->seconds_per_distance(references_.rows, references_.dim);
  const Index width = std::clamp<Index>(static_cast<Index>(1.6e-4 / seconds), 1, m);
  const Index height = std::clamp<Index>(static_cast<Index>(3e-4 / seconds), 1, 16);
  const Index across = (m + width - 1) / width;
  for (Index begin = 0; begin < count; begin += step) {
    const Range chunk{begin, std::min(count, begin + step)};
    PreparedShapes chosen{shapes.rows, shapes.dim, {}};
    for (Index i = chunk.begin; i < chunk.end; ++i) chosen.push_back(shapes[which[i]]);
    Matrix distances(chunk.size(), m);
    const auto compare = [&](Index tile) {
      const Index top = tile / across * height, left = tile % across * width;
      const Range rows{top, std::min(chunk.size(), top + height)};
      const Range columns{left, std::min(m, left + width)};
      auto out = distances.block(top, left, rows.size(), columns.size());
      if (comparison_ == Comparison::exact) {
        return metric_->tile_or_infinity(chosen, rows, references_, columns, out);
      }
      for (Index i = rows.begin; i < rows.end; ++i) {
        for (Index r = columns.begin; r < columns.end; ++r) {
          distances(i, r) = distance(chosen[i], references_[r]);
        }
      }
    };
    parallel_for((chunk.size() + height - 1) / height * across,
                 1e-6 + seconds * static_cast<double>(width * std::min(height, chunk.size())),
                 search::part_of(execution, chunk, count), compare);
    parallel_for(
        chunk.size(), 1e-9 * static_cast<double>(projection_.weights.size()), execution.quiet(),
        [&](Index i) { receive(which[begin + i], project(distances.row(i), which[begin + i])); });
  }
}

EmbeddedShapes fit_transform(const Metric& metric, const Shapes& shapes,
                             const EmbeddingOptions& options, const Execution& execution) {
  Matrix coordinates;
  NystromEmbedding embedding(
      metric, metric.prepare(shapes, execution), options, execution,
      [&](Index components) { return into(coordinates, std::ssize(shapes), components); });
  return {std::move(embedding), std::move(coordinates)};
}

}  // namespace shapemetric
