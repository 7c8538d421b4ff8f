#include <algorithm>
#include <cmath>
#include <complex>
#include <stdexcept>
#include <utility>

#include "shapemetric/curves/masks.hpp"

namespace shapemetric {
namespace {

using Point = Eigen::Vector2d;
using Ring = std::vector<Point>;

constexpr int kRounds = 24;
/// The weights of bending and of straying from the traced points. ADMM's own penalty has weight 1.
constexpr double kBending = 30, kStraying = 0.5;
constexpr double kStiffness = kBending / (1 + kStraying);
constexpr double kReach = 0.5;

/// Solves (I + kStiffness D'D) x = b on a ring, where D takes second differences. The matrix is
/// circulant, so it factors into one recursion y[i] = b[i] + a1 y[i-1] + a2 y[i-2] each way round.
class BendingSolver {
 public:
  explicit BendingSolver(Index size) : size_(size) {
    // The root within the unit circle of 1 + kStiffness (z - 2 + 1/z)^2.
    const std::complex<double> half(1, 0.5 / std::sqrt(kStiffness));
    const std::complex<double> pole = half - std::sqrt(half * half - 1.0);
    a1_ = 2 * pole.real();
    a2_ = -std::norm(pole);
    // The state that a lap maps to itself is (I - M^size)^-1 times a lap's state from rest.
    double m00 = 1, m01 = 0, m10 = 0, m11 = 1;
    for (Index i = 0; i < std::min(size, kMemory); ++i) {
      m10 = std::exchange(m00, a1_ * m00 + a2_ * m10);
      m11 = std::exchange(m01, a1_ * m01 + a2_ * m11);
    }
    closing_ << 1 - m11, m01, m10, 1 - m00;
    closing_ /= (1 - m00) * (1 - m11) - m01 * m10;
  }

  void solve(Ring& ring) const {
    sweep(ring.begin());
    sweep(ring.rbegin());
  }

 private:
  /// After so many points the recursion has forgotten its start, to rounding error.
  static constexpr Index kMemory = 128;

  template <class Iterator>
  void sweep(Iterator points) const {
    const double gain = 1 - a1_ - a2_;
    Point last = Point::Zero(), before = Point::Zero();
    const auto step = [&](Index i) {
      const Point next = gain * points[i] + a2_ * before + a1_ * last;
      before = std::exchange(last, next);
    };
    for (Index i = std::max<Index>(size_ - kMemory, 0); i < size_; ++i) step(i);
    const Point closed = closing_(0, 0) * last + closing_(0, 1) * before;
    before = closing_(1, 0) * last + closing_(1, 1) * before;
    last = closed;
    for (Index i = 0; i < size_; ++i) {
      step(i);
      points[i] = last;
    }
  }

  Index size_;
  double a1_, a2_;
  Eigen::Matrix2d closing_;
};

/// The signed area, and its gradient.
double area_of(const Ring& ring, Ring& gradient) {
  const size_t n = ring.size();
  double twice = 0;
  for (size_t i = 0; i < n; ++i) {
    const Point chord = ring[i + 1 < n ? i + 1 : 0] - ring[i > 0 ? i - 1 : n - 1];
    gradient[i] = 0.5 * Point(chord.y(), -chord.x());
    twice += ring[i].dot(gradient[i]);
  }
  return twice / 2;
}

/// One Newton step along the normals. Least bending alone would shrink every convex part.
void restore_area(Ring& ring, double area, Ring& gradient) {
  const double lacking = area - area_of(ring, gradient);
  double slope = 0;
  for (const Point& normal : gradient) slope += normal.squaredNorm();
  if (slope == 0) return;
  const double step = std::clamp(lacking / slope, -1.0, 1.0);
  for (size_t i = 0; i < ring.size(); ++i) ring[i] += step * gradient[i];
}

}  // namespace

Points remove_staircase(const Eigen::Ref<const Points>& traced) {
  if (traced.cols() != 2 || !traced.allFinite()) {
    throw std::invalid_argument("a staircase must be finite points in 2D");
  }
  const Index n = traced.rows();
  if (n <= 8) return traced;  // up to 2 by 2 pixels: nothing but grid

  const Point origin = traced.row(0);
  Ring given(n), smooth(n), gradient(n), debt(n, Point::Zero());
  for (Index i = 0; i < n; ++i) given[i] = traced.row(i).transpose() - origin;
  const double area = area_of(given, gradient);

  // ADMM: `smooth` bends little, `near` is within reach, and `debt` drives the two together.
  const BendingSolver solver(n);
  Ring near = given;
  for (int round = 0; round < kRounds; ++round) {
    for (Index i = 0; i < n; ++i)
      smooth[i] = (near[i] - debt[i] + kStraying * given[i]) / (1 + kStraying);
    solver.solve(smooth);
    restore_area(smooth, area, gradient);
    for (Index i = 0; i < n; ++i) {
      const Point move = smooth[i] + debt[i] - given[i];
      const double share = move.squaredNorm() > kReach * kReach ? kReach / move.norm() : 1;
      near[i] = given[i] + share * move;
      debt[i] = (1 - share) * move;
    }
  }
  Points result(n, 2);
  for (Index i = 0; i < n; ++i) result.row(i) = near[i] + origin;
  return result;
}

}  // namespace shapemetric
