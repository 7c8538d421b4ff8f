// The nose of a face whose frame is known. Lengths are in the schematic face's millimetres.
#pragma once

#include "faces/depth.hpp"

namespace shapemetric::faces {

/// In the coordinates of `frame`: the centre of the nose's foremost 2 mm, which noise moves less
/// than it moves the summit. It is not finite if nothing is there.
Vector3d nose_tip(const DepthImage& image, const Frame& frame);

/// The origin of `face` or, if the scan has a hole there, the tip that the hole's surroundings
/// imply. Refuses the scan if the hole is too wide to tell.
Vector3d restored_tip(const Mesh& mesh, const Frame& face);

/// How far the nose at the origin of `face` rises above the curve of the cheeks and the lip. A nose
/// has steep sides that end in a crease, and rises by 10 to 25 mm. A rounded hill rises by little.
double prominence(const DepthImage& image, const Frame& face);

}  // namespace shapemetric::faces
