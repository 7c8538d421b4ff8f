#include "shapemetric/search/nystrom.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "shapemetric/core/linear_algebra.hpp"

namespace shapemetric {
namespace {

double kernel(double distance) {
  return 1 - distance * distance / 2;
}

}  // namespace

NystromProjection NystromProjection::fit(const Matrix& distances, Index components) {
  const Index m = distances.rows();
  if (m == 0 || distances.cols() != m || !distances.allFinite() || components < 0) {
    throw std::invalid_argument(
        "a projection needs a square matrix of finite distances, and 0 or more components");
  }
  const SymmetricEigen eigen = symmetric_eigen(distances.unaryExpr(&kernel));
  const Vector values = eigen.values.reverse();
  const double rounding =
      std::numeric_limits<double>::epsilon() * static_cast<double>(m) * values[0];
  const Index positive = (values.array() > rounding).count();
  const double damping = std::max(0.0, -values[m - 1]) / 2;

  Matrix weights = Matrix::Zero(m, components == 0 ? positive : std::min(components, m));
  for (Index j = 0; j < std::min(positive, weights.cols()); ++j) {
    const Vector axis = eigen.vectors.col(m - 1 - j);
    Index largest = 0;
    axis.cwiseAbs().maxCoeff(&largest);  // An eigenvector's sign is arbitrary: this fixes it.
    weights.col(j) =
        axis * std::copysign(std::sqrt(values[j]) / (values[j] + damping), axis[largest]);
  }
  return {values, weights};
}

Vector NystromProjection::project(const Vector& distances) const {
  if (distances.size() != weights.rows()) {
    throw std::invalid_argument("a projection needs one distance for each reference");
  }
  // One fixed order of sums, so that a shape's coordinates never depend on its company.
  Vector coordinates = Vector::Zero(weights.cols());
  for (Index r = 0; r < weights.rows(); ++r) coordinates += kernel(distances[r]) * weights.row(r);
  return coordinates;
}

double NystromProjection::negative_share() const {
  return (-eigenvalues).cwiseMax(0.0).sum() / eigenvalues.cwiseAbs().sum();
}

}  // namespace shapemetric
