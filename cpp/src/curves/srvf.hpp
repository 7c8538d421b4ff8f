// The square-root velocity of a polyline, and the way back.
#pragma once

#include "shapemetric/core/types.hpp"

namespace shapemetric::curves {

/// (n + 1, dim) vertices to (n, dim) rows v / sqrt|v|, scaled to unit Frobenius norm (length 1).
Points to_srvf(const Eigen::Ref<const Points>& vertices);

/// (n, dim) rows to (n + 1, dim) vertices with steps q |q| and their length-weighted centroid at 0.
Points from_srvf(const Eigen::Ref<const Points>& q);

/// The length-weighted centroid and the length of the polyline frame.centre + frame.size *
/// vertices.
Placement placement_within(const Placement& frame, const Points& vertices);

/// The square-root velocity of the same curve run backwards.
Points reversed(const Eigen::Ref<const Points>& q);

/// The area that a closed planar curve of length 1 encloses; positive when anticlockwise.
double signed_area(const Eigen::Ref<const Points>& q);

}  // namespace shapemetric::curves
