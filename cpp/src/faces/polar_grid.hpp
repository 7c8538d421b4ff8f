// A face's surface on a polar grid round the nose tip: the prepared shape of FaceMetric.
#pragma once

#include "faces/frame.hpp"
#include "shapemetric/core/prepared.hpp"

namespace shapemetric::faces {

inline constexpr Index kRings = 16, kLeastCurves = 4;

/// The distance from the tip of the middle of a ring, as a share of the radius.
inline double ring_radius(Index ring) {
  return (static_cast<double>(ring) + 2.0 / 3) / kRings;
}

/// Node curve * kRings + ring of a prepared shape.
struct PolarGrid {
  PreparedView values;

  [[nodiscard]] Index size() const { return values.rows() / 2; }
  [[nodiscard]] Index curves() const { return size() / kRings; }
  [[nodiscard]] Vector3d point(Index node) const { return Vector3d(values.data() + 3 * node); }
  [[nodiscard]] Vector3d normal(Index node) const { return point(size() + node); }
  [[nodiscard]] bool has(Index node) const { return normal(node).squaredNorm() > 0; }
};

/// The tip and the radius of facial curves. Throws std::invalid_argument for any other shape.
Frame tip_and_radius(const Shape& curves);

/// The points, from the tip and in shares of the radius, and then the normals.
Points polar_grid(const Shape& curves);

}  // namespace shapemetric::faces
