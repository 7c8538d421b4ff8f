// The logarithm and exponential of the sphere of square-root velocities, on a grid finer than the
// base's. A warp lays up to six segments of a shape over one of the base, and with as many cells
// to a segment each keeps a cell of its own, so a tangent vector loses nothing of its shape.
//
// Both curves are first given equal edges. The shape that exp_map returns is resampled whenever it
// is measured, and on a rough outline that would cost it twice as much as this does.
#include <cmath>
#include <stdexcept>

#include "closure.hpp"
#include "geodesic.hpp"
#include "match.hpp"

namespace shapemetric {
namespace {

constexpr int kCells = curves::kLongestStep;

// The same curve with every segment cut into kCells.
Points subdivided(const Points& q) {
  Points fine(kCells * q.rows(), q.cols());
  for (Index cell = 0; cell < fine.rows(); ++cell) fine.row(cell) = q.row(cell / kCells);
  return fine / std::sqrt(kCells);
}

// The shape, rotated and warped onto the base's cells. Each of its vertices moves along the base to
// the nearest cell boundary, which changes the warp a little and the curve not at all.
Points laid_over(const Points& shape, const curves::Match& match) {
  const Points q = curves::oriented(view(shape), match);
  Points fine(kCells * q.rows(), q.cols());
  for (std::size_t k = 0; k + 1 < match.path.size(); ++k) {
    const curves::Node from = match.path[k], to = match.path[k + 1];
    const int cells = kCells * (to.i - from.i), segments = to.j - from.j;
    const auto boundary = [&](int j) {
      return kCells * from.i + (j * cells + segments / 2) / segments;
    };
    for (int j = 0; j < segments; ++j) {
      const int begin = boundary(j), end = boundary(j + 1);
      for (int cell = begin; cell < end; ++cell) {
        fine.row(cell % fine.rows()) = q.row((from.j + j) % q.rows()) / std::sqrt(end - begin);
      }
    }
  }
  return fine;
}

}  // namespace

Vector ElasticMetric::log_map(PreparedView base, PreparedView shape) const {
  const Points origin = subdivided(curves::nearest_equilateral(base, options_.closed));
  const Points target = laid_over(curves::nearest_equilateral(shape, options_.closed),
                                  curves::best_match(base, shape, options_));
  const double angle = curves::arc(origin, target), sine = std::sin(angle);
  if (sine < 1e-12) {
    if (angle < 1) return Vector::Zero(origin.size());
    throw std::invalid_argument("a curve is the exact opposite of the base, in no one direction");
  }
  const Points tangent = angle / sine * (target - std::cos(angle) * origin);
  return Eigen::Map<const Vector>(tangent.data(), tangent.size());
}

Shape ElasticMetric::exp_map(PreparedView base, const Vector& tangent) const {
  const Points origin = subdivided(curves::nearest_equilateral(base, options_.closed));
  if (tangent.size() != origin.size() || !std::isfinite(tangent.squaredNorm())) {
    throw std::invalid_argument("a tangent vector must be " + std::to_string(origin.size()) +
                                " numbers, of finite length");
  }
  Points direction = PreparedView(tangent.data(), origin.rows(), origin.cols());
  direction -= origin.cwiseProduct(direction).sum() * origin;
  const double angle = direction.norm();
  const double sinc = angle > 0 ? std::sin(angle) / angle : 1;
  return curves::to_polyline(std::cos(angle) * origin + sinc * direction, options_.closed);
}

}  // namespace shapemetric
