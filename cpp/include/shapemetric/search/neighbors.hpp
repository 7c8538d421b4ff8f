// Exact nearest neighbours under any metric.
#pragma once

#include <cstdint>

#include "shapemetric/core/metric.hpp"

namespace shapemetric {

/// Row q holds the neighbours of query q, best first; among equals, the lower index comes first.
/// Where there are fewer than k shapes, the rows end in index -1 at distance infinity.
struct Neighbors {
  /// (queries, k).
  Matrix distances;
  Eigen::Matrix<std::int64_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> indices;
};

/// The k shapes of `collection` nearest to each query, from every distance between the two.
/// Memory grows with queries x k, not with the collection. Throws std::invalid_argument for k < 1,
/// a result larger than memory, and shapes of different sizes. A pair that has no distance is at
/// infinity, and so comes last.
Neighbors nearest_neighbors(const Metric& metric, const Shapes& collection, const Shapes& queries,
                            Index k, const Execution& execution = {});
Neighbors nearest_neighbors(const Metric& metric, const PreparedShapes& collection,
                            const PreparedShapes& queries, Index k,
                            const Execution& execution = {});

}  // namespace shapemetric
