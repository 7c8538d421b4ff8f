// Sets of rotations for a search to try. Dim is 2, 3 or Eigen::Dynamic.
#pragma once

#include <Eigen/Geometry>
#include <numbers>

#include "candidate.hpp"
#include "shapemetric/core/linear_algebra.hpp"

namespace shapemetric::curves {

/// The main directions of a square-root velocity, at most three, and the rotations among them.
template <int Dim>
class Axes {
 public:
  /// The first coordinate axes instead.
  explicit Axes(Index dim) : axes_(Basis::Identity(dim, kCount)) {}
  explicit Axes(PreparedView q) : Axes(q.cols()) {
    if constexpr (Dim != 2) {
      const SymmetricEigen found = symmetric_eigen(q.transpose().lazyProduct(q));
      axes_ = found.vectors.rightCols(3);
      const Eigen::Vector3d size = found.values.tail(3);
      if (size[0] * size[2] < size[1] * size[1]) axes_.col(0).swap(axes_.col(2));
    }
  }

  /// Plane 0 is the roundest: a turn in it changes a helix or a spiral least.
  [[nodiscard]] static int planes() { return Dim == 2 ? 1 : 3; }

  [[nodiscard]] Square<Dim> turn(int plane, double angle) const {
    const int x = plane, y = (plane + 1) % kCount;
    Small small = Small::Identity();
    small(x, x) = small(y, y) = std::cos(angle);
    small(y, x) = std::sin(angle);
    small(x, y) = -small(y, x);
    return embedded(small);
  }

  /// Number k of `count` rotations spread evenly over all those of three axes: unit quaternions on
  /// a spiral whose two angles advance by irrational steps (Alexa's super-Fibonacci spiral).
  [[nodiscard]] Square<Dim> spread(int k, int count) const {
    const double at = k + 0.5, inner = std::sqrt(at / count), outer = std::sqrt(1 - at / count);
    const double first = 2 * std::numbers::pi * at / std::numbers::sqrt2;
    const double second = 2 * std::numbers::pi * at / 1.533751168755204;
    return embedded(Eigen::Quaterniond(inner * std::sin(first), inner * std::cos(first),
                                       outer * std::sin(second), outer * std::cos(second))
                        .toRotationMatrix());
  }

 private:
  static constexpr int kCount = Dim == 2 ? 2 : 3;
  using Basis = Eigen::Matrix<double, Dim, kCount>;
  using Small = Eigen::Matrix<double, kCount, kCount>;

  [[nodiscard]] Square<Dim> embedded(const Small& small) const {
    const Basis moved = axes_.lazyProduct(small - Small::Identity());
    return Square<Dim>::Identity(axes_.rows(), axes_.rows()) + moved.lazyProduct(axes_.transpose());
  }

  Basis axes_;
};

/// `circle` equal turns in q's roundest plane, from the identity on, and then, outside the plane,
/// `sphere` that are spread over all directions.
template <int Dim>
std::vector<Square<Dim>> seed_turns(PreparedView q, int circle, int sphere) {
  std::vector<Square<Dim>> turns;
  if (circle + sphere == 0) return turns;
  turns.reserve(circle + sphere);
  // A posed curve's first axes are its own already, and the sphere has no direction.
  const Axes<Dim> axes = circle > 1 ? Axes<Dim>(q) : Axes<Dim>(q.cols());
  const Square<Dim> step = axes.turn(0, 2 * std::numbers::pi / std::max(circle, 1));
  Square<Dim> turn = Square<Dim>::Identity(q.cols(), q.cols());
  for (int k = 0; k < circle; ++k, turn = step.lazyProduct(turn).eval()) turns.push_back(turn);
  if constexpr (Dim != 2) {
    for (int k = 0; k < sphere; ++k) turns.push_back(axes.spread(k, sphere));
  }
  return turns;
}

}  // namespace shapemetric::curves
