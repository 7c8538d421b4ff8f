#include "faces/nose.hpp"

#include <algorithm>

namespace shapemetric::faces {
namespace {

// The radii of the least hole that moves the tip, and of the widest in which it can be placed.
constexpr double kLeastHole = 2, kWidestHole = 6;
// A camera above the face leaves a shadow under the nose, with the tip on its rim. A hole of a
// greater radius than this is no shadow: the end of the nose is missing.
constexpr double kWidestShadow = 10;

// The surface round the tip, on a grid of 1 mm that reaches `reach` to each side. z is NaN where
// nothing is seen.
Vertices cap_of(const DepthImage& image, const Frame& frame, int reach) {
  Vertices cap;
  for (int x = -reach; x <= reach; ++x) {
    for (int y = 2 - reach; y <= 2 + reach; ++y) {
      cap.emplace_back(x, y, image.gap(frame, Vector3d(x, y, 0)));
    }
  }
  return cap;
}

// From the side a camera sees half of the nose.
bool is_one_sided(const Vertices& cap) {
  std::array<int, 2> missing{};
  for (const Vector3d& point : cap) {
    if (std::isnan(point.z()) && point.x() != 0) ++missing[point.x() > 0];
  }
  return std::abs(missing[0] - missing[1]) > std::ssize(cap) / 4;
}

bool is_hole_within(const Vector3d& point, double radius) {
  return std::isnan(point.z()) && point.head<2>().norm() < radius;
}

double summit_of(const Vertices& cap) {
  double summit = -kInfinity;
  for (const Vector3d& point : cap) summit = std::max(summit, point.z());  // It passes over NaN.
  return summit;
}

// In x and y, from `place` to the nearest point that is seen in front of z = `level`.
double distance_to_seen(const Vertices& cap, const Vector3d& place, double level = -kInfinity) {
  double least = kInfinity;
  for (const Vector3d& point : cap) {
    if (point.z() > level) least = std::min(least, (point - place).head<2>().squaredNorm());
  }
  return std::sqrt(least);
}

// The radius of the widest empty circle that touches the foremost millimetre. Where the surface
// falls away before a hole begins, as at a nostril, the hole cannot hide the tip.
double hole_radius(const Vertices& cap) {
  const double crest = summit_of(cap) - 1;
  double widest = 0;
  for (const Vector3d& centre : cap) {
    if (!std::isnan(centre.z())) continue;
    const double radius = distance_to_seen(cap, centre);
    if (radius > widest && distance_to_seen(cap, centre, crest) < radius + 1) widest = radius;
  }
  return widest;
}

// Scanners often lose the shiny tip. Holes within `radius` are filled from a polynomial through the
// foremost `depth` of what is left: a quadric with 5 terms, and with 7 one that can be steeper
// below the tip than above it.
template <int Terms>
void mend(Vertices& cap, double depth, double radius) {
  const auto terms = [](const Vector3d& p) -> Column<Terms> {
    const double x = p.x(), y = p.y();
    return Column<7>{1, x, y, x * x, y * y, x * x * y, y * y * y}.head<Terms>();
  };
  const double summit = summit_of(cap), highest = summit + (depth - 1);
  Square<Terms> normal = 1e-9 * Square<Terms>::Identity();
  Column<Terms> pull = Column<Terms>::Zero();
  for (const Vector3d& point : cap) {
    if (!(point.z() > summit - depth)) continue;
    normal += terms(point).lazyProduct(terms(point).transpose());
    pull += point.z() * terms(point);
  }
  const Column<Terms> patch = solve(normal, pull);
  for (Vector3d& point : cap) {
    if (is_hole_within(point, radius)) point.z() = std::min(patch.dot(terms(point)), highest);
  }
}

Vector3d tip_of(const Vertices& cap) {
  const double summit = summit_of(cap);
  Vector3d sum = Vector3d::Zero();
  for (const Vector3d& point : cap) {
    const double height = point.z() - summit + 2;
    if (height > 0) sum += height * Vector3d(point.x(), point.y(), 1);
  }
  return {sum.x() / sum.z(), sum.y() / sum.z(), summit};
}

// NaN if all of them are.
double mean_of_seen(std::initializer_list<double> values) {
  double sum = 0, count = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    sum += value;
    ++count;
  }
  return count > 0 ? sum / count : kNaN;
}

}  // namespace

Vector3d nose_tip(const DepthImage& image, const Frame& frame) {
  Vertices cap = cap_of(image, frame, 12);
  if (is_one_sided(cap)) {  // The mirror image stands for the other half.
    for (Vector3d& point : cap) {
      if (std::isnan(point.z())) point.z() = image.gap(frame, {-point.x(), point.y(), 0});
    }
  }
  if (std::ranges::any_of(cap, [](const Vector3d& p) { return is_hole_within(p, 4); })) {
    mend<5>(cap, 4, kInfinity);  // A rough frame allows no closer fit.
  }
  return tip_of(cap);
}

Vector3d restored_tip(const Mesh& mesh, const Frame& face) {
  // Not blurred, which would lower a hole's rim. It is wider than the cap, since a slope at its
  // border passes for a pit.
  DepthImage image(mesh.seen_in(face), mesh.triangles, {-29.5, -27.5}, {29.5, 31.5}, 1);
  image.remove_pits(10, 4);
  const Vertices cap = cap_of(image, {}, 18);
  if (is_one_sided(cap)) return face.origin;  // What it lacks is no hole, and has no far rim.
  const double hole = hole_radius(cap);
  if (hole < kLeastHole) return face.origin;

  Vertices mended = cap;
  mend<7>(mended, 5, 9);
  const Vector3d tip = tip_of(mended);
  const double from_rim =
      std::max(distance_to_seen(cap, tip), distance_to_seen(cap, Vector3d::Zero()));
  if (hole > (from_rim > 3.5 ? kWidestHole : kWidestShadow)) {
    refuse_face("a hole hides the tip of its nose; give nose_tip");
  }
  return from_rim < 1.5 ? face.origin : face.place(tip);
}

double prominence(const DepthImage& image, const Frame& face) {
  const auto depth = [&](double x, double y) {
    if (x == 0 && y == 0) return 0.0;  // The tip is known even in a hole.
    return mean_of_seen({image.gap(face, {x, y, 0}), image.gap(face, {-x, y, 0})});
  };
  // Above the parabola that is level at (0, y) and meets the surface one and two steps away.
  const auto rise = [&](double y, double across, double up) {
    return depth(0, y) - (4 * depth(across, y + up) - depth(2 * across, y + 2 * up)) / 3;
  };
  const double over_cheeks =
      mean_of_seen({rise(0, 18, 0), rise(6, 18, 0), rise(12, 18, 0), rise(18, 18, 0)});
  const double over_lip = mean_of_seen({rise(0, 0, -15), rise(0, 6, -15)});
  return mean_of_seen({over_cheeks, over_lip});
}

}  // namespace shapemetric::faces
