// Checking a scan, and removing what scanners and file formats add to it.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "faces/frame.hpp"
#include "shapemetric/faces/facial_curves.hpp"

namespace shapemetric::faces {

using Vertices = std::vector<Vector3d>;
using Triangle = std::array<int, 3>;

/// Triangles may overlap and be wound either way: everything that follows takes the foremost.
struct Mesh {
  Vertices vertices;
  std::vector<Triangle> triangles;

  [[nodiscard]] Vertices seen_in(const Frame& frame) const;
};

struct Surface {
  /// Near the origin and of about size 1, whatever the scan's place and unit.
  Mesh mesh;
  /// Takes the mesh to the scan's coordinates.
  Frame frame;
};

[[noreturn]] void refuse_face(const std::string& reason);

/// The scan turned by `pose`, with equal vertices joined, a cloud meshed and spikes flattened.
Surface clean_surface(const Points& vertices, const Triangles& triangles, const Matrix3d& pose,
                      const Execution& execution);

/// The value below which `share` of `values` lie, interpolated. It reorders them.
double quantile(std::vector<double>& values, double share);

}  // namespace shapemetric::faces
