#include "faces/cutting.hpp"

#include <algorithm>
#include <numbers>
#include <tuple>

#include "faces/depth.hpp"

namespace shapemetric::faces {
namespace {

// A section is first sampled at stations: evenly spaced distances from the tip. That needs no
// connectivity, follows the underside of the nose, and, with the foremost point at each, passes
// over what lies behind the skin, such as the inside of the nostrils and lips.
constexpr int kStations = 200;
// In stations: the longest hole that is bridged in a whole curve and in a partial one, and the most
// that a whole curve's end may lack.
constexpr int kLongestHole = 40, kLongestPartialHole = 8, kLongestLack = 8;
// As a share of the radius: a longer step between two stations has left the surface.
constexpr double kJump = 0.03;

// Points of a half-plane: the distance from the z axis, and z.
using Profile = std::vector<Vector2d>;

struct Station {
  int number;
  Vector2d point;
};
using Stations = std::vector<Station>;

Vector2d direction(Index curve, int count) {  // From +y, anticlockwise.
  const double angle = 2 * std::numbers::pi * static_cast<double>(curve) / count;
  return {-std::sin(angle), std::cos(angle)};
}

// The triangles that are not wholly beyond one side of a cube round the curves.
std::vector<Triangle> near_origin(const Vertices& vertices, std::vector<Triangle> triangles) {
  std::erase_if(triangles, [&](const Triangle& corners) {
    const Vector3d &a = vertices[corners[0]], &b = vertices[corners[1]], &c = vertices[corners[2]];
    return a.cwiseMin(b).cwiseMin(c).maxCoeff() > 1.1 ||
           a.cwiseMax(b).cwiseMax(c).minCoeff() < -1.1;
  });
  return triangles;
}

// Where the z axis meets the nose, or 0 if there is a hole. A tip that lies on the mesh stays put.
double depth_at_origin(const Vertices& vertices, const std::vector<Triangle>& triangles) {
  const double depth = DepthImage(vertices, triangles, {0, 0}, {0, 0}, 1).z(0, 0);
  return std::abs(depth) > 1e-12 && std::abs(depth) < 0.05 ? depth : 0;
}

// Raises the z of each station that the segment from a to b passes.
void add_segment(const Vector2d& a, const Vector2d& b, double* heights) {
  const double length = (b - a).norm();
  if (length == 0) return;
  const Vector2d along = (b - a) / length;
  const double foot = -a.dot(along);  // Where along the segment's line the origin is nearest.
  const double nearest = (a + std::clamp(foot, 0.0, length) * along).norm();
  const double last = std::min(std::max(a.norm(), b.norm()), 1.0) * kStations;
  if (!(nearest <= 1)) return;
  for (int k = std::max(1, static_cast<int>(std::ceil(nearest * kStations))); k <= last; ++k) {
    const double squared =
        square(static_cast<double>(k) / kStations) - a.squaredNorm() + square(foot);
    const double reach = std::sqrt(std::max(squared, 0.0));
    for (const double position : {foot - reach, foot + reach}) {
      const Vector2d point = a + position * along;
      if (position > -1e-9 && position < length + 1e-9 && point.x() > 0) {
        heights[k] = std::max(heights[k], point.y());
      }
    }
  }
}

// (count, kStations + 1): each section's greatest z at each station, or minus infinity.
Image station_heights(const Vertices& vertices, const std::vector<Triangle>& triangles, int count) {
  std::vector<Vector2d> directions;
  for (int curve = 0; curve < count; ++curve) directions.push_back(direction(curve, count));
  std::vector<double> turns(vertices.size(), kNaN);  // Each vertex's angle, in curves.
  Image heights = Image::Constant(count, kStations + 1, -kInfinity);
  heights.col(0) = 0;
  for (const Triangle& corners : triangles) {
    double low = kInfinity, high = -kInfinity;
    for (const int v : corners) {
      if (std::isnan(turns[v])) {
        turns[v] = std::atan2(-vertices[v].x(), vertices[v].y()) / (2 * std::numbers::pi) * count;
      }
      const double turn = turns[v] - count * std::round((turns[v] - turns[corners[0]]) / count);
      low = std::min(low, turn);
      high = std::max(high, turn);
    }
    const int first = static_cast<int>(std::ceil(low - 1e-6));
    const bool on_axis = high - low > 0.499 * count;
    for (int k = first; on_axis ? k < first + count : k <= high + 1e-6; ++k) {
      const int curve = (k + 2 * count) % count;
      const Vector2d& d = directions[curve];
      std::array<Vector2d, 2> ends;
      int found = 0;
      for (int edge = 0; edge < 3; ++edge) {
        const Vector3d &p = vertices[corners[edge]], &q = vertices[corners[(edge + 1) % 3]];
        const double from = p.x() * d.y() - p.y() * d.x(), to = q.x() * d.y() - q.y() * d.x();
        if ((from > 0) == (to > 0) || found == 2) continue;
        const Vector3d cut = p + from / (from - to) * (q - p);
        ends[found++] = {cut.head<2>().dot(d), cut.z()};
      }
      if (found == 2) add_segment(ends[0], ends[1], &heights(curve, 0));
    }
  }
  return heights;
}

// Removes the worst stretch that is reached by a jump and left by a jump back, if there is one. It
// is something in front of the face, or something seen through a hole in it.
bool remove_detour(Stations& stations) {
  const auto between = [&](int i, int j) { return (stations[j].point - stations[i].point).norm(); };
  std::vector<int> jumps;
  for (int i = 0; i + 1 < std::ssize(stations); ++i) {
    const double apart = stations[i + 1].number - stations[i].number;
    if (between(i, i + 1) > kJump + apart / kStations) jumps.push_back(i);
  }
  double worst = 0;
  int first = 0, last = 0;
  for (const int out : jumps) {
    for (const int back : jumps) {
      const double excess =
          between(out, out + 1) + between(back, back + 1) - 1.5 * between(out, back + 1);
      if (back > out && excess > worst)
        std::tie(worst, first, last) = std::tuple(excess, out, back);
    }
  }
  stations.erase(stations.begin() + first + 1, stations.begin() + last + 1);
  return worst > 0;
}

// The stretches of a section that lie on the skin and have no hole longer than `longest_hole`.
std::vector<Stations> stretches(const double* heights, int longest_hole) {
  Stations stations;
  for (int k = 0; k <= kStations; ++k) {
    if (heights[k] == -kInfinity) continue;
    const double squared = square(static_cast<double>(k) / kStations) - square(heights[k]);
    stations.push_back({k, {std::sqrt(std::max(squared, 0.0)), heights[k]}});
  }
  while (remove_detour(stations)) {
  }
  std::vector<Stations> result;
  for (const Station& station : stations) {
    if (result.empty() || station.number - result.back().back().number > longest_hole) {
      result.emplace_back();
    }
    result.back().push_back(station);
  }
  return result;
}

// The profile at `wanted`, where its points are at the rising `places`.
Vector2d interpolated(const Profile& profile, const std::vector<double>& places, double wanted) {
  const Index next = std::upper_bound(places.begin() + 1, places.end(), wanted) - places.begin();
  if (next == std::ssize(places)) return profile.back();
  const double share = (wanted - places[next - 1]) / (places[next] - places[next - 1]);
  return profile[next - 1] + share * (profile[next] - profile[next - 1]);
}

Profile at_equal_steps(const Profile& profile, int count) {
  std::vector<double> arc{0};
  for (std::size_t i = 1; i < profile.size(); ++i) {
    arc.push_back(arc.back() + (profile[i] - profile[i - 1]).norm());
  }
  Profile result;
  for (int k = 0; k < count; ++k) {
    result.push_back(interpolated(profile, arc, arc.back() * k / (count - 1)));
  }
  return result;
}

// Continuing the profile through its ends by point reflection keeps them in place.
Profile blurred(const Profile& profile, double sigma) {
  const int last = static_cast<int>(profile.size()) - 1;
  const int radius = std::min(static_cast<int>(std::lround(4 * sigma)), last);
  if (radius == 0) return profile;
  Profile result(profile.size(), Vector2d::Zero());
  double total = 0;
  for (int offset = -radius; offset <= radius; ++offset) {
    const double weight = std::exp(-square(offset / sigma) / 2);
    total += weight;
    for (int i = 0; i <= last; ++i) {
      const int end = std::clamp(i + offset, 0, last);
      result[i] += weight * (2 * profile[end] - profile[2 * end - i - offset]);
    }
  }
  for (Vector2d& point : result) point /= total;
  result.front() = profile.front();  // To the last bit, since all curves share it.
  return result;
}

Profile whole_profile(const double* heights, const FacialCurveOptions& options) {
  const Stations first = stretches(heights, kLongestHole).front();
  if (kStations - first.back().number > kLongestLack)
    return Profile(options.n_points, {kNaN, kNaN});
  Profile profile;
  for (const Station& station : first) profile.push_back(station.point);
  profile = blurred(at_equal_steps(profile, kStations), options.smoothing * kStations);
  return at_equal_steps(profile, options.n_points);
}

Profile partial_profile(const double* heights, const FacialCurveOptions& options) {
  Profile result(options.n_points, {kNaN, kNaN});
  for (const Stations& stretch : stretches(heights, kLongestPartialHole)) {
    Profile found, bridged;
    std::vector<double> numbers, all_numbers;
    for (const Station& station : stretch) {
      found.push_back(station.point);
      numbers.push_back(station.number);
    }
    for (int k = stretch.front().number; k <= stretch.back().number; ++k) {
      bridged.push_back(interpolated(found, numbers, k));
      all_numbers.push_back(k);
    }
    bridged = blurred(bridged, options.smoothing * kStations);
    for (int k = 0; k < options.n_points; ++k) {
      const double wanted = static_cast<double>(k) * kStations / (options.n_points - 1);
      if (wanted >= numbers.front() && wanted <= numbers.back()) {
        result[k] = interpolated(bridged, all_numbers, wanted);
      }
    }
  }
  return result;
}

}  // namespace

Points radial_curves(const Mesh& mesh, const Frame& face, const FacialCurveOptions& options) {
  Vertices vertices = mesh.seen_in(face);
  const std::vector<Triangle> triangles = near_origin(vertices, mesh.triangles);
  const double tip = depth_at_origin(vertices, triangles);
  for (Vector3d& vertex : vertices) vertex.z() -= tip;
  const Image heights = station_heights(vertices, triangles, options.n_curves);

  Points curves(Index{options.n_curves} * options.n_points, 3);
  const auto profile = options.partial_curves ? partial_profile : whole_profile;
  for (Index curve = 0, row = 0; curve < options.n_curves; ++curve) {
    const Vector2d d = direction(curve, options.n_curves);
    for (const Vector2d& point : profile(&heights(curve, 0), options)) {
      curves.row(row++) = Vector3d(point.x() * d.x(), point.x() * d.y(), point.y() + tip);
    }
  }
  return curves;
}

}  // namespace shapemetric::faces
