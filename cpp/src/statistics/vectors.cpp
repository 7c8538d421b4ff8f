#include "shapemetric/statistics/vectors.hpp"

#include <algorithm>
#include <stdexcept>

#include "statistics/subsamples.hpp"

namespace shapemetric {
namespace {

// This many shapes decide whether one tangent space can hold a sample.
constexpr Index kPilotShapes = 24;
// It can if it stretches their distances by no more than this.
constexpr double kMostStretch = 1.15;
// The tangent vectors of more curves than this take too much memory.
constexpr Index kMostTangentCurves = 5000;
// Larger samples are embedded by estimates of the distance.
constexpr Index kMostEmbeddedExactly = 256;
// With this many times the references, estimates place single shapes as well as exact distances do.
constexpr Index kEstimatesPerDistance = 4, kMostEstimatedReferences = 512;

// Before a part is used, so that an error names a bad shape by its place in the whole sample.
void check_whole_sample(const Metric& metric, const Shapes& shapes, const Execution& execution) {
  static_cast<void>(metric.prepare(shapes, execution.quiet()));
}

bool keeps_pilot_distances(const Metric& metric, const Shapes& shapes, const Execution& execution) {
  const Index n = std::ssize(shapes), count = std::min(n, kPilotShapes);
  Indices rows(count);
  for (Index i = 1; i < count; ++i) rows[i] = i * (n - 1) / (count - 1);
  const Shapes pilot = shapes_at(shapes, rows);
  const Matrix vectors =
      metric.to_tangent(shape_of_mean(metric.mean(pilot, execution)), pilot, execution);
  const Matrix distances = metric.pairwise(pilot, execution, IfIncomparable::infinity);
  double stretched = 0;
  for (Index i = 0; i < count; ++i) {
    stretched += (vectors.rowwise() - vectors.row(i)).rowwise().norm().sum();
  }
  return distances.allFinite() && stretched <= kMostStretch * distances.sum();
}

bool suits_tangent_space(const Metric& metric, const Shapes& shapes, const VectorOptions& options,
                         const Execution& execution) {
  if (metric.shape_kind() == ShapeKind::landmarks) return true;
  if (options.exact || std::ssize(shapes) > kMostTangentCurves) return false;
  check_whole_sample(metric, shapes, execution);
  return keeps_pilot_distances(metric, shapes, execution);
}

ShapeVectors tangent_vectors(const Metric& metric, const Shapes& shapes,
                             const Execution& execution) {
  const bool bounded = needs_bounded_mean(metric, shapes);
  if (bounded) check_whole_sample(metric, shapes, execution);
  const MeanShape mean =
      bounded
          ? metric.mean(shapes_at(shapes, random_rows(std::ssize(shapes), kMostInMean)), execution)
          : metric.mean(shapes, execution);
  ShapeSpace space(metric, shape_of_mean(mean));
  Matrix vectors = space.transform(shapes, execution);
  return {std::move(space), std::move(vectors), mean.converged, mean.iterations};
}

ShapeVectors embedded_vectors(const Metric& metric, const Shapes& shapes,
                              const VectorOptions& options, const Execution& execution) {
  EmbeddingOptions chosen{.references = options.references, .origin = options.origin};
  if (std::ssize(shapes) > kMostEmbeddedExactly) {
    const PreparedShapes first = metric.prepare({shapes[0]});
    chosen.estimated = metric.estimator(first.rows, first.dim) != nullptr;
    chosen.rough = !chosen.estimated && !options.exact;
  }
  if (chosen.estimated && options.exact) {
    const Index more =
        std::min(kEstimatesPerDistance * options.references, kMostEstimatedReferences);
    chosen.references = std::max(options.references, more);
  }
  EmbeddedShapes embedded = fit_transform(metric, shapes, chosen, execution);
  return {ShapeSpace(std::move(embedded.embedding)), std::move(embedded.coordinates)};
}

}  // namespace

Matrix ShapeSpace::transform(const Shapes& shapes, const Execution& execution) const {
  if (embedding_) return embedding_->transform(shapes, execution);
  return metric_->to_tangent(base_, shapes, execution);
}

Shapes ShapeSpace::inverse_transform(const Matrix& vectors, const Execution& execution) const {
  if (embedding_) throw NotSupported("an embedding does not lead back to shapes");
  return metric_->from_tangent(base_, vectors, execution);
}

ShapeVectors vectors_of(const Metric& metric, const Shapes& shapes, const VectorOptions& options,
                        const Execution& execution) {
  if (shapes.empty()) throw std::invalid_argument("there are no shapes");
  if (options.space == SpaceKind::tangent) return tangent_vectors(metric, shapes, execution);
  try {
    if (options.space == SpaceKind::automatic &&
        suits_tangent_space(metric, shapes, options, execution.quiet())) {
      return tangent_vectors(metric, shapes, execution);
    }
  } catch (const NotSupported&) {
    return embedded_vectors(metric, shapes, options, execution);  // The metric has no mean.
  }
  return embedded_vectors(metric, shapes, options, execution);
}

}  // namespace shapemetric
