// The closed curves among square-root velocities: the q of unit norm with sum_i q_i |q_i| = 0.
// Rows may stand for unequal stretches of the parameter; none of these formulas depends on that.
#pragma once

#include "shapemetric/core/types.hpp"

namespace shapemetric::curves {

/// The closed curve that Newton's method reaches from q, moving at right angles to the constraint.
/// Throws std::invalid_argument where there is none, as for a straight line.
Points project_to_closed(Points q);

/// The part of `direction` that keeps the closed curve q closed and of length 1, to first order.
Points project_to_tangent(const Points& q, Points direction);

/// The polygon with equal edges, closed if asked, whose inner product with q is largest. Resampling
/// leaves such a polygon as it is, whereas it cuts the corners of any other.
Points nearest_equilateral(const Points& q, bool closed);

/// The vertices of q, centred. A closed curve is projected first, and its last row is its first.
Points to_polyline(const Points& q, bool closed);

}  // namespace shapemetric::curves
