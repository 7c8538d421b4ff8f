// Ranking by diffusion on a sparse neighbour graph.
#pragma once

#include <vector>

#include "search/entries.hpp"

namespace shapemetric::search {

/// The graph that joins each of some entries to its nearest among them in the embedding.
/// An edge's weight falls with its length, beside the lengths of its two ends' other edges. It is
/// far less unless the two ends chose each other.
class NeighborGraph {
 public:
  /// `members` are entries, ascending. Takes time in the square of their number.
  /// `sieves` are the entries', if the metric has an estimator.
  NeighborGraph(const Entries& entries, const std::vector<const Sieve*>& sieves,
                std::vector<Index> members, const Execution& execution);

  /// Reorders `candidates` by falling D^(-1/2) (I - a S)^-1 y, where W holds the weights, D their
  /// sums, S = D^(-1/2) W D^(-1/2), and y weighs the `seeds`: members, nearest first.
  /// Candidates that the diffusion does not reach come last, in the order they had.
  void rank(const Hits& seeds, Hits& candidates) const;

 private:
  /// S is the sum of its edges, each taken in both directions.
  struct Edge {
    Index from, to;
    double weight;
  };

  /// The node of an entry, or -1.
  [[nodiscard]] Index node(Index entry) const;
  [[nodiscard]] Vector solve(const Vector& y) const;

  std::vector<Index> members_;
  std::vector<Edge> edges_;
  Vector inverse_root_degrees_;
};

}  // namespace shapemetric::search
