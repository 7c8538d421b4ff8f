// A surface through a cloud of points.
#pragma once

#include "faces/surface.hpp"

namespace shapemetric::faces {

/// Each point's Delaunay triangles among its nearest neighbours, in their tangent plane. This needs
/// no unit, viewpoint or even density. Stray points get no triangle, and gaps stay open. A cloud
/// that is very large, or whose noise is as large as its spacing, is first thinned by averaging.
Mesh mesh_cloud(Vertices points, const Execution& execution);

}  // namespace shapemetric::faces
