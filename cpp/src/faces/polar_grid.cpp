#include "faces/polar_grid.hpp"

#include <algorithm>
#include <stdexcept>

#include "faces/surface.hpp"

namespace shapemetric::faces {
namespace {

// A node is the mean of this many points along its curve, which averages the scanner's noise.
constexpr int kPerRing = 3;
const Vector3d kMissing = Vector3d::Constant(kNaN);

[[noreturn]] void refuse(const std::string& reason) {
  throw std::invalid_argument(reason + "; FaceMetric takes the result of facial_curves");
}

Index curve_count(const Shape& curves) {
  const std::vector<Index>& offsets = curves.offsets;
  if (std::ssize(offsets) <= kLeastCurves) refuse("it is not a family of 4 or more curves");
  if (offsets.front() != 0 || offsets.back() != curves.points.rows() ||
      !std::ranges::is_sorted(offsets)) {
    refuse("its offsets must rise from 0 to the number of points");
  }
  if (curves.points.array().isNaN().all()) refuse("all of its curves are missing");
  if (curves.points.cols() != 3) refuse("its points are not in 3 dimensions");
  if (curves.points.array().isInf().any()) refuse("it has an infinite coordinate");
  return std::ssize(offsets) - 1;
}

Vertices curve_points(const Shape& curves, Index c) {
  Vertices points;
  for (Index row = curves.offsets[c]; row < curves.offsets[c + 1]; ++row) {
    points.emplace_back(&curves.points(row, 0));
  }
  return points;
}

// The nodes of one curve, from where it first reaches each distance.
Vertices nodes_along(const Vertices& curve) {
  Vertices nodes(kRings, Vector3d::Zero());
  std::size_t next = 1;
  for (int k = 0; k < kRings * kPerRing; ++k) {
    const double wanted = (k + 1.0) / (kRings * kPerRing);
    while (next < curve.size() && !(curve[next].norm() >= wanted)) ++next;
    Vector3d point = kMissing;
    if (next < curve.size()) {  // Beside a hole this is NaN.
      const double from = curve[next - 1].norm(), to = curve[next].norm();
      point = curve[next - 1] + (wanted - from) / (to - from) * (curve[next] - curve[next - 1]);
    } else if (!curve.empty() && curve.back().norm() > wanted - 0.05) {
      point = curve.back();  // A whole curve may end a little short.
    }
    nodes[k / kPerRing] += point / kPerRing;
  }
  return nodes;
}

// The central difference, or the one side that there is.
Vector3d difference(const Vector3d& before, const Vector3d& here, const Vector3d& after) {
  return (after.allFinite() ? after : here) - (before.allFinite() ? before : here);
}

}  // namespace

Frame tip_and_radius(const Shape& curves) {
  Vertices starts;
  std::vector<double> radii;
  for (Index c = 0, count = curve_count(curves); c < count; ++c) {
    const Vertices curve = curve_points(curves, c);
    const auto last =
        std::find_if(curve.rbegin(), curve.rend(), [](auto& p) { return p.allFinite(); });
    const Index steps = curve.rend() - last - 1;
    if (steps < 1 || !curve[0].allFinite()) continue;
    starts.push_back(curve[0]);
    // The points of a partial curve lie at equal steps of distance.
    radii.push_back((*last - curve[0]).stableNorm() * static_cast<double>(curve.size() - 1) /
                    static_cast<double>(steps));
  }
  if (starts.empty()) refuse("none of its curves has a first point and another");
  Frame frame{.scale = quantile(radii, 0.5)};
  if (!std::isnormal(frame.scale)) refuse("its curves end where they start");
  for (const Vector3d& start : starts) frame.origin += start / static_cast<double>(starts.size());
  for (const Vector3d& start : starts) {
    if (!(frame.local(start).norm() < 0.1)) refuse("its curves do not start at one point");
  }
  return frame;
}

Points polar_grid(const Shape& curves) {
  const Frame frame = tip_and_radius(curves);
  const Index count = std::ssize(curves.offsets) - 1;
  std::vector<Vertices> raw;
  for (Index c = 0; c < count; ++c) {
    Vertices curve = curve_points(curves, c);
    for (Vector3d& point : curve) point = frame.local(point);
    raw.push_back(nodes_along(curve));
  }

  // A slight blur round each ring. It is no wider where there are few curves.
  const double blur = 0.2 * std::min(square(static_cast<double>(count) / 40), 1.0);
  std::vector<Vertices> nodes = raw;
  const auto before = [&](Index c) { return (c + count - 1) % count; };
  const auto after = [&](Index c) { return (c + 1) % count; };
  for (Index c = 0; c < count; ++c) {
    for (Index ring = 0; ring < kRings; ++ring) {
      const Vector3d bend = raw[before(c)][ring] + raw[after(c)][ring] - 2 * raw[c][ring];
      if (bend.allFinite()) nodes[c][ring] += blur * bend;
    }
  }

  Points grid = Points::Zero(2 * count * kRings, 3);
  for (Index c = 0; c < count; ++c) {
    for (Index ring = 0; ring < kRings; ++ring) {
      const Vector3d& here = nodes[c][ring];
      const Vector3d outwards = difference(ring > 0 ? nodes[c][ring - 1] : Vector3d(0, 0, 0), here,
                                           ring + 1 < kRings ? nodes[c][ring + 1] : kMissing);
      const Vector3d normal =
          outwards.cross(difference(nodes[before(c)][ring], here, nodes[after(c)][ring]));
      if (!(here.norm() < 2 && normal.norm() > 1e-9)) continue;
      grid.row(c * kRings + ring) = here;
      grid.row((count + c) * kRings + ring) = normal.normalized();
    }
  }
  if (grid.isZero(0)) refuse("it has no two neighbouring curves that span a surface");
  return grid;
}

}  // namespace shapemetric::faces
