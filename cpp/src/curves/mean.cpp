// The Karcher mean of curves: match every curve to the mean, move the mean, and repeat.
//
// Preparing a curve resamples it, which changes it unless its edges are equally long. So the mean
// moves among such polygons, and is scored as prepared: its variance is the one a caller gets.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "closure.hpp"
#include "geodesic.hpp"
#include "match.hpp"
#include "resample.hpp"
#include "shapemetric/core/geometry.hpp"
#include "srvf.hpp"

namespace shapemetric {
namespace {

constexpr int kMostIterations = 200;
// A round that lowers the sum of squared distances by less than this share ends a stage.
constexpr double kTolerance = 1e-4;
// The start is the most central of this many members, as seen from this many.
constexpr Index kCandidates = 12, kJudges = 48;
// The result is checked against this many of the members nearest to it.
constexpr Index kRivals = 8;

// A candidate for the mean, with the sample matched to it.
struct Fit {
  Points points;
  std::vector<curves::Match> matches;
  double squares = 0;
  // sum_k d_k / sin(d_k) q_k over the matched curves, averaged on each of the mean's segments. Its
  // part at right angles to the mean is minus half the gradient of `squares`.
  Points pull;
};

// Prepared curves, in an order that their shapes alone fix: by spread about the centroid, then by
// coordinates. Every choice and sum follows it, so the order of the input changes no bit.
class Sample {
 public:
  Sample(const ElasticMetric& metric, PreparedShapes prepared, const Execution& execution)
      : metric_(metric),
        execution_(execution),
        curves_(std::move(prepared)),
        order_(curves_.size()),
        seconds_(metric.seconds_per_distance(curves_.rows, curves_.dim)) {
    std::vector<double> spreads(curves_.size());
    for (Index k = 0; k < curves_.size(); ++k) spreads[k] = curves::from_srvf(curves_[k]).norm();
    std::iota(order_.begin(), order_.end(), 0);
    std::sort(order_.begin(), order_.end(), [&](Index x, Index y) {
      if (spreads[x] != spreads[y]) return spreads[x] < spreads[y];
      return std::lexicographical_compare(curves_[x].data(), curves_[x].data() + curves_[x].size(),
                                          curves_[y].data(), curves_[y].data() + curves_[y].size());
    });
  }

  [[nodiscard]] PreparedView operator[](Index k) const { return curves_[k]; }

  [[nodiscard]] Index central_member() const {
    const Index n = curves_.size(), rows = std::min(n, kCandidates), columns = std::min(n, kJudges);
    const auto spaced = [&](Index k, Index count) { return order_[(2 * k + 1) * n / (2 * count)]; };
    Matrix distances(rows, columns);
    parallel_for(distances.size(), seconds_, execution_.quiet(), [&](Index k) {
      const Index x = spaced(k / columns, rows), y = spaced(k % columns, columns);
      distances(k) = x == y ? 0 : metric_.rough_distance(curves_[x], curves_[y]);
    });
    Index best = 0;
    distances.rowwise().squaredNorm().minCoeff(&best);
    return spaced(best, rows);
  }

  [[nodiscard]] std::vector<Index> nearest_members(const Fit& fit, Index count) const {
    std::vector<Index> members = order_;
    std::stable_sort(members.begin(), members.end(), [&](Index x, Index y) {
      return fit.matches[x].distance < fit.matches[y].distance;
    });
    members.resize(std::min(count, curves_.size()));
    return members;
  }

  [[nodiscard]] Fit fit(Points points) const {
    const Points mean = prepare(points);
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

  // Moves `best` downhill, counting the rounds; false if they run out. In the first stage the pull
  // is resampled, so that parts of the mean can grow or shrink at once. In the second its edges
  // only turn, which cuts no corners.
  bool descend(Fit& best, int& iterations) const {
    const bool closed = metric_.options().closed;
    for (const bool resampling : {true, false}) {
      for (bool falling = true; falling; ++iterations) {
        if (iterations == kMostIterations) return false;
        const Points pull =
            resampling ? prepare(curves::to_polyline(best.pull, closed)) : best.pull;
        Fit next = fit(curves::to_polyline(curves::nearest_equilateral(pull, closed), closed));
        falling = next.squares < (1 - kTolerance) * best.squares;
        if (next.squares < best.squares) best = std::move(next);
      }
    }
    return true;
  }

 private:
  // Without the checks of a user's shape, which a step on the way to the mean need not pass.
  [[nodiscard]] Points prepare(const Points& points) const {
    return curves::to_srvf(curves::resample(points, metric_.options()));
  }

  [[nodiscard]] Points pull(Index k, const curves::Match& match) const {
    const Points q = curves::oriented(curves_[k], match);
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

// The polyline with a closed curve's first point repeated at its end.
Points with_closing_point(const Points& points, bool closed) {
  if (!closed || points.topRows(1) == points.bottomRows(1)) return points;
  Points vertices(points.rows() + 1, points.cols());
  vertices << points, points.topRows(1);
  return vertices;
}

}  // namespace

MeanShape ElasticMetric::mean(const Shapes& shapes, const Execution& execution) const {
  if (shapes.empty()) throw std::invalid_argument("the mean needs at least one shape");
  const bool closed = options_.closed;
  const Sample sample(*this, prepare(shapes, execution), execution);
  const auto fit_member = [&](Index k) {
    const Points vertices = with_closing_point(shapes[k].points, closed);
    const Points scaled = (vertices.rowwise() - vertices.row(0)) / curve_length(vertices, false);
    return sample.fit(curves::to_polyline(curves::to_srvf(scaled), closed));
  };

  MeanShape result;
  Fit best = fit_member(sample.central_member());
  result.converged = sample.descend(best, result.iterations);
  for (const Index k : sample.nearest_members(best, kRivals)) {
    Fit rival = fit_member(k);
    if (rival.squares >= best.squares) continue;
    best = std::move(rival);
    result.converged = sample.descend(best, result.iterations);
  }

  const Index n = std::ssize(shapes);
  result.points = best.points;
  result.variance = n > 1 ? best.squares / static_cast<double>(n - 1) : 0;
  result.sizes = sizes(shapes, execution);
  for (Index k = 0; k < n; ++k) {
    result.aligned.push_back(restore(view(curves::oriented(sample[k], best.matches[k]))));
    execution.poll();
  }
  return result;
}

}  // namespace shapemetric
