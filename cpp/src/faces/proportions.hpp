// A second opinion on a fitted face, from its proportions. The relief is blind to the overall
// curvature and ends under the nose, so any bump between two hollows can score well on it.
#pragma once

#include "faces/depth.hpp"

namespace shapemetric::faces {

/// The lowest y of the schematic face that `disproportion` looks at.
constexpr double kChin = -66;

/// How far the forehead, cheeks, lips, jaw and chin lie from where a face in `frame` has them: a
/// sum of six squared standard scores. Few faces reach 12, and few chance fits stay under it.
double disproportion(const DepthImage& image, const Frame& frame);

}  // namespace shapemetric::faces
