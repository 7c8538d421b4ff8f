#include "landmarks/weighting.hpp"

#include <Eigen/Cholesky>
#include <stdexcept>

#include "landmarks/preshape.hpp"
#include "shapemetric/core/linear_algebra.hpp"
#include "shapemetric/landmarks/procrustes_metric.hpp"

namespace shapemetric {
namespace {

// An eigenvalue below this share of the largest weight cannot be told from zero.
constexpr double kLeastEigenvalue = 1e-14;
// Loose enough for a matrix that was computed in single precision.
constexpr double kMostAsymmetry = 1e-6;

[[noreturn]] void refuse(const std::string& reason) {
  throw std::invalid_argument("the weights must be " + reason);
}

void check_entries(const Matrix& weights) {
  if (!weights.allFinite()) refuse("finite");
  for (Index i = 0; i < weights.rows(); ++i) {
    if (weights(i, i) > 0) continue;
    refuse("positive definite, but that of landmark " + std::to_string(i) + " is not positive");
  }
  // Distances in 3D take the fourth power of the weights.
  const double largest = weights.cwiseAbs().maxCoeff();
  if (largest < 1e-50 || largest > 1e50) refuse("scaled so that the largest is 1e-50 to 1e50");
  if ((weights - weights.transpose()).cwiseAbs().maxCoeff() > kMostAsymmetry * largest) {
    refuse("a symmetric matrix");
  }
}

}  // namespace

void check_weighted_landmarks(Index landmarks) {
  constexpr Index most = ProcrustesMetric::kMostWeightedLandmarks;
  if (landmarks >= 3 && landmarks <= most) return;
  refuse("for 3 to " + std::to_string(most) + " landmarks, not " + std::to_string(landmarks));
}

Weighting Weighting::from_landmark_matrix(const Matrix& weights) {
  check_entries(weights);
  const Matrix symmetric = (weights + weights.transpose()) / 2;
  Eigen::MatrixXd lowered = symmetric;
  lowered.diagonal().array() -= kLeastEigenvalue * symmetric.diagonal().maxCoeff();
  const auto [values, vectors] = symmetric_eigen(to_helmert(to_helmert(symmetric).transpose()));
  if (lowered.llt().info() != Eigen::Success || !(values(0) > 0)) {
    refuse("positive definite, but an eigenvalue is negative, zero or lost in rounding");
  }
  return {values, vectors};
}

Matrix Weighting::landmark_matrix() const {
  const Matrix basis = from_helmert(vectors);
  const Matrix centred = basis * values.asDiagonal() * basis.transpose();
  return ((centred + centred.transpose()) / 2).array() + 1 / static_cast<double>(basis.rows());
}

Points Weighting::to_eigenbasis(Points z) const {
  if (!plain()) z = vectors.transpose() * z;
  return z;
}

Points Weighting::from_eigenbasis(Points z) const {
  if (!plain()) z = vectors * z;
  return z;
}

Points Weighting::times(Points z) const {
  if (!plain()) z = from_eigenbasis(values.asDiagonal() * to_eigenbasis(z));
  return z;
}

Points Weighting::weigh(Points z) const {
  if (!plain()) z = values.cwiseSqrt().asDiagonal() * to_eigenbasis(z);
  return z;
}

WeightRoot::WeightRoot(const Weighting& weighting) {
  if (weighting.plain()) return;
  const Matrix& vectors = weighting.vectors;
  const Vector roots = weighting.values.cwiseSqrt();
  root = Matrix(vectors * roots.asDiagonal()) * vectors.transpose();
  inverse = Matrix(vectors * roots.cwiseInverse().asDiagonal()) * vectors.transpose();
}

Points WeightRoot::times(Points z) const {
  if (root.size() > 0) z = root * z;
  return z;
}

Points WeightRoot::solve(Points z) const {
  if (root.size() > 0) z = inverse * z;
  return z;
}

}  // namespace shapemetric
