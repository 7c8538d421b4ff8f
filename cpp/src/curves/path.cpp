#include "path.hpp"

#include <algorithm>

namespace shapemetric::curves {

Path unwarped(int segments, int start) {
  Path path(segments + 1);
  for (int i = 0; i <= segments; ++i) path[i] = {i, start + i};
  return path;
}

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

void transpose(Path& path) {
  for (Node& node : path) std::swap(node.i, node.j);
}

void reverse(Path& path, int segments) {
  std::reverse(path.begin(), path.end());
  const auto lap_end = [segments](int index) {
    return (index + segments - 1) / segments * segments;
  };
  const Node end{lap_end(path[0].i), lap_end(path[0].j)};
  for (Node& node : path) node = {end.i - node.i, end.j - node.j};
}

}  // namespace shapemetric::curves
