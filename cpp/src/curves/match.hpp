// The search for the best rotation, warp and start point between two square-root velocities.
#pragma once

#include <vector>

#include "shapemetric/curves/elastic_metric.hpp"

namespace shapemetric::curves {

/// Vertex i of a meets vertex j of b.
struct Node {
  int i, j;
};

/// A warp that is linear between its nodes, and rises strictly in both i and j. For n segments it
/// ends n beyond where it starts. An open one starts at (0, 0); a closed one starts anywhere in
/// [0, n) x [0, n), and its indices count modulo n.
using Path = std::vector<Node>;

struct Match {
  double distance = 0;
  /// (dim, dim): rotation * b's rows meet a's rows.
  Eigen::MatrixXd rotation;
  /// Whether the path runs along reversed(b) instead of b.
  bool reversed = false;
  Path path;
};

/// a and b are (n, dim), with unit Frobenius norm. Swapping them gives the inverse match.
Match best_match(PreparedView a, PreparedView b, const ElasticOptions& options);

/// An estimate of best_match's distance from the coarse stage alone.
double rough_match(PreparedView a, PreparedView b, const ElasticOptions& options);

/// A stretch of a path that lies within segment i of a and segment j of b (both in [0, n)), and
/// covers these shares of them. It adds sqrt(share_a * share_b) a_i . R b_j to the inner product.
struct Piece {
  int i, j;
  double share_a, share_b;
};

/// The path cut at every vertex of either curve, in order.
std::vector<Piece> pieces(const Path& path, int segments);

}  // namespace shapemetric::curves
