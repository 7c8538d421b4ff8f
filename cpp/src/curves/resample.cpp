#include "resample.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <stdexcept>

#include "shapemetric/core/rotation.hpp"
#include "srvf.hpp"

namespace shapemetric::curves {
namespace {

using Row = Eigen::RowVectorXd;

// A polyline without repeated points, centred on its length-weighted centroid, of radius 1.
class Polyline {
 public:
  Polyline(const Points& points, bool closed) : vertices_(points.rows() + 1, points.cols()) {
    // Scale first, so that no square overflows or underflows; a power of two loses no digits.
    int exponent = 0;
    std::frexp(points.cwiseAbs().maxCoeff(), &exponent);
    const double scale = std::ldexp(1.0, std::min(-exponent, 1000));
    const Index count = points.rows() + (closed ? 1 : 0);
    Row moment = Row::Zero(points.cols());
    vertices_.row(0).setZero();
    arc_.reserve(count);
    arc_.push_back(0);
    for (Index i = 1; i < count; ++i) {
      const Index next = std::ssize(arc_);
      vertices_.row(next) = scale * points.row(i % points.rows()) - scale * points.row(0);
      const double step = (vertices_.row(next) - vertices_.row(next - 1)).norm();
      if (arc_.back() + step == arc_.back()) continue;
      moment += step / 2 * (vertices_.row(next) + vertices_.row(next - 1));
      arc_.push_back(arc_.back() + step);
    }
    // Any shorter, and the points differ by rounding alone.
    if (length() < 1e-15)
      throw std::invalid_argument("the curve has no length: its points coincide");

    vertices_.conservativeResize(std::ssize(arc_), Eigen::NoChange);
    vertices_.rowwise() -= moment / length();
    const double radius = std::sqrt(vertices_.rowwise().squaredNorm().maxCoeff());
    vertices_ /= radius;
    frame_ = {points.row(0) + moment / length() / scale, radius / scale};
    for (double& arc : arc_) arc /= radius;
  }

  [[nodiscard]] const Points& vertices() const { return vertices_; }
  // Where the origin and a unit length lie among the points given.
  [[nodiscard]] const Placement& frame() const { return frame_; }
  [[nodiscard]] double length() const { return arc_.back(); }
  [[nodiscard]] double arc(Index vertex) const { return arc_[vertex]; }

  // The point at an arc length from 0 to length().
  void at(double arc, Eigen::Ref<Row> point) const {
    const Index i = std::upper_bound(arc_.begin() + 1, arc_.end() - 1, arc) - arc_.begin() - 1;
    const double span = arc_[i + 1] - arc_[i], share = span > 0 ? (arc - arc_[i]) / span : 0;
    point = vertices_.row(i) + share * (vertices_.row(i + 1) - vertices_.row(i));
  }

 private:
  Points vertices_;
  std::vector<double> arc_;
  Placement frame_;
};

// A way round a closed curve: a first vertex and a direction, 1 or -1.
struct Start {
  Index vertex;
  int direction;
};

// The point a share of the way round.
void walk(const Polyline& line, Start start, double share, Eigen::Ref<Row> point) {
  const double turns = line.arc(start.vertex) / line.length() + start.direction * share;
  line.at((turns - std::floor(turns)) * line.length(), point);
}

// Keeps the starts whose key is within the tolerance of the largest, whatever their order.
template <class Key>
void keep_largest(std::vector<Start>& starts, double tolerance, const Key& key) {
  if (starts.size() == 1) return;
  std::vector<double> keys(starts.size());
  std::transform(starts.begin(), starts.end(), keys.begin(), key);
  const double least = *std::max_element(keys.begin(), keys.end()) - tolerance;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    if (keys[i] >= least) starts[kept++] = starts[i];
  }
  starts.resize(kept);
}

// The vertex farthest from the centroid. Near-ties are broken by what the curve looks like from
// each, so that starts which stay tied give the same resampled shape.
Start canonical_start(const Polyline& line, bool rotation) {
  const Points& vertices = line.vertices();
  const Index dim = vertices.cols();
  const Vector radii = vertices.rowwise().norm();
  std::vector<Start> starts;
  for (Index i = 0; i + 1 < vertices.rows(); ++i) {
    if (radii[i] > 1 - 1e-6) starts.insert(starts.end(), {{i, 1}, {i, -1}});
  }

  // Multiples of the golden ratio fall in step with no symmetry.
  const auto probe = [](Index k) {
    return std::fmod(0.6180339887498949 * static_cast<double>(k), 1);
  };
  // A finely drawn circle ties everywhere: fewer probes keep that linear and quick.
  const Index probes = std::clamp<Index>(200'000 / std::ssize(starts), 2, 128);
  Row point(dim);
  Points frame(dim, dim);
  // The loose pass decides alike for float32 copies; the tight one among dense neighbours.
  for (const double tolerance : {1e-6, 1e-10}) {
    keep_largest(starts, tolerance, [&](Start start) { return radii[start.vertex]; });
    for (Index k = 1; k <= probes; ++k) {
      keep_largest(starts, tolerance, [&](Start start) {
        walk(line, start, probe(k), point);
        return point.norm() + std::sqrt(0.5) * (point - vertices.row(start.vertex)).norm();
      });
    }
    // What is still tied is congruent. Handedness parts mirror images, and comes second so that a
    // mirrored copy starts at the same place.
    for (Index k = 0; k < std::min<Index>(probes, 16); ++k) {
      keep_largest(starts, tolerance, [&](Start start) {
        for (Index row = 0; row < dim; ++row)
          walk(line, start, probe(k * dim + row), frame.row(row));
        return determinant(frame);
      });
    }
    for (Index k = 0; !rotation && k < 2 * dim; ++k) {
      keep_largest(starts, tolerance, [&](Start start) {
        walk(line, start, probe(k / dim), point);
        return point[k % dim];
      });
    }
  }
  return starts.front();
}

// How far to slide n samples, in segments, so that their polygon is long. Its length repeats with
// each segment slid, and this is the peak of that wave's first harmonic: unlike the peak itself, it
// moves smoothly with the curve, and is the same from whichever vertex the sliding starts.
double steady_slide(const Polyline& line, Start start, int n) {
  constexpr int kSlides = 16;
  constexpr double kTurn = 2 * std::numbers::pi;
  // Where symmetry cancels the harmonic, this outweighs rounding and leaves the samples in place.
  std::complex<double> harmonic = 1e-4 * line.length();
  Points samples(n + 1, line.vertices().cols());
  for (int k = 0; k < kSlides; ++k) {
    const double slide = static_cast<double>(k) / kSlides;
    for (int i = 0; i <= n; ++i) walk(line, start, (i + slide) / n, samples.row(i));
    const double length = (samples.bottomRows(n) - samples.topRows(n)).rowwise().norm().sum();
    harmonic += std::polar(length, kTurn * slide);
  }
  // Mirror symmetry gives 0 or 1/2, so the range must end at neither.
  const double slide = std::arg(harmonic) / kTurn;
  return slide < -0.25 ? slide + 1 : slide;
}

Points sample(const Polyline& line, const ElasticOptions& options) {
  const int n = options.resolution;
  Points samples(n + 1, line.vertices().cols());
  if (options.closed) {
    const Start start = canonical_start(line, options.rotation);
    const double slide = options.sampling == Sampling::steady ? steady_slide(line, start, n) : 0;
    for (int i = 0; i < n; ++i) walk(line, start, (i + slide) / n, samples.row(i));
    samples.row(n) = samples.row(0);
  } else {
    for (int i = 0; i <= n; ++i) line.at(line.length() * i / n, samples.row(i));
  }
  if ((samples.rowwise() - samples.row(0)).norm() < 1e-9) {
    throw std::invalid_argument("the curve repeats itself, and has no length at this resolution");
  }
  if (options.closed && samples.cols() == 2 && signed_area(to_srvf(samples)) < 0) {
    samples.colwise().reverseInPlace();
  }
  return samples;
}

}  // namespace

Points resample(const Points& points, const ElasticOptions& options) {
  return sample(Polyline(points, options.closed), options);
}

Placement resampled_placement(const Points& points, const ElasticOptions& options) {
  const Polyline line(points, options.closed);
  return placement_within(line.frame(), sample(line, options));
}

}  // namespace shapemetric::curves
