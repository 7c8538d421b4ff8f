// The size of a planar outline.
#pragma once

#include "shapemetric/core/types.hpp"

namespace shapemetric {

/// The root of the area that `outline`, (points, 2), encloses. Both lobes of a figure of eight
/// count. NaN if it has no area, or a point that is not finite.
double root_of_area(const Eigen::Ref<const Points>& outline);

}  // namespace shapemetric
