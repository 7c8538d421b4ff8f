// A warp between two curves of n segments, as a path through the grid of their vertices.
#pragma once

#include <array>
#include <vector>

#include "kernel/kernel.hpp"

namespace shapemetric::curves {

/// A warp that is linear between its nodes, each one of the kernel's steps from the last. For n
/// segments it ends n beyond where it starts. An open one starts at (0, 0); a closed one starts
/// anywhere in [0, n) x [0, n), and its indices count modulo n.
using Path = std::vector<Node>;

/// The path with no warp, from a's first vertex and b's vertex `start`.
Path unwarped(int segments, int start = 0);

/// kStepNumbers[a][b] is the place of the step (a, b) in kSteps.
inline constexpr auto kStepNumbers = [] {
  std::array<std::array<int, kLongestStep + 1>, kLongestStep + 1> numbers{};
  for (int s = 0; s < kAllSteps; ++s) numbers[kSteps[s].a][kSteps[s].b] = s;
  return numbers;
}();

/// Calls visit(i, j, step, crossing) for each pair of segments that the path crosses, in order.
/// i and j are not reduced modulo n.
template <class Visit>
void for_each_crossing(const Path& path, const Visit& visit) {
  for (std::size_t k = 1; k < path.size(); ++k) {
    const Node from = path[k - 1];
    const Step& step = kSteps[kStepNumbers[path[k].i - from.i][path[k].j - from.j]];
    for (int c = 0; c < step.count; ++c) {
      const Crossing& at = step.crossings[c];
      visit(from.i + at.i, from.j + at.j, step, at);
    }
  }
}

/// A stretch of a path that lies within segment i of a and segment j of b (both in [0, n)), and
/// covers these shares of them. It adds sqrt(share_a * share_b) a_i . R b_j to the inner product.
struct Piece {
  int i, j;
  double share_a, share_b;
};

/// The path cut at every vertex of either curve, in order.
std::vector<Piece> pieces(const Path& path, int segments);

/// The mean of j - i along the path, as a share of the curve.
double mean_shift(const Path& path);

/// The same match with the curves swapped.
void transpose(Path& path);

/// The same match between the two curves reversed.
void reverse(Path& path, int segments);

}  // namespace shapemetric::curves
