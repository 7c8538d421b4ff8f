#include "faces/surface.hpp"

#include <algorithm>
#include <stdexcept>

#include "faces/cloud.hpp"

namespace shapemetric::faces {
namespace {

constexpr Index kLeastElements = 100, kMostElements = 100'000'000;

void check_count(Index count, const std::string& noun) {
  const std::string has = "it has " + std::to_string(count) + " " + noun;
  if (count < kLeastElements) refuse_face(has + ", and a face needs 100");
  if (count > kMostElements) refuse_face(has + ", and the limit is 100,000,000");
}

// The vertices that a triangle uses or, in a cloud, that were measured.
std::vector<bool> vertices_in_use(const Points& vertices, const Triangles& triangles) {
  const Index count = vertices.rows();
  std::vector<bool> used(count);
  for (Index k = 0; k < triangles.size(); ++k) {
    const Index vertex = triangles.data()[k];
    if (vertex < 0 || vertex >= count) {
      throw std::invalid_argument(
          "triangle " + std::to_string(k / 3) + " refers to vertex " + std::to_string(vertex) +
          ", but the vertices are numbered from 0 to " + std::to_string(count - 1));
    }
    used[vertex] = true;
  }
  for (Index i = 0; i < count; ++i) {
    const bool finite = vertices.row(i).allFinite();
    if (used[i] && !finite) {
      throw std::invalid_argument("vertex " + std::to_string(i) + " is NaN or infinite");
    }
    if (triangles.rows() == 0) used[i] = finite;
  }
  return used;
}

// Equal vertices are joined, as STL needs, and put in an order that they alone fix.
Mesh welded(const Points& vertices, const Triangles& triangles) {
  const std::vector<bool> used = vertices_in_use(vertices, triangles);
  std::vector<std::pair<std::array<double, 3>, Index>> sorted;
  for (Index i = 0; i < vertices.rows(); ++i) {
    if (used[i]) sorted.push_back({{vertices(i, 0), vertices(i, 1), vertices(i, 2)}, i});
  }
  if (triangles.rows() > 0) {
    check_count(triangles.rows(), "triangles");
  } else {
    check_count(std::ssize(sorted), "points");
  }
  std::sort(sorted.begin(), sorted.end());

  Mesh mesh;
  std::vector<int> number(vertices.rows());
  for (const auto& [place, i] : sorted) {
    const Vector3d vertex(place.data());
    if (mesh.vertices.empty() || vertex != mesh.vertices.back()) mesh.vertices.push_back(vertex);
    number[i] = static_cast<int>(mesh.vertices.size()) - 1;
  }
  for (const auto& corners : triangles.rowwise()) {
    mesh.triangles.push_back({number[corners[0]], number[corners[1]], number[corners[2]]});
  }
  return mesh;
}

// A spike lies farther from the middle of its neighbours than they do in root mean square.
// Moves each to that middle, and says whether there was one.
bool flatten_spikes(Mesh& mesh) {
  struct Neighbours {
    Vector3d sum = Vector3d::Zero();
    double squares = 0, count = 0;
  };
  std::vector<Neighbours> around(mesh.vertices.size());
  for (const Triangle& triangle : mesh.triangles) {
    for (int k = 0; k < 3; ++k) {
      const Vector3d& own = mesh.vertices[triangle[k]];
      const Vector3d a = mesh.vertices[triangle[(k + 1) % 3]] - own;
      const Vector3d b = mesh.vertices[triangle[(k + 2) % 3]] - own;
      Neighbours& neighbours = around[triangle[k]];
      neighbours.sum += a + b;
      neighbours.squares += a.squaredNorm() + b.squaredNorm();
      neighbours.count += 2;
    }
  }
  bool found = false;
  for (std::size_t i = 0; i < around.size(); ++i) {
    const auto& [sum, squares, count] = around[i];
    if (count > 4 && 2 * sum.squaredNorm() > squares * count) {
      mesh.vertices[i] += sum / count;
      found = true;
    }
  }
  return found;
}

Frame centred_frame(const Vertices& vertices, const Matrix3d& pose) {
  Frame frame{.axes = pose, .scale = 0};
  std::vector<double> values(vertices.size());
  for (int axis = 0; axis < 3; ++axis) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = vertices[i][axis];
    frame.origin[axis] = quantile(values, 0.5);
    for (const double value : values) {
      frame.scale = std::max(frame.scale, std::abs(value - frame.origin[axis]));
    }
  }
  return frame;
}

}  // namespace

Vertices Mesh::seen_in(const Frame& frame) const {
  Vertices result(vertices.size());
  for (std::size_t i = 0; i < result.size(); ++i) result[i] = frame.local(vertices[i]);
  return result;
}

void refuse_face(const std::string& reason) {
  throw std::invalid_argument("the mesh holds no usable face: " + reason);
}

double quantile(std::vector<double>& values, double share) {
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<Index>(place);
  std::nth_element(values.begin(), below, values.end());
  const double part = place - std::floor(place);
  return part == 0 ? *below : std::lerp(*below, *std::min_element(below + 1, values.end()), part);
}

Surface clean_surface(const Points& vertices, const Triangles& triangles, const Matrix3d& pose,
                      const Execution& execution) {
  if (vertices.size() == 0) refuse_face("it is empty");
  if (vertices.cols() != 3) {
    throw std::invalid_argument("vertices must be an array (n, 3), not (" +
                                std::to_string(vertices.rows()) + ", " +
                                std::to_string(vertices.cols()) + ")");
  }
  Mesh mesh = welded(vertices, triangles);
  if (mesh.vertices.size() == 1) refuse_face("all of its vertices coincide");
  execution.poll();
  const Frame frame = centred_frame(mesh.vertices, pose);
  if (!std::isnormal(frame.scale)) refuse_face("its coordinates are too large or too small");
  mesh.vertices = mesh.seen_in(frame);
  if (mesh.triangles.empty()) mesh = mesh_cloud(std::move(mesh.vertices), execution);
  // A tall spike hides a shorter one beside it.
  for (int round = 0; round < 3 && flatten_spikes(mesh); ++round) execution.poll();
  return {std::move(mesh), frame};
}

}  // namespace shapemetric::faces
