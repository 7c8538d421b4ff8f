#include "faces/detection.hpp"

#include <algorithm>
#include <numbers>

#include "faces/depth.hpp"
#include "faces/schematic.hpp"

namespace shapemetric::faces {
namespace {

// In pixels. Each stands in turn for the millimetres from a nose's tip to its foot.
constexpr std::array kReaches{2, 3, 4, 6, 8, 11, 16, 23, 32};
constexpr double kNoseReach = 20;
// In radians: the least bend of a peak, and of a distinct nose.
constexpr double kLeastBend = 0.2, kDistinctBend = 0.6;
// The least rough likeness of a distinct face.
constexpr double kDistinctLikeness = 0.65;
constexpr std::size_t kPeaksPerReach = 3, kPeaks = 11, kFinalists = 8;
// Holds the schematic's tip near the peak, or it slides down to the lips.
constexpr double kTipPull = 0.05;

struct Peak {
  double bend;
  Index i, j;
  int reach;
};

void sort_by_bend(std::vector<Peak>& peaks) {
  std::ranges::stable_sort(peaks, std::greater(), &Peak::bend);
}

// The Frame::scale of a face whose nose has this reach.
double scale_at(const DepthImage& image, int reach) {
  return reach * image.pixel / kNoseReach;
}

// Stray fragments far from the face must not widen the view.
std::optional<DepthImage> overview(const Mesh& mesh, const View& view) {
  const Vertices vertices = mesh.seen_in({.axes = view.axes});
  Vector2d low, high;
  for (int axis = 0; axis < 2; ++axis) {
    std::vector<double> values;
    const std::size_t stride = 1 + vertices.size() / (view.any_roll ? 4096 : 100'000);
    for (std::size_t v = 0; v < vertices.size(); v += stride) values.push_back(vertices[v][axis]);
    const auto [least, most] = std::ranges::minmax(values);
    const double from = quantile(values, 0.02), to = quantile(values, 0.98);
    low[axis] = std::max(least, from - (to - from) / 4);
    high[axis] = std::min(most, to + (to - from) / 4);
  }
  const Vector2d sides = high - low;
  const double pixel =
      std::max(std::sqrt(sides.prod()) / view.pixels, view.scale.value_or(0) * kNoseReach / 5);
  if (sides.minCoeff() <= sides.maxCoeff() / 20 || pixel < 1e-100) return {};
  DepthImage image(vertices, mesh.triangles, low, high, pixel);
  if (image.z.isNaN().all()) return {};
  return image;
}

// A point stands out by the least angle through which the surface bends between two opposite
// neighbours. Tilt barely changes that, and ridges, steps and cut edges score little. This is minus
// the angle's cotangent, which rises with it and needs no arc tangent.
double bend(const Image& z, double pixel, Index i, Index j, int reach) {
  const int slant = static_cast<int>(std::lround(reach / std::numbers::sqrt2));
  const auto fall = [&](int di, int dj) {
    const double there =
        z(std::clamp<Index>(i + di, 0, z.rows() - 1), std::clamp<Index>(j + dj, 0, z.cols() - 1));
    return (z(i, j) - there) / (pixel * std::sqrt(di * di + dj * dj));
  };
  double least = kInfinity;
  for (const auto& [di, dj] : {std::pair(reach, 0), {0, reach}, {slant, slant}, {slant, -slant}}) {
    const double a = fall(di, dj), b = fall(-di, -dj);
    if (a + b <= 0) return -kInfinity;
    least = std::min(least, (a * b - 1) / (a + b));
  }
  return least;
}

// A nose has a face round it. A corner of a shoulder or an ear has a drop, or nothing.
bool is_surrounded(const DepthImage& image, const Peak& peak) {
  const Index step = 3 * peak.reach / 2;
  const double most_drop = 3 * peak.reach * image.pixel;
  int near = 0;
  for (const Index i : {peak.i - step, peak.i, peak.i + step}) {
    for (const Index j : {peak.j - step, peak.j, peak.j + step}) {
      if (i < 0 || j < 0 || i >= image.z.rows() || j >= image.z.cols()) continue;
      near += std::abs(image.z(i, j) - image.z(peak.i, peak.j)) < most_drop;
    }
  }
  return near >= 7;
}

std::vector<Peak> peaks_at(const DepthImage& image, const Image& z, int reach, bool distinct) {
  const double least_bend = -1 / std::tan(distinct ? kDistinctBend : kLeastBend);
  const Index stride = 1 + reach / 6, radius = reach / stride;
  Image bends =
      Image::Constant(1 + (z.rows() - 1) / stride, 1 + (z.cols() - 1) / stride, -kInfinity);
  std::vector<Peak> candidates, peaks;
  for (Index i = 0; i < z.rows(); i += stride) {
    for (Index j = 0; j < z.cols(); j += stride) {
      if (std::isnan(image.z(i, j))) continue;
      const double here = bends(i / stride, j / stride) = bend(z, image.pixel, i, j, reach);
      if (here > least_bend) candidates.push_back({here, i, j, reach});
    }
  }
  sort_by_bend(candidates);
  for (const Peak& peak : candidates) {
    if (distinct && !is_surrounded(image, peak)) continue;
    const Index i = peak.i / stride, j = peak.j / stride;
    const auto rows =
        Eigen::seq(std::max<Index>(i - radius, 0), std::min(i + radius, bends.rows() - 1));
    const auto columns =
        Eigen::seq(std::max<Index>(j - radius, 0), std::min(j + radius, bends.cols() - 1));
    if (!(bends(rows, columns) > peak.bend).any()) peaks.push_back(peak);
    if (peaks.size() == kPeaksPerReach) break;
  }
  return peaks;
}

// Upright frames at the points that stand out most, each of the size at which it does.
std::vector<Frame> noses(const DepthImage& image, const std::optional<double>& scale) {
  const Image z = image.filled_median();
  std::vector<Peak> peaks;
  for (const int reach : kReaches) {
    if (scale && scale_at(image, reach) > 2.1 * *scale) break;
    for (const Peak& peak : peaks_at(image, z, reach, scale.has_value())) {
      peaks.push_back(peak);
    }
  }
  sort_by_bend(peaks);
  peaks.resize(std::min(peaks.size(), kPeaks));
  if (!scale) {
    // In a scan of just one side the nose is on the rim, where no bend shows, but it is foremost.
    Index i = 0, j = 0;
    image.z.isNaN().select(-kInfinity, z).maxCoeff(&i, &j);
    for (const int reach : {11, 16, 23}) peaks.push_back({0, i, j, reach});
  }

  std::vector<Frame> frames;
  for (const Peak& peak : peaks) {
    const Vector2d place = image.corner + image.pixel * Vector2d(peak.i, peak.j);
    frames.push_back({.origin = {place.x(), place.y(), z(peak.i, peak.j)},
                      .scale = scale_at(image, peak.reach)});
  }
  return frames;
}

// Robust Gauss-Newton steps of the schematic face towards an image.
class Fitter {
 public:
  Fitter(double spacing, std::vector<double> tolerances)
      : samples_(schematic_face(spacing)), tolerances_(std::move(tolerances)) {
    for (Sample& sample : samples_) {
      sample.normal.normalize();
      motions_.push_back(motion(sample.point, sample.normal));
    }
  }

  [[nodiscard]] Guess fit(const DepthImage& image, Frame frame, const Vector3d& peak) const {
    const Step sizes = step_sizes();
    for (const double tolerance : tolerances_) {
      Square<7> normal = (0.05 * tolerance * sizes.cwiseInverse()).cwiseAbs2().asDiagonal();
      Step pull = Step::Zero();
      for (std::size_t i = 0; i < samples_.size(); ++i) {
        const double gap = normal_gap(image, frame, samples_[i]);
        if (std::isnan(gap)) continue;
        const Step weighted =
            samples_[i].weight / square(1 + square(gap / tolerance)) * motions_[i];
        normal += weighted.lazyProduct(motions_[i].transpose());
        pull += gap * weighted;
      }
      normal.diagonal().segment<2>(3).array() += kTipPull;
      pull.segment<2>(3) += kTipPull * frame.local(peak).head<2>();
      frame = frame.moved(solve(normal, pull).cwiseMax(-sizes).cwiseMin(sizes));
    }
    std::vector<double> gaps;
    for (const Sample& sample : samples_) gaps.push_back(normal_gap(image, frame, sample));
    // A chin can pass for a small nose, and a whole face for a large one that overhangs the scan.
    // So a near tie goes to the frame that explains more, and that is seen more fully.
    const Comparison found = compare(samples_, gaps);
    const double extent = std::pow(frame.scale, 0.1) * std::pow(found.seen, 0.25);
    return {frame, found.relief * extent, found.rough_likeness(), peak};
  }

 private:
  static double normal_gap(const DepthImage& image, const Frame& frame, const Sample& sample) {
    const double facing = frame.axes.row(2).dot(sample.normal);
    return facing > 0.15 ? image.gap(frame, sample.point) * std::max(facing, 0.3) : kNaN;
  }

  Samples samples_;
  std::vector<Step> motions_;
  std::vector<double> tolerances_;
};

void keep_best(std::vector<Guess>& guesses, double Guess::* rank) {
  std::erase_if(guesses, [](const Guess& guess) { return !(guess.score > 0); });
  std::ranges::stable_sort(guesses, std::greater(), rank);
  guesses.resize(std::min(guesses.size(), kFinalists));
}

}  // namespace

std::vector<Guess> detect(const Mesh& mesh, const View& view, const std::optional<Vector3d>& tip) {
  static const Fitter coarse(10, {20, 15, 10, 8, 6}), fine(7, {8, 6, 5, 5, 4, 4});
  const std::optional<DepthImage> image = overview(mesh, view);
  if (!image) return {};
  const Frame camera{.axes = view.axes};
  std::vector<Frame> starts;
  if (tip) {
    for (const int reach : kReaches) {
      starts.push_back({.origin = camera.local(*tip), .scale = scale_at(*image, reach)});
    }
  } else {
    starts = noses(*image, view.scale);
  }

  const auto in_reach = [&](const Frame& frame) {
    return frame.axes(2, 2) > 0.4 && (view.any_roll || frame.axes(1, 1) > 0.4);
  };
  const auto rank = view.any_roll ? &Guess::likeness : &Guess::score;
  std::vector<Guess> guesses;
  for (Frame start : starts) {
    for (int roll = -1; roll < (view.any_roll ? 8 : 2); ++roll) {
      start.axes = rotation({0, 0, roll * (view.any_roll ? 2 * std::numbers::pi / 9 : 0.5)});
      const Guess guess = coarse.fit(*image, start, start.origin);
      if (in_reach(guess.frame)) guesses.push_back(guess);
    }
  }
  keep_best(guesses, rank);
  for (Guess& guess : guesses) {
    guess = fine.fit(*image, guess.frame, guess.peak);
    if (!in_reach(guess.frame) || (view.scale && guess.likeness < kDistinctLikeness)) {
      guess.score = 0;
    }
    guess.frame = camera.then(guess.frame);
  }
  keep_best(guesses, rank);
  return guesses;
}

}  // namespace shapemetric::faces
