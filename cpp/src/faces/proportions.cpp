#include "faces/proportions.hpp"

#include <algorithm>

#include "faces/schematic.hpp"

namespace shapemetric::faces {
namespace {

// A rectangle and its mirror image, in the schematic's millimetres.
struct Region {
  int left, right, bottom, top;
  // How far a face lies in front of the schematic there, and how much faces differ in that.
  double typical, spread;
  // What it costs to lack the region. Scans often end above the chin, but seldom above the mouth.
  double if_missing;
};

constexpr std::array<Region, 6> kRegions{{{0, 27, 57, 72, 4, 5, 0},        // forehead
                                          {27, 42, -3, 12, -1, 6, 0},      // cheeks
                                          {0, 6, -21, -15, 4, 3, 0},       // under the nose
                                          {0, 15, -42, -27, 5, 4, 4},      // lips
                                          {24, 39, -39, -18, -1, 3.5, 4},  // jaw
                                          {0, 15, -63, -48, 1, 6, 0}}};    // chin
// No region counts for more than this, since hair or a beard can cover any one.
constexpr double kMostPerRegion = 9;

// The median, or NaN if under a quarter of the region is seen.
double offset_of(const Region& region, const DepthImage& image, const Frame& frame) {
  std::vector<double> gaps;
  std::size_t tried = 0;
  for (int y = region.bottom; y <= region.top; y += 3) {
    for (int x = region.left; x <= region.right; x += 3) {
      const double z = schematic_depth(x, y);
      for (const int side : {-x, x}) {
        const double gap = image.gap(frame, Vector3d(side, y, z));
        if (!std::isnan(gap)) gaps.push_back(gap);
        ++tried;
      }
    }
  }
  return 4 * gaps.size() > tried ? quantile(gaps, 0.5) - region.typical : kNaN;
}

}  // namespace

double disproportion(const DepthImage& image, const Frame& frame) {
  std::array<double, kRegions.size()> offsets{};
  double sum = 0, seen = 0;
  for (std::size_t k = 0; k < kRegions.size(); ++k) {
    offsets[k] = offset_of(kRegions[k], image, frame);
    if (std::isnan(offsets[k])) continue;
    sum += std::clamp(offsets[k], -12.0, 12.0);
    ++seen;
  }
  // A long nose sets all the rest back together, so most of what they share is excused.
  const double shared = 0.6 * sum / std::max(seen, 1.0);
  double total = 0;
  for (std::size_t k = 0; k < kRegions.size(); ++k) {
    const double score = square((offsets[k] - shared) / kRegions[k].spread);
    total += std::isnan(score) ? kRegions[k].if_missing : std::min(score, kMostPerRegion);
  }
  return total;
}

}  // namespace shapemetric::faces
