#include "shapemetric/statistics/outliers.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <vector>

#include "shapemetric/search/neighbors.hpp"
#include "shapemetric/statistics/groups.hpp"
#include "shapemetric/statistics/vectors.hpp"
#include "statistics/numbering.hpp"
#include "statistics/rows.hpp"
#include "statistics/subsamples.hpp"

namespace shapemetric {
namespace {

constexpr Index kFewestInGroupMean = 50;
constexpr Index kUnusualNeighbors = 10;
// Neighbours are sought among this many shapes, so that the time stays linear.
constexpr Index kMostNeighborCandidates = 5000;
// Distances below this are rounding.
constexpr double kSameShape = 1e-6;
constexpr double kNoLimit = std::numeric_limits<double>::infinity();

std::vector<Indices> members_of_groups(const Indices& groups, Index rows) {
  group_sizes(groups, rows);  // Refuses a numbering of another length.
  return rows_by_group(groups);
}

// Adds the mean of one group, fitted to at most `most` of its members.
void add_group_mean(const Metric& metric, const Shapes& members, Index most, GroupSpread& spread,
                    const Execution& execution) {
  const Index count = std::ssize(members);
  const MeanShape fitted =
      count > most ? metric.mean(shapes_at(members, random_rows(count, most)), execution)
                   : metric.mean(members, execution);
  spread.converged = spread.converged && fitted.converged;
  spread.iterations = std::max(spread.iterations, fitted.iterations);
  Shape mean = shape_of_mean(fitted);
  if (count > most) {
    // Without this step, the means of groups that are much alike would differ mostly by chance.
    const Matrix step = mean_row(metric.to_tangent(mean, members, execution));
    mean = metric.from_tangent(mean, step)[0];
  }
  spread.means.push_back(std::move(mean));
}

double tukey_fence(const std::vector<double>& distances) {
  const double lower = quantile_of(distances, 0.25), upper = quantile_of(distances, 0.75);
  return std::max(upper + 1.5 * (upper - lower), kSameShape);
}

// Ranks rows by Euclidean distance, each held as a shape of one point. It gives the squares.
class SquaredEuclidean final : public Metric {
 public:
  [[nodiscard]] Points prepare_one(const Shape& shape) const override { return shape.points; }
  [[nodiscard]] double prepared_distance(PreparedView a, PreparedView b) const override {
    return (a - b).squaredNorm();
  }
  [[nodiscard]] double seconds_per_distance(Index /*rows*/, Index dim) const override {
    return seconds_for(dim);
  }
  void distance_tile(const PreparedShapes& x, Range rows, const PreparedShapes& y, Range columns,
                     Eigen::Ref<Matrix> out) const override {
    const PreparedView a(x[rows.begin].data(), rows.size(), x.dim);
    const PreparedView b(y[columns.begin].data(), columns.size(), y.dim);
    const Eigen::RowVectorXd squares = b.rowwise().squaredNorm();
    out = (-2 * product(a, b.transpose())).rowwise() + squares;
    out.colwise() += Vector(a.rowwise().squaredNorm());
  }

  static PreparedShapes hold(const Matrix& rows) {
    return {1, rows.cols(), {rows.data(), rows.data() + rows.size()}};
  }
};

}  // namespace

GroupSpread group_spread(const Metric& metric, const Shapes& shapes, const Indices& groups,
                         const Execution& execution) {
  const Index n = std::ssize(shapes);
  const std::vector<Indices> members = members_of_groups(groups, n);
  const PreparedShapes prepared = metric.prepare(shapes, execution.quiet());
  const Index most = needs_bounded_mean(metric, shapes)
                         ? std::max(kMostInMean / std::ssize(members), kFewestInGroupMean)
                         : n;
  GroupSpread spread;
  spread.distances.resize(n);
  try {
    for (const Indices& rows : members) {
      add_group_mean(metric, shapes_at(shapes, rows), most, spread, execution);
    }
    const PreparedShapes means = metric.prepare(spread.means, execution.quiet(), &prepared);
    parallel_for(n, metric.seconds_per_distance(prepared.rows, prepared.dim), execution,
                 [&](Index i) {
                   spread.distances(i) = metric.prepared_distance(prepared[i], means[groups[i]]);
                 });
  } catch (const NotSupported&) {
    spread.means.clear();
    const Matrix vectors =
        vectors_of(metric, shapes, {.space = SpaceKind::embedding}, execution).vectors;
    spread.distances = (vectors - reordered(group_means(vectors, groups), groups)).rowwise().norm();
  }
  spread.variances.setZero(std::ssize(members));
  for (Index i = 0; i < n; ++i) {
    const auto others = static_cast<double>(members[groups[i]].size() - 1);
    if (others > 0) spread.variances(groups[i]) += std::pow(spread.distances(i), 2) / others;
  }
  return spread;
}

Vector outlier_limits(const Vector& distances, const Indices& groups) {
  const std::vector<Indices> members = members_of_groups(groups, distances.size());
  if (!distances.allFinite()) throw std::invalid_argument("the distances must be finite");
  // Members lie nearer to their own mean than to the true one, by sqrt((n - 1) / n).
  const auto nearness = [](const Indices& rows) {
    return std::sqrt(1 - 1 / static_cast<double>(rows.size()));
  };
  std::vector<double> pooled;
  for (const Indices& rows : members) {
    if (std::ssize(rows) < kFewestJudged) continue;
    for (const Index row : rows) pooled.push_back(distances(row) / nearness(rows));
  }
  Vector limits = Vector::Constant(distances.size(), kNoLimit);
  if (pooled.empty()) return limits;

  const double shared = tukey_fence(pooled);
  for (const Indices& rows : members) {
    if (std::ssize(rows) < kFewestJudged) continue;
    std::vector<double> own;
    own.reserve(rows.size());
    for (const Index row : rows) own.push_back(distances(row));
    const double limit =
        std::ssize(rows) < kFewestForOwnLimit ? shared * nearness(rows) : tukey_fence(own);
    for (const Index row : rows) limits(row) = limit;
  }
  return limits;
}

Vector unusualness(const Metric& metric, const Shapes& shapes, const Matrix& vectors,
                   std::uint64_t seed, const Execution& execution) {
  const Index n = std::ssize(shapes);
  if (n < 3) throw std::invalid_argument("it takes at least 3 shapes to tell how unusual each is");
  check_rows(vectors);
  if (vectors.rows() != n) throw std::invalid_argument("each shape needs one vector");
  const Indices candidates = random_rows(n, kMostNeighborCandidates, seed);
  const Index count = std::min(kUnusualNeighbors, std::ssize(candidates) / 2);
  const Matrix centred = centred_columns(vectors);
  // One more, since a shape may find itself.
  const Neighbors nearest =
      nearest_neighbors(SquaredEuclidean(), SquaredEuclidean::hold(reordered(centred, candidates)),
                        SquaredEuclidean::hold(centred), count + 1, execution.quiet());

  const PreparedShapes prepared = metric.prepare(shapes, execution.quiet());
  const double seconds = metric.seconds_per_distance(prepared.rows, prepared.dim);
  Vector apart(n);
  parallel_for(n, static_cast<double>(count) * seconds, execution, [&](Index i) {
    double sum = 0, compared = 0;
    for (Index place = 0, taken = 0; taken < count; ++place) {
      const Index other = candidates[nearest.indices(i, place)];
      if (other == i) continue;
      ++taken;
      const double distance = metric.distance_or_infinity(prepared[i], prepared[other]);
      if (!std::isfinite(distance)) continue;
      sum += distance;
      compared += 1;
    }
    apart(i) = compared > 0 ? std::max(sum / compared, kSameShape) : kNoLimit;
  });
  return apart / quantile_of({apart.data(), apart.data() + n}, 0.5);
}

}  // namespace shapemetric
