#include "landmarks/preshape.hpp"

#include <cmath>
#include <limits>
#include <stdexcept>

#include "shapemetric/core/checks.hpp"

namespace shapemetric {
namespace {

// Row j - 1 of H is (-1, ..., -1, j, 0, ..., 0) times this.
double helmert_scale(Index j) {
  return 1 / std::sqrt(static_cast<double>(j * (j + 1)));
}

}  // namespace

Matrix to_helmert(Matrix landmarks) {
  // In place: row 0 holds the running sum.
  const Index count = landmarks.rows();
  for (Index j = 1; j < count; ++j) {
    const double scale = helmert_scale(j);
    for (Index axis = 0; axis < landmarks.cols(); ++axis) {
      const double value = landmarks(j, axis);
      landmarks(j, axis) = (static_cast<double>(j) * value - landmarks(0, axis)) * scale;
      landmarks(0, axis) += value;
    }
  }
  return landmarks.bottomRows(count - 1);
}

Matrix from_helmert(const Matrix& helmert) {
  // Row 0 holds the running sum, which ends as its own value.
  Matrix landmarks = Matrix::Zero(helmert.rows() + 1, helmert.cols());
  for (Index j = helmert.rows(); j > 0; --j) {
    const double scale = helmert_scale(j);
    for (Index axis = 0; axis < helmert.cols(); ++axis) {
      const double value = helmert(j - 1, axis) * scale;
      landmarks(j, axis) = static_cast<double>(j) * value + landmarks(0, axis);
      landmarks(0, axis) -= value;
    }
  }
  return landmarks;
}

Preshape preshape(const Shape& shape) {
  const Points& points = shape.points;
  if (!shape.offsets.empty()) throw std::invalid_argument("it is a set of curves, not landmarks");
  check_points(points, 3, "landmark");

  // Differences first, which are exact far from the origin; then a size whose square is safe.
  Points local = points.rowwise() - points.row(0);
  const double extent = local.cwiseAbs().maxCoeff();
  if (!std::isfinite(extent)) throw std::invalid_argument("its coordinates are too large");
  if (extent <= 4 * std::numeric_limits<double>::epsilon() * points.row(0).cwiseAbs().maxCoeff()) {
    throw std::invalid_argument("it is degenerate: all its landmarks coincide");
  }
  local /= extent;
  Points helmert = to_helmert(std::move(local));
  const double norm = helmert.norm();
  helmert /= norm;
  return {std::move(helmert), norm * extent};
}

Points sphere_log(const Points& base, const Points& target) {
  const Points chord = target - base;
  const double drop = chord.cwiseProduct(base).sum();
  const Points across = chord - drop * base;
  const double sine = across.norm();
  return across * (sine > 0 ? std::atan2(sine, 1 + drop) / sine : 1);
}

Points sphere_exp(const Points& base, Points tangent) {
  tangent -= tangent.cwiseProduct(base).sum() * base;
  const double angle = tangent.norm();
  if (!std::isfinite(angle)) throw std::invalid_argument("a tangent vector is too long");
  return std::cos(angle) * base + (angle > 0 ? std::sin(angle) / angle : 1) * tangent;
}

}  // namespace shapemetric
