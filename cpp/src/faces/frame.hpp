// Where a face is, how it is turned and how large it is, and the small steps that fit that.
#pragma once

#include <Eigen/Geometry>
#include <cmath>
#include <limits>

#include "shapemetric/core/types.hpp"

namespace shapemetric::faces {

using Eigen::Matrix3d;
using Eigen::Vector2d;
using Eigen::Vector3d;
template <int Size>
using Column = Eigen::Matrix<double, Size, 1>;
template <int Size>
using Square = Eigen::Matrix<double, Size, Size, Eigen::RowMajor>;
/// A turn (3), a shift (3) and the logarithm of a growth.
using Step = Column<7>;

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

inline double square(double x) {
  return x * x;
}

/// The rotation about `turn`, by its length in radians.
inline Matrix3d rotation(const Vector3d& turn) {
  return Eigen::AngleAxisd(turn.norm(), turn.normalized()).toRotationMatrix();
}

/// How far a surface moves along its `normal` at `point` under each part of a small Step.
inline Step motion(const Vector3d& point, const Vector3d& normal) {
  Step result;
  result.head<3>() = point.cross(normal);
  result.segment<3>(3) = normal;
  result[6] = point.dot(normal);
  return result;
}

/// a^-1 b, for the damped normal equations of a fit, which need no pivoting. Eigen's
/// decompositions take several times longer to compile than all of the fits.
template <int Size>
Column<Size> solve(Square<Size> a, Column<Size> b) {
  for (int k = 0; k < Size; ++k) {
    for (int i = 0; i < Size; ++i) {
      const double factor = i == k ? 0 : a(i, k) / a(k, k);
      a.row(i) -= factor * a.row(k);
      b[i] -= factor * b[k];
    }
  }
  return b.cwiseQuotient(a.diagonal());
}

/// Takes a point p in its own coordinates to origin + scale * axes * p.
struct Frame {
  Vector3d origin = Vector3d::Zero();
  Matrix3d axes = Matrix3d::Identity();
  double scale = 1;

  [[nodiscard]] Vector3d place(const Vector3d& point) const {
    return origin + scale * (axes * point);
  }
  [[nodiscard]] Vector3d local(const Vector3d& point) const {
    return axes.transpose() * (point - origin) * (1 / scale);
  }
  /// The frame that `inner` is, when it is given in this one's coordinates.
  [[nodiscard]] Frame then(const Frame& inner) const {
    return {place(inner.origin), axes * inner.axes, scale * inner.scale};
  }
  [[nodiscard]] Frame inverse() const {
    return {local(Vector3d::Zero()), axes.transpose(), 1 / scale};
  }
  [[nodiscard]] Frame moved(const Step& step) const {
    return then({step.segment<3>(3), rotation(step.head<3>()), std::exp(step[6])});
  }
};

}  // namespace shapemetric::faces
