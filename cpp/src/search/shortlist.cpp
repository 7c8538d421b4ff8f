#include "search/shortlist.hpp"

#include <stdexcept>

#include "shapemetric/core/checks.hpp"

namespace shapemetric::search {

Neighbors no_neighbors(Index queries, Index k) {
  if (k < 1) throw std::invalid_argument("k must be at least 1, not " + std::to_string(k));
  // The result, and as much again while it is gathered.
  check_memory(
      32.0 * static_cast<double>(queries) * static_cast<double>(k),
      "finding " + std::to_string(k) + " neighbours of " + std::to_string(queries) + " queries");
  Neighbors neighbors;
  neighbors.distances.setConstant(queries, k, kInfinity);
  neighbors.indices.setConstant(queries, k, -1);
  return neighbors;
}

void set_row(Neighbors& neighbors, Index query, const Hits& hits) {
  for (Index rank = 0; rank < std::min(std::ssize(hits), neighbors.indices.cols()); ++rank) {
    neighbors.distances(query, rank) = hits[rank].distance;
    neighbors.indices(query, rank) = hits[rank].index;
  }
}

}  // namespace shapemetric::search
