#include "shapemetric/core/rotation.hpp"

#include <Eigen/Geometry>
#include <Eigen/LU>
#include <Eigen/SVD>
#include <cmath>
#include <optional>

namespace shapemetric {
namespace {

using Eigen::Matrix2d, Eigen::Matrix3d, Eigen::Matrix4d, Eigen::MatrixXd;

// R = U diag(1, ..., 1, +-1) V' for C = U S V'.
template <class Square>
Square rotation_by_svd(const Square& covariance, Handedness handedness) {
  const Eigen::JacobiSVD<Square, Eigen::NoQRPreconditioner> svd(
      covariance, Eigen::ComputeFullU | Eigen::ComputeFullV);
  Square u = svd.matrixU();
  const bool mirrored = u.determinant() * svd.matrixV().determinant() < 0;
  if (handedness != Handedness::any && mirrored != (handedness == Handedness::mirrored)) {
    u.col(u.cols() - 1) *= -1;
  }
  return u.lazyProduct(svd.matrixV().transpose());
}

// Horn's method, several times faster than the SVD: the best unit quaternion is the leading
// eigenvector of a 4 x 4 matrix K. Gives nothing where that eigenvalue is nearly double.
std::optional<Matrix3d> rotation_by_quaternion(const Matrix3d& covariance) {
  const double norm = covariance.norm();
  if (!(norm > 1e-150)) return std::nullopt;
  const Matrix3d c = covariance * (1 / norm);
  const Eigen::Vector3d axis(c(2, 1) - c(1, 2), c(0, 2) - c(2, 0), c(1, 0) - c(0, 1));
  Matrix4d k;
  k(0, 0) = c.trace();
  k.block<3, 1>(1, 0) = axis;
  k.block<1, 3>(0, 1) = axis.transpose();
  k.block<3, 3>(1, 1) = c + c.transpose() - c.trace() * Matrix3d::Identity();

  // Newton from above on det(K - x I) = x^4 - 2 x^2 + linear x + constant.
  const double linear = -8 * c.determinant(), constant = k.determinant();
  double x = std::sqrt(1 + std::sqrt(3 * std::max(0.0, 1 - constant))), step = 1;
  for (int iteration = 0; std::abs(step) > 1e-9; ++iteration) {
    const double slope = (4 * x * x - 4) * x + linear;
    if (slope < 0.05 || iteration == 30) return std::nullopt;
    step = (((x * x - 2) * x + linear) * x + constant) / slope;
    x -= step;
  }

  // Every column of the adjugate of K - x I is along the eigenvector; take the longest.
  k.diagonal().array() -= x;
  const auto cofactor = [&](int row, int column) {
    const int r0 = (row + 1) % 4, r1 = (row + 2) % 4, r2 = (row + 3) % 4;
    const int c0 = (column + 1) % 4, c1 = (column + 2) % 4, c2 = (column + 3) % 4;
    const double minor = k(r0, c0) * (k(r1, c1) * k(r2, c2) - k(r1, c2) * k(r2, c1)) -
                         k(r0, c1) * (k(r1, c0) * k(r2, c2) - k(r1, c2) * k(r2, c0)) +
                         k(r0, c2) * (k(r1, c0) * k(r2, c1) - k(r1, c1) * k(r2, c0));
    return (row + column) % 2 == 0 ? minor : -minor;
  };
  int best = 0;
  Eigen::Vector4d(cofactor(0, 0), cofactor(1, 1), cofactor(2, 2), cofactor(3, 3))
      .cwiseAbs()
      .maxCoeff(&best);
  return Eigen::Quaterniond(cofactor(0, best), cofactor(1, best), cofactor(2, best),
                            cofactor(3, best))
      .normalized()
      .toRotationMatrix();
}

}  // namespace

Matrix2d best_rotation(const Matrix2d& c, Handedness handedness) {
  const bool mirrored =
      handedness == Handedness::any ? c.determinant() < 0 : handedness == Handedness::mirrored;
  const double sign = mirrored ? -1 : 1;
  const double x = c(0, 0) + sign * c(1, 1), y = c(1, 0) - sign * c(0, 1);
  const double norm = std::sqrt(x * x + y * y);
  const double cosine = norm > 1e-150 ? x / norm : 1, sine = norm > 1e-150 ? y / norm : 0;
  return Matrix2d{{cosine, -sign * sine}, {sine, sign * cosine}};
}

Matrix3d best_rotation(const Matrix3d& covariance, Handedness handedness) {
  const bool mirrored = handedness == Handedness::any ? covariance.determinant() < 0
                                                      : handedness == Handedness::mirrored;
  // In three dimensions the mirrored matrices are the negated rotations.
  const double sign = mirrored ? -1 : 1;
  if (const auto rotation = rotation_by_quaternion(sign * covariance)) return sign * *rotation;
  return rotation_by_svd(covariance, handedness);
}

MatrixXd best_rotation(const MatrixXd& covariance, Handedness handedness) {
  if (covariance.rows() == 2) return best_rotation(Matrix2d(covariance), handedness);
  if (covariance.rows() == 3) return best_rotation(Matrix3d(covariance), handedness);
  return rotation_by_svd(covariance, handedness);
}

double determinant(const MatrixXd& square) {
  return square.determinant();
}

}  // namespace shapemetric
