#include "geodesic.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "closure.hpp"
#include "match.hpp"
#include "shapemetric/core/checks.hpp"
#include "shapemetric/core/interruptible.hpp"
#include "srvf.hpp"

namespace shapemetric {
namespace curves {

Points oriented(PreparedView b, const Match& match) {
  return (match.reversed ? reversed(b) : Points(b)) * match.rotation.transpose();
}

MatchedPair matched_pair(const ElasticMetric& metric, const Shape& first, const Shape& second,
                         const Execution& execution) {
  const ElasticOptions& options = metric.options();
  const PreparedShapes ends = metric.prepare({first, second});
  const PreparedView a = ends[0], b = ends[1];
  // The search cannot poll. Most take less time than starting a thread for them is worth.
  const bool slow = metric.seconds_per_distance(ends.rows, ends.dim) > 1e-3;
  const Match match = run_interruptibly(slow ? execution : Execution(), [ends, options] {
    return best_match(ends[0], ends[1], options);
  });
  const Points turned = oriented(b, match);
  std::vector<Piece> cut = pieces(match.path, options.resolution);
  // A closed path may start anywhere; the curves start where a does.
  const auto wrap = std::adjacent_find(cut.begin(), cut.end(),
                                       [](const Piece& x, const Piece& y) { return y.i < x.i; });
  if (wrap != cut.end()) std::rotate(cut.begin(), wrap + 1, cut.end());

  // There are n to 2 n pieces. Halving some of them gives every pair the same number of rows.
  const Index rows = 2 * a.rows(), count = std::ssize(cut);
  MatchedPair pair{Points(rows, a.cols()), Points(rows, a.cols())};
  for (Index k = 0; k < count; ++k) {
    const Piece& piece = cut[k];
    const Index begin = k * rows / count, end = (k + 1) * rows / count;
    const auto parts = static_cast<double>(end - begin);
    for (Index row = begin; row < end; ++row) {
      pair.a.row(row) = std::sqrt(piece.share_a / parts) * a.row(piece.i);
      pair.b.row(row) = std::sqrt(piece.share_b / parts) * turned.row(piece.j);
    }
  }
  return pair;
}

double arc(const Points& a, const Points& b) {
  return 2 * std::atan2((a - b).norm(), (a + b).norm());
}

Points great_circle(const Points& a, const Points& b, double t) {
  const double angle = arc(a, b), sine = std::sin(angle);
  if (sine < 1e-12) {
    if (angle < 1) return a;
    throw std::invalid_argument("the curves are exact opposites, so no one path is the shortest");
  }
  return std::sin((1 - t) * angle) / sine * a + std::sin(t * angle) / sine * b;
}

Shapes sample_path(const std::vector<Points>& knots, int steps, bool closed,
                   const Execution& execution) {
  check_memory(8.0 * steps * static_cast<double>(knots[0].size()), "the geodesic");
  const Index arcs = std::ssize(knots) - 1;
  Shapes path;
  for (int step = 0; step < steps; ++step) {
    const double time = static_cast<double>(arcs * step) / (steps - 1);
    const Index k = std::min(static_cast<Index>(time), arcs - 1);
    const Points q = great_circle(knots[k], knots[k + 1], time - static_cast<double>(k));
    path.emplace_back(to_polyline(q, closed));
    execution.poll();
  }
  return path;
}

}  // namespace curves

Shapes ElasticMetric::geodesic(const Shape& a, const Shape& b, int steps,
                               const Execution& execution) const {
  check_steps(steps);
  const curves::MatchedPair pair = curves::matched_pair(*this, a, b, execution);
  return curves::sample_path({pair.a, pair.b}, steps, options_.closed, execution);
}

}  // namespace shapemetric
