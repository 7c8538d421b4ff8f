#include "grid.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace shapemetric::curves {
namespace {

// The mean of q over each of out's equal shares of the curve, up to a common factor.
void average(PreparedView q, Eigen::Ref<Points> out) {
  const Index from = q.rows(), to = out.rows();
  for (Index axis = 0; axis < q.cols(); ++axis) {
    // Lengths are in units of 1 / (from * to).
    Index i = 0, room = from;
    double sum = 0;
    for (Index k = 0; k < from; ++k) {
      const double value = q(k, axis);
      if (room > to) {
        sum += static_cast<double>(to) * value;
        room -= to;
      } else {
        out(i++, axis) = sum + static_cast<double>(room) * value;
        sum = static_cast<double>(to - room) * value;
        room += from - to;
      }
    }
  }
}

// Walks back from (n, n). `choice` gives the number of the last step to a cell.
template <class Choice>
void trace(int n, Node start, const Choice& choice, Path& path) {
  path.resize(n + 1);
  auto node = path.end();
  for (int i = n, j = n; i > 0;) {
    *--node = {start.i + i, start.j + j};
    const Step& step = kSteps[choice(i, j)];
    i -= step.a;
    j -= step.b;
  }
  *--node = start;
  path.erase(path.begin(), node);
}

}  // namespace

Strip::Strip(PreparedView q, int n, bool closed, bool reversed)
    : rows_(closed ? 2 * n : n, q.cols()),
      columns_(Eigen::MatrixXf::Zero(rows_.rows() + Index{3} * kMargin, q.cols())) {
  const Index dim = q.cols(), size = n * dim;
  Eigen::Map<Vector> once(rows_.data(), size);
  if (n == q.rows()) {
    std::copy_n(q.data(), size, once.data());
  } else {
    average(q, rows_.topRows(n));
    once.normalize();
  }
  if (reversed) {
    rows_.topRows(n).colwise().reverseInPlace();
    once = -once;
  }
  if (closed) std::copy_n(once.data(), size, rows_.data() + size);
  for (Index axis = 0; axis < dim; ++axis) {
    float* column = &columns_(kMargin, axis);
    for (Index j = 0; j < n; ++j) column[j] = static_cast<float>(once[j * dim + axis]);
    if (closed) std::copy_n(column, n, column + n);
  }
}

Path trace_lane(const float* table, int n, int lane, int start) {
  const auto choice = [&](int i, int j) {
    return std::bit_cast<int>(table[((i + 2) * (n + 3) + j + 2) * kLanes + lane]) & 7;
  };
  Path path;
  trace(n, {0, start}, choice, path);
  return path;
}

Band::Band(int n, int dim)
    : n_(n),
      dim_(dim),
      a_(Eigen::VectorXf::Zero(Index{n + kLongestStep} * dim)),
      first_column_(n + 1 + kLongestStep),
      choices_(Index{n + 1} * kLanes) {}

Node Band::follow(const Path& path, int path_segments, double cut) {
  const int steps = static_cast<int>(path.size()) - 1, first = static_cast<int>(cut * steps);
  const double scale = static_cast<double>(n_) / path_segments;
  const Node origin = path[first];
  const auto rescaled = [&](int index) { return static_cast<int>(std::lrint(index * scale)) % n_; };
  start_ = {rescaled(origin.i), rescaled(origin.j)};

  int* columns = first_column_.data() + kLongestStep;
  std::fill(first_column_.data(), columns + 1, -kLanes / 2);
  Node from{0, 0};
  int row = 1;
  for (int k = first + 1; k <= first + steps; ++k) {
    const Node node = path[k > steps ? k - steps : k];
    const int lap = k > steps ? path_segments : 0;
    const Node to{node.i + lap - origin.i, node.j + lap - origin.j};
    const double slope = static_cast<double>(to.j - from.j) / (to.i - from.i);
    const double intercept = (from.j - slope * from.i) * scale + 1 - 1e-6;
    for (; row * path_segments <= to.i * n_; ++row) {
      columns[row] = static_cast<int>(intercept + slope * row) - kLanes / 2;
    }
    from = to;
  }
  return start_;
}

void Band::solve(const Kernel& kernel, const Strip& b, bool all_steps, Path& path) {
  const int* columns = first_column_.data() + kLongestStep;
  kernel.band(
      {n_, dim_, all_steps, a(), b.columns() + start_.j, b.stride(), columns, choices_.data()});
  trace(n_, start_, [&](int i, int j) { return choices_[i * kLanes + j - columns[i]]; }, path);
}

}  // namespace shapemetric::curves
