// The Karcher mean of curves: match every curve to the mean, move the mean, and repeat.
//
// Preparing a curve resamples it, which changes it unless its edges are equally long. So every
// candidate is such a polygon, and is scored as prepared: the variance is the one a caller gets.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "closure.hpp"
#include "match.hpp"
#include "srvf.hpp"

namespace shapemetric {
namespace {

constexpr int kMostIterations = 200;
// A round that lowers the sum of squared distances by less than this share ends a stage.
constexpr double kTolerance = 1e-4;
// The start is the most central of this many members, as seen from this many.
constexpr Index kCandidates = 12, kJudges = 48;

// The sample in an order that its shapes alone fix: by radius of gyration, then by coordinates.
// Every choice and sum follows it, so the order of the input changes no bit of the mean.
std::vector<Index> canonical_order(const PreparedShapes& sample) {
  std::vector<double> radii(sample.size());
  for (Index k = 0; k < sample.size(); ++k) radii[k] = curves::from_srvf(sample[k]).squaredNorm();
  std::vector<Index> order(sample.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](Index x, Index y) {
    if (radii[x] != radii[y]) return radii[x] < radii[y];
    const PreparedView a = sample[x], b = sample[y];
    return std::lexicographical_compare(a.data(), a.data() + a.size(), b.data(),
                                        b.data() + b.size());
  });
  return order;
}

// A candidate for the mean, with the sample matched to it.
struct Fit {
  Points points;
  std::vector<curves::Match> matches;
  double squares = 0;
  // sum_k d_k / sin(d_k) q_k over the matched curves, averaged on each of the mean's segments. Its
  // part at right angles to the mean is minus half the gradient of `squares`.
  Points pull;
};

class Sample {
 public:
  Sample(const ElasticMetric& metric, const Shapes& shapes, const Execution& execution)
      : metric_(metric),
        execution_(execution),
        curves_(metric.prepare(shapes, execution)),
        order_(canonical_order(curves_)),
        seconds_(metric.seconds_per_distance(curves_.rows, curves_.dim)) {}

  [[nodiscard]] Index central_member() const {
    const Index n = curves_.size(), rows = std::min(n, kCandidates), columns = std::min(n, kJudges);
    const auto spread = [&](Index k, Index count) { return order_[(2 * k + 1) * n / (2 * count)]; };
    Matrix distances(rows, columns);
    parallel_for(distances.size(), seconds_, execution_.quiet(), [&](Index k) {
      const Index x = spread(k / columns, rows), y = spread(k % columns, columns);
      distances(k) = x == y ? 0 : metric_.rough_distance(curves_[x], curves_[y]);
    });
    Index best = 0;
    distances.rowwise().squaredNorm().minCoeff(&best);
    return spread(best, rows);
  }

  [[nodiscard]] Fit fit(Points points) const {
    const Points mean = metric_.prepare_one(points);
    Fit result{std::move(points), std::vector<curves::Match>(curves_.size()), 0,
               Points::Zero(mean.rows(), mean.cols())};
    std::vector<Points> pulls(curves_.size());
    parallel_for(curves_.size(), seconds_, execution_, [&](Index k) {
      result.matches[k] = curves::best_match(view(mean), curves_[k], metric_.options());
      pulls[k] = pull(k, result.matches[k]);
    });
    for (const Index k : order_) {
      result.squares += result.matches[k].distance * result.matches[k].distance;
      result.pull += pulls[k];
    }
    execution_.poll();
    return result;
  }

  // Curve k's square-root velocity, turned and directed as the match says.
  [[nodiscard]] Points posed(Index k, const curves::Match& match) const {
    return (match.reversed ? curves::reversed(curves_[k]) : Points(curves_[k])) *
           match.rotation.transpose();
  }

 private:
  [[nodiscard]] Points pull(Index k, const curves::Match& match) const {
    const Points q = posed(k, match);
    Points sum = Points::Zero(q.rows(), q.cols());
    for (const curves::Piece& piece : curves::pieces(match.path, metric_.options().resolution)) {
      sum.row(piece.i) += std::sqrt(piece.share_a * piece.share_b) * q.row(piece.j);
    }
    const double angle = std::clamp(match.distance, 1e-8, 3.0);
    return angle / std::sin(angle) * sum;
  }

  const ElasticMetric& metric_;
  const Execution& execution_;
  PreparedShapes curves_;
  std::vector<Index> order_;
  double seconds_;
};

double length(const Points& points, bool closed) {
  const Index edges = points.rows() - 1;
  const double open = (points.bottomRows(edges) - points.topRows(edges)).rowwise().norm().sum();
  return closed ? open + (points.row(edges) - points.row(0)).norm() : open;
}

// The same polyline, centred and of length 1. A closed one ends on its first point.
Points normalised(const Points& points, bool closed) {
  const bool gap = closed && points.topRows(1) != points.bottomRows(1);
  Points vertices(points.rows() + (gap ? 1 : 0), points.cols());
  vertices.topRows(points.rows()) = points;
  if (gap) vertices.bottomRows(1) = points.topRows(1);
  vertices = curves::from_srvf(curves::to_srvf(vertices));
  if (closed) vertices.bottomRows(1) = vertices.topRows(1);
  return vertices;
}

}  // namespace

MeanShape ElasticMetric::mean(const Shapes& shapes, const Execution& execution) const {
  if (shapes.empty()) throw std::invalid_argument("the mean needs at least one shape");
  const bool closed = options_.closed;
  const Sample sample(*this, shapes, execution);
  MeanShape result;
  Fit best = sample.fit(shapes[sample.central_member()].points);

  bool free_lengths = true;
  while (!result.converged && result.iterations < kMostIterations) {
    const Points pull =
        free_lengths ? prepare_one(curves::to_polyline(best.pull, closed)) : best.pull;
    Fit next = sample.fit(curves::to_polyline(curves::nearest_equilateral(pull, closed), closed));
    ++result.iterations;
    if (next.squares >= (1 - kTolerance) * best.squares) {
      result.converged = !free_lengths;
      free_lengths = false;
    }
    if (next.squares < best.squares) best = std::move(next);
  }

  const Index n = std::ssize(shapes);
  result.points = normalised(best.points, closed);
  result.variance = n > 1 ? best.squares / static_cast<double>(n - 1) : 0;
  result.sizes.resize(n);
  for (Index k = 0; k < n; ++k) {
    result.aligned.emplace_back(curves::to_polyline(sample.posed(k, best.matches[k]), closed));
    result.sizes[k] = length(shapes[k].points, closed);
  }
  return result;
}

}  // namespace shapemetric
