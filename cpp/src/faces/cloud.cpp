#include "faces/cloud.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace shapemetric::faces {
namespace {

constexpr int kNeighbours = 20;
constexpr std::size_t kMostPoints = 400'000, kFewestToThin = 4'000;
// The neighbours' variance across their plane, as a share of their whole variance.
constexpr double kRoughest = 0.04;

struct Neighbour {
  double squared_distance = kInfinity;
  int index = 0;
};
/// From the nearest, which is the point itself.
template <std::size_t Count>
using Nearest = std::array<Neighbour, Count>;

// A k-d tree that is only an order: each range is split at its middle point.
class Tree {
 public:
  explicit Tree(Vertices points) : points_(std::move(points)), axes_(points_.size()) {
    split(0, size());
  }

  [[nodiscard]] int size() const { return static_cast<int>(points_.size()); }
  [[nodiscard]] const Vertices& points() const { return points_; }

  template <std::size_t Count>
  [[nodiscard]] Nearest<Count> nearest(int i) const {
    Nearest<Count> found;
    search(points_[i], 0, size(), found);
    return found;
  }

 private:
  static constexpr int kLeaf = 12;

  void split(int begin, int end) {
    if (end - begin <= kLeaf) return;
    Eigen::AlignedBox3d box;
    for (int i = begin; i < end; ++i) box.extend(points_[i]);
    const int middle = std::midpoint(begin, end);
    box.sizes().maxCoeff(&axes_[middle]);
    std::nth_element(points_.begin() + begin, points_.begin() + middle, points_.begin() + end,
                     [axis = axes_[middle]](auto& a, auto& b) { return a[axis] < b[axis]; });
    split(begin, middle);
    split(middle + 1, end);
  }

  template <std::size_t Count>
  void search(const Vector3d& query, int begin, int end, Nearest<Count>& found) const {
    const auto offer = [&](int i) {
      const double distance = (points_[i] - query).squaredNorm();
      if (distance >= found.back().squared_distance) return;
      std::size_t k = Count - 1;
      for (; k > 0 && found[k - 1].squared_distance > distance; --k) found[k] = found[k - 1];
      found[k] = {distance, i};
    };
    if (end - begin <= kLeaf) {
      for (int i = begin; i < end; ++i) offer(i);
      return;
    }
    const int middle = std::midpoint(begin, end);
    const double beyond = query[axes_[middle]] - points_[middle][axes_[middle]];
    const std::array<std::pair<int, int>, 2> halves{{{begin, middle}, {middle + 1, end}}};
    search(query, halves[beyond > 0].first, halves[beyond > 0].second, found);
    if (square(beyond) >= found.back().squared_distance) return;
    offer(middle);
    search(query, halves[beyond <= 0].first, halves[beyond <= 0].second, found);
  }

  Vertices points_;
  std::vector<int> axes_;
};

struct Plane {
  Vector3d normal;
  double roughness;
};

Plane plane_through(const Vertices& points, const Nearest<kNeighbours>& nearest) {
  Vector3d middle = Vector3d::Zero();
  for (const Neighbour& each : nearest) middle += points[each.index] / kNeighbours;
  Matrix3d scatter = Matrix3d::Zero();
  for (const Neighbour& each : nearest) {
    scatter += (points[each.index] - middle) * (points[each.index] - middle).transpose();
  }
  scatter /= scatter.trace();
  // Powers of the inverse tend to n n', where n is the direction of least variance.
  Matrix3d power = (scatter + 1e-6 * Matrix3d::Identity()).inverse();
  for (int k = 0; k < 3; ++k) power = power * power;
  Index column = 0;
  power.diagonal().maxCoeff(&column);
  const Vector3d normal = power.col(column).normalized();
  return {normal, normal.dot(scatter * normal)};
}

bool is_rough(const Tree& tree) {
  int rough = 0, tried = 0;
  for (int i = 0; i < tree.size(); i += 1 + tree.size() / 500, ++tried) {
    rough += plane_through(tree.points(), tree.nearest<kNeighbours>(i)).roughness > kRoughest;
  }
  return 2 * rough > tried;
}

// About a third as many points, each the mean of five.
Vertices thinned(const Tree& tree, const Execution& execution) {
  Vertices means;
  std::vector<bool> taken(tree.size());
  for (int i = 0; i < tree.size(); ++i) {
    if (i % 16'384 == 0) execution.poll();
    if (taken[i]) continue;
    Vector3d sum = Vector3d::Zero();
    for (const Neighbour& each : tree.nearest<5>(i)) {
      sum += tree.points()[each.index];
      taken[each.index] = true;
    }
    means.push_back(sum / 5);
  }
  return means;
}

// The Delaunay triangles at a point. The nearest neighbour is joined to it; from each edge the next
// neighbour is the one on that side whose circle through the edge bulges least.
std::vector<Triangle> fan(const Vertices& points, int centre, const Nearest<kNeighbours>& nearest) {
  const Vector3d normal = plane_through(points, nearest).normal;
  const Vector3d across = normal.unitOrthogonal(), up = normal.cross(across);
  std::array<Vector2d, kNeighbours> flat;
  for (int k = 0; k < kNeighbours; ++k) {
    const Vector3d offset = points[nearest[k].index] - points[centre];
    // Unrolled rather than projected, so that a neighbour round a bend keeps its distance.
    flat[k] = Vector2d(offset.dot(across), offset.dot(up)).normalized() * offset.norm();
  }

  std::vector<Triangle> triangles;
  for (const double side : {1, -1}) {  // The second is needed only on a rim.
    for (int edge = 1, steps = 0; steps < kNeighbours; ++steps) {
      int next = 0;
      double least = kInfinity;
      for (int k = 1; k < kNeighbours; ++k) {
        const double area = side * (flat[edge].x() * flat[k].y() - flat[edge].y() * flat[k].x());
        if (k == edge || !(area > 1e-6 * flat[k].squaredNorm())) continue;
        const double bulge = flat[k].dot(flat[k] - flat[edge]) / area;
        if (bulge < least) std::tie(least, next) = std::pair(bulge, k);
      }
      if (next == 0) break;
      triangles.push_back({centre, nearest[edge].index, nearest[next].index});
      if (next == 1) return triangles;
      edge = next;
    }
  }
  return triangles;
}

}  // namespace

Mesh mesh_cloud(Vertices points, const Execution& execution) {
  if (points.size() < kNeighbours) refuse_face("nearly all of its points coincide");
  Tree tree(std::move(points));
  while (tree.points().size() > kMostPoints ||
         (tree.points().size() > kFewestToThin && is_rough(tree))) {
    const std::size_t before = tree.points().size();
    tree = Tree(thinned(tree, execution));
    if (tree.points().size() == before) break;
  }

  Mesh mesh{tree.points(), {}};
  std::vector<std::vector<Triangle>> fans(tree.size());
  std::vector<double> squared_reach(tree.size());
  parallel_for(tree.size(), 3e-6, execution.quiet(), [&](Index i) {
    const Nearest<kNeighbours> nearest = tree.nearest<kNeighbours>(static_cast<int>(i));
    fans[i] = fan(mesh.vertices, static_cast<int>(i), nearest);
    squared_reach[i] = nearest.back().squared_distance;
  });

  // An edge much longer than either end's neighbourhood leads to a stray point, or over a gap.
  const auto is_short = [&](int a, int b) {
    const double reach = std::min(squared_reach[a], squared_reach[b]);
    return (mesh.vertices[a] - mesh.vertices[b]).squaredNorm() <= square(1.5) * reach;
  };
  for (const std::vector<Triangle>& triangles : fans) {
    for (Triangle corners : triangles) {
      const auto [a, b, c] = corners;
      if (!is_short(a, b) || !is_short(b, c) || !is_short(c, a)) continue;
      std::sort(corners.begin(), corners.end());
      mesh.triangles.push_back(corners);
    }
  }
  std::sort(mesh.triangles.begin(), mesh.triangles.end());
  mesh.triangles.erase(std::unique(mesh.triangles.begin(), mesh.triangles.end()),
                       mesh.triangles.end());
  return mesh;
}

}  // namespace shapemetric::faces
