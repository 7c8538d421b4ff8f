// Great circles between matched square-root velocities.
#pragma once

#include <vector>

#include "match.hpp"

namespace shapemetric::curves {

/// b turned and directed as the match says, but not warped.
Points oriented(PreparedView b, const Match& match);

/// Two square-root velocities of unit norm whose rows correspond.
struct MatchedPair {
  Points a, b;
};

/// The first curve and the best match of the second, each (2 resolution, dim). The arc between them
/// is the distance.
MatchedPair matched_pair(const ElasticMetric& metric, const Shape& first, const Shape& second,
                         const Execution& execution);

/// The angle between two points of the unit sphere.
double arc(const Points& a, const Points& b);

/// `steps` curves at evenly spaced times along the great circles that join the `knots`, which are
/// evenly spaced in time themselves. Closed curves are projected onto the closure constraint.
Shapes sample_path(const std::vector<Points>& knots, int steps, bool closed,
                   const Execution& execution);

/// The point a share t of the way from a to b.
Points great_circle(const Points& a, const Points& b, double t);

}  // namespace shapemetric::curves
