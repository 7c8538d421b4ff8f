// The search for the arc of a closed curve that best matches an open one.
#pragma once

#include "shapemetric/curves/elastic_metric.hpp"

namespace shapemetric::curves {

/// A stretch of a closed curve whose vertex k of n lies at k / n.
struct Arc {
  /// In [0, 1), and at most 1.
  double start = 0, length = 1;
};

/// `part` is an open square-root velocity and `whole` a closed one; their segments may differ in
/// number. The arc may be matched in either direction.
Arc best_arc(PreparedView part, PreparedView whole, const ElasticOptions& options);

/// (segments + 1, dim) points at even steps along an arc. `vertices` repeat the first at the end.
Points points_along(const Points& vertices, Arc arc, int segments);

}  // namespace shapemetric::curves
