#include "shapemetric/faces/face_metric.hpp"

#include <algorithm>
#include <numbers>

#include "faces/polar_grid.hpp"
#include "shapemetric/core/rotation.hpp"

namespace shapemetric {
namespace {

using namespace faces;

// A small patch fits anyone, and would be ranked first.
constexpr double kLeastOverlap = 0.25;
// Gaps beyond this share of the radius, about 0.2 mm, lose their say in the fit.
constexpr double kTolerance = 0.003;
constexpr int kRounds = 4;

// The nodes that both faces have. The weight of a node lies between an equal share and the share of
// its area, and falls to `mouth_weight` below a V from under the nose to the cheekbones.
struct Overlap {
  std::vector<Index> nodes;
  /// They sum to 1.
  Vector weights;
  /// Of the weight of a whole face.
  double share;

  Overlap(const PolarGrid& a, const PolarGrid& b, double mouth_weight) : weights(a.size()) {
    double whole = 0;
    nodes.reserve(a.size());
    for (Index c = 0; c < a.curves(); ++c) {
      const double angle =
          2 * std::numbers::pi * static_cast<double>(c) / static_cast<double>(a.curves());
      const double rise = std::cos(angle) - 0.35 * std::abs(std::sin(angle));
      // A logistic step in the height above the V, with one exponential per curve.
      double odds = std::exp(-(rise * ring_radius(0) + 0.1) / 0.08);
      const double per_ring = std::exp(-rise / kRings / 0.08);
      for (Index ring = 0; ring < kRings; ++ring, odds *= per_ring) {
        const double weight = std::sqrt(ring_radius(ring)) * (1 + mouth_weight * odds) / (1 + odds);
        whole += weight;
        const Index node = c * kRings + ring;
        if (!a.has(node) || !b.has(node)) continue;
        weights[std::ssize(nodes)] = weight;
        nodes.push_back(node);
      }
    }
    weights.conservativeResize(std::ssize(nodes));
    share = weights.sum() / whole;
    if (share < kLeastOverlap) {
      throw Incomparable("have too little of the nose, eyes and forehead in common");
    }
    weights /= weights.sum();
  }
};

struct Match {
  double distance;
  /// Lays b's grid on a's.
  Frame placement;
};

// The weighted Procrustes fit of the nodes, which is near enough for the rest to be linear.
Frame procrustes(const PolarGrid& a, const PolarGrid& b, const Overlap& overlap) {
  Vector3d centre_a = Vector3d::Zero(), centre_b = Vector3d::Zero();
  Matrix3d products = Matrix3d::Zero();
  for (Index i = 0; i < overlap.weights.size(); ++i) {
    const Vector3d p = overlap.weights[i] * a.point(overlap.nodes[i]),
                   q = b.point(overlap.nodes[i]);
    centre_a += p;
    centre_b += overlap.weights[i] * q;
    products += p.lazyProduct(q.transpose());
  }
  products -= centre_a.lazyProduct(centre_b.transpose());
  const Matrix3d turn = best_rotation(products, Handedness::proper);
  return {centre_a - turn * centre_b, turn, 1};
}

// Reweighted least squares for the small Step that best closes the gaps along the normals.
Match match(const PolarGrid& a, const PolarGrid& b, double mouth_weight) {
  const Overlap overlap(a, b, mouth_weight);
  const Frame start = procrustes(a, b, overlap);
  const Index count = overlap.weights.size();
  Eigen::Matrix<double, Eigen::Dynamic, 7> motions(count, 7);
  Vector gaps(count);
  for (Index i = 0; i < count; ++i) {
    const Index node = overlap.nodes[i];
    const Vector3d p = a.point(node), q = start.place(b.point(node));
    const Vector3d sum = a.normal(node) + start.axes * b.normal(node);
    const Vector3d normal = sum * (1 / (sum.norm() + 1e-9));
    gaps[i] = (p - q).dot(normal);
    motions.row(i) = motion((p + q) / 2, normal);
  }

  Vector weights = overlap.weights, weighted(count), left(count);
  Step step;
  for (int round = 0; round < kRounds; ++round) {
    Square<7> normal;
    Step pull;
    for (int j = 0; j < 7; ++j) {
      weighted = weights.cwiseProduct(motions.col(j));
      pull[j] = weighted.dot(gaps);
      for (int k = 0; k <= j; ++k) normal(j, k) = normal(k, j) = weighted.dot(motions.col(k));
    }
    normal.diagonal().array() += 1e-5 * weights.sum();  // A sphere could slide any way.
    step = solve(normal, pull);
    left = gaps;
    for (int j = 0; j < 7; ++j) left -= step[j] * motions.col(j);
    weights = overlap.weights.array() / (square(kTolerance) + left.array().square());
  }
  const double mean_gap = overlap.weights.dot(left.cwiseAbs());
  return {mean_gap / std::sqrt(overlap.share), Frame().moved(step).then(start)};
}

// Either order of a pair gives the same result, to the last bit.
Match ordered_match(PreparedView a, PreparedView b, double mouth_weight) {
  const auto [from_a, from_b] = std::mismatch(a.data(), a.data() + a.size(), b.data());
  if (from_a == a.data() + a.size()) return {0, {}};
  if (*from_a < *from_b) return match({a}, {b}, mouth_weight);
  const Match reverse = match({b}, {a}, mouth_weight);
  return {reverse.distance, reverse.placement.inverse()};
}

Points placed_points(const PolarGrid& grid, const Frame& frame) {
  Points points = Points::Constant(grid.size(), 3, kNaN);
  for (Index node = 0; node < grid.size(); ++node) {
    if (grid.has(node)) points.row(node) = frame.place(grid.point(node));
  }
  return points;
}

}  // namespace

FaceMetric::FaceMetric(FaceOptions options) : options_(options) {
  if (!(options.mouth_weight >= 0 && options.mouth_weight <= 1)) {
    throw std::invalid_argument("mouth_weight must be from 0 to 1");
  }
}

FaceMetric FaceMetric::from_parameters(Parameters parameters) {
  return FaceMetric(options_from<FaceOptions>(std::move(parameters)));
}

std::shared_ptr<const Metric> FaceMetric::clone() const {
  return std::make_shared<FaceMetric>(*this);
}

Points FaceMetric::prepare_one(const Shape& shape) const {
  return polar_grid(shape);
}

bool FaceMetric::accepts_prepared(Index rows, Index dim) const {
  return dim == 3 && rows >= 2 * kRings * kLeastCurves && rows % (2 * kRings) == 0;
}

bool FaceMetric::is_prepared(PreparedView shape) const {
  const PolarGrid grid{shape};
  for (Index node = 0; node < grid.size(); ++node) {
    const double length = grid.normal(node).norm();
    if (!(grid.point(node).norm() < 2 && (length == 0 || std::abs(length - 1) < 1e-6)))
      return false;
  }
  return !shape.isZero(0);
}

std::string FaceMetric::describe_prepared(Index rows, Index /*dim*/) const {
  return std::to_string(rows / (2 * kRings)) + " curves";
}

Shape FaceMetric::restore(PreparedView shape) const {
  const PolarGrid grid{shape};
  const Points nodes = placed_points(grid, {});
  Shape curves(Points::Zero(grid.curves() * (kRings + 1), 3));
  curves.offsets = {0};
  for (Index c = 0; c < grid.curves(); ++c) {
    curves.points.middleRows(curves.offsets.back() + 1, kRings) =
        nodes.middleRows(c * kRings, kRings);
    curves.offsets.push_back(curves.offsets.back() + kRings + 1);
  }
  return curves;
}

double FaceMetric::prepared_distance(PreparedView a, PreparedView b) const {
  return ordered_match(a, b, options_.mouth_weight).distance;
}

double FaceMetric::seconds_per_distance(Index rows, Index /*dim*/) const {
  return 3e-8 * static_cast<double>(rows);
}

Alignment FaceMetric::align(const Shape& a, const Shape& b) const {
  const PreparedShapes pair = prepare({a, b});
  const Match found = ordered_match(pair[0], pair[1], options_.mouth_weight);
  const Frame whole = tip_and_radius(a).then(found.placement).then(tip_and_radius(b).inverse());
  return {.distance = found.distance,
          .rotation = whole.axes,
          .reference = placed_points({pair[0]}, {}),
          .aligned = placed_points({pair[1]}, found.placement),
          .warp = {},
          .scale = whole.scale,
          .translation = whole.origin.transpose()};
}

}  // namespace shapemetric
