#include "shapemetric/search/nystrom.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

#include "shapemetric/core/linear_algebra.hpp"

namespace shapemetric {
namespace {

// A negative eigenvalue this many times another stands apart from it.
constexpr double kOutlying = 4;

struct Spectrum {
  double offset;
  SymmetricEigen eigen;

  Spectrum(const Matrix& distances, double kernel_offset, const Execution& execution)
      : offset(kernel_offset),
        eigen(symmetric_eigen(offset - distances.array().square() / 2, execution)) {}

  // Eigenvalues below this size are rounding errors.
  [[nodiscard]] double noise() const {
    return std::numeric_limits<double>::epsilon() * static_cast<double>(eigen.values.size()) *
           eigen.values.cwiseAbs().maxCoeff();
  }
};

// The offset changes K by a matrix of rank one, so it can cure one negative eigenvalue, no more.
Spectrum kernel_spectrum(const Matrix& distances, const Execution& execution) {
  Spectrum plain(distances, 1, execution);
  const Vector& values = plain.eigen.values;
  const double offset = 100 * distances.array().square().maxCoeff();
  if (values.size() < 2 || offset <= 1 || values[0] >= -plain.noise() ||
      values[0] >= kOutlying * values[1])
    return plain;
  Spectrum raised(distances, offset, execution);
  return values[0] < kOutlying * raised.eigen.values[0] ? raised : plain;
}

}  // namespace

NystromProjection NystromProjection::fit(const Matrix& distances, Index components,
                                         const Execution& execution) {
  const Index m = distances.rows();
  if (m == 0 || distances.cols() != m || !distances.allFinite() || components < 0) {
    throw std::invalid_argument(
        "a projection needs a square matrix of finite distances, and 0 or more components");
  }
  const Spectrum spectrum = kernel_spectrum(distances, execution);
  const Vector values = spectrum.eigen.values.reverse();
  const Index positive = (values.array() > spectrum.noise()).count();
  const double damping = std::max(0.0, -values[m - 1]) / 2;

  Matrix weights = Matrix::Zero(m, components == 0 ? positive : std::min(components, m));
  for (Index j = 0; j < std::min(positive, weights.cols()); ++j) {
    const Vector axis = spectrum.eigen.vectors.col(m - 1 - j);
    Index largest = 0;
    axis.cwiseAbs().maxCoeff(&largest);  // An eigenvector's sign is arbitrary: this fixes it.
    const double scale = std::sqrt(values[j]) / (values[j] + damping);
    weights.col(j) = axis * std::copysign(scale, axis[largest]);
  }
  return {spectrum.offset, values, weights};
}

Vector NystromProjection::project(const Vector& distances) const {
  if (distances.size() != weights.rows()) {
    throw std::invalid_argument("a projection needs one distance for each reference");
  }
  // One fixed order of sums, so that a shape's coordinates never depend on its company.
  Vector coordinates = Vector::Zero(weights.cols());
  for (Index r = 0; r < weights.rows(); ++r) {
    coordinates += (offset - distances[r] * distances[r] / 2) * weights.row(r);
  }
  return coordinates;
}

double NystromProjection::negative_share() const {
  return (-eigenvalues).cwiseMax(0.0).sum() / eigenvalues.cwiseAbs().sum();
}

}  // namespace shapemetric
