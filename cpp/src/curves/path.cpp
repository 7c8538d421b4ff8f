#include "path.hpp"

#include <algorithm>

namespace shapemetric::curves {

std::vector<Piece> pieces(const Path& path, int segments) {
  std::vector<Piece> all;
  all.reserve(2 * static_cast<std::size_t>(segments));
  for_each_crossing(path, [&](int i, int j, const Step& step, const Crossing& at) {
    const double length = at.length;
    all.push_back({i % segments, j % segments, length / step.b, length / step.a});
  });
  return all;
}

double mean_shift(const Path& path) {
  // The trapezium rule, with i + j as the parameter.
  long long sum = 0;
  for (std::size_t k = 1; k < path.size(); ++k) {
    const Node from = path[k - 1], to = path[k];
    sum += 1LL * (from.j - from.i + to.j - to.i) * (to.i + to.j - from.i - from.j);
  }
  const double n = path.back().i - path.front().i;
  return static_cast<double>(sum) / (4 * n * n);
}

Path swapped(const Path& path, int segments, bool reversed) {
  Path result;
  result.reserve(path.size());
  for (const Node node : path) {
    result.push_back(reversed ? Node{2 * segments - node.j, 2 * segments - node.i}
                              : Node{node.j, node.i});
  }
  if (reversed) std::reverse(result.begin(), result.end());
  const Node laps{result[0].i / segments * segments, result[0].j / segments * segments};
  for (Node& node : result) node = {node.i - laps.i, node.j - laps.j};
  return result;
}

}  // namespace shapemetric::curves
