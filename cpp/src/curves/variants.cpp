#include "variants.hpp"

#include "srvf.hpp"

namespace shapemetric::curves {
namespace {

double cross(const Eigen::RowVector2d& u, const Eigen::RowVector2d& v) {
  return u.x() * v.y() - u.y() * v.x();
}

// How often the tangent goes round: its anticlockwise less its clockwise passes of the x axis.
int turning_number(PreparedView q) {
  int turns = 0;
  for (Index i = 0, last = q.rows() - 1; i < q.rows(); last = i++) {
    const bool was_up = q(last, 1) > 0, is_up = q(i, 1) > 0;
    const bool left = cross(q.row(last), q.row(i)) > 0;
    turns +=
        static_cast<int>(!was_up && is_up && left) - static_cast<int>(was_up && !is_up && !left);
  }
  return turns;
}

}  // namespace

// A circle of length 1 encloses 0.08. Far below that, a small change of shape can change the
// area's sign.
bool is_anticlockwise(PreparedView q) {
  return q.cols() == 2 && signed_area(q) > 1e-3;
}

bool has_clockwise_lobe(PreparedView q) {
  // A thin spike often crosses itself once it is resampled. Such slivers are far smaller than this.
  constexpr double kLeastShare = 0.01;
  // Curves that turn once can match each other in one direction, whatever their lobes.
  if (turning_number(q) == 1) return false;
  const Eigen::Matrix<double, Eigen::Dynamic, 2, Eigen::RowMajor> vertices = from_srvf(q);
  const Index n = q.rows();
  const auto side = [&](Index segment, Index vertex) {
    return cross(vertices.row(segment + 1) - vertices.row(segment),
                 vertices.row(vertex) - vertices.row(segment));
  };
  // Twice the area that a ray from the origin sweeps on the way to each vertex.
  Vector swept = Vector::Zero(n + 1);
  for (Index i = 0; i < n; ++i)
    swept[i + 1] = swept[i] + cross(vertices.row(i), vertices.row(i + 1));
  for (Index i = 0; i < n; ++i) {
    for (Index j = i + 2; j < n; ++j) {
      // A crossing cuts the curve into two loops. Their signs come first, as they seldom differ.
      const double loop = swept[j] - swept[i + 1] + cross(vertices.row(j), vertices.row(i + 1));
      if (std::min(loop, swept[n] - loop) > -kLeastShare * swept[n]) continue;
      if (side(i, j) * side(i, j + 1) <= 1e-20 && side(j, i) * side(j, i + 1) <= 1e-20) return true;
    }
  }
  return false;
}

std::vector<Variant> variants(const ElasticOptions& options, bool directed) {
  std::vector<Variant> all{{false, false}};
  if (directed) {
    // The mirror image runs clockwise, so it is reversed as well.
    if (options.reflection) all.push_back({true, true});
    return all;
  }
  if (options.reflection) all.push_back({false, true});
  if (options.closed || options.reversal) {
    all.push_back({true, false});
    if (options.reflection) all.push_back({true, true});
  }
  return all;
}

}  // namespace shapemetric::curves
