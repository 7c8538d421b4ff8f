#include "faces/schematic.hpp"

#include <algorithm>

namespace shapemetric::faces {
namespace {

constexpr double kFarOff = 30;     // What lies this far from the schematic is not part of the face.
constexpr double kUpperFace = 18;  // The y above which the nose is only a ridge.

Parts parts(double x, double y) {
  const auto bump = [&](double x0, double y0, double width, double height) {
    return std::exp(-square((std::abs(x) - x0) / width) - square((y - y0) / height));
  };
  const double across = -square(x) / 190 - square(square(x / 30)), up = -square(y - 10) / 700;
  // The nose rises along its ridge for 45 mm, and falls to the lip within 15.
  const double nose = bump(0, 0, 10 + 5 * std::exp(-square(y / 18)), y > 0 ? 28 : 11);
  return {across, up, 21 * nose, -10 * bump(24, 33, 16, 15), 3 * bump(25, 54, 30, 12)};
}

Sample sample_at(double x, double y) {
  const auto depth = schematic_depth;
  return {{x, y, depth(x, y)},
          {depth(x - 0.5, y) - depth(x + 0.5, y), depth(x, y - 0.5) - depth(x, y + 0.5), 1},
          parts(x, y),
          1 + 2 * std::exp(-square(x / 20) - square((y - 10) / 30))};
}

// 2 <a, b> / (<a, a> + <b, b>) for the reliefs a and b, from the weighted products of a quadric's
// six terms, the schematic's depth and the surface's. Faces differ in depth, so a is first
// stretched towards b, by a factor from `least` to `most`.
double agreement(Square<8> products, double least, double most) {
  for (int k = 0; k < 6; ++k) {  // Eliminating the quadric leaves the reliefs' products.
    const Column<8> column = products.col(k);
    products -= (column / (column[k] + 1e-9)).lazyProduct(column.transpose());
  }
  const double aa = std::abs(products(6, 6)), ab = products(6, 7), bb = std::abs(products(7, 7));
  const double stretch = std::clamp(std::sqrt(bb / (aa + 1e-12)), least, most);
  return 2 * stretch * ab / (square(stretch) * aa + bb + 1e-12);
}

}  // namespace

double schematic_depth(double x, double y) {
  return parts(x, y).sum() - 21;
}

Samples schematic_face(double spacing) {
  Samples samples;
  for (double y = -21; y < 76; y += spacing) {
    for (double x = spacing / 2; x < 52; x += spacing) {
      if (std::hypot(x / 54, (y - 32) / 48) < 1 || std::hypot(x, y) < 25) {
        samples.push_back(sample_at(x, y));
      }
    }
  }
  for (Index i = std::ssize(samples) - 1; i >= 0; --i) {
    samples.push_back(sample_at(-samples[i].point.x(), samples[i].point.y()));
  }
  double total = 0;
  for (const Sample& sample : samples) total += sample.weight;
  for (Sample& sample : samples) sample.weight /= total;
  return samples;
}

Comparison compare(const Samples& samples, const std::vector<double>& gaps, double top) {
  Comparison result;
  Square<8> lower = Square<8>::Zero(), upper = Square<8>::Zero();
  int paired = 0;
  double total = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (samples[i].point.y() > top) continue;
    total += samples[i].weight;
    const double gap = gaps[i], mirrored = gaps[gaps.size() - 1 - i];
    if (std::abs(gap) < kFarOff || std::abs(mirrored) < kFarOff)
      result.covered += samples[i].weight;
    if (std::isnan(gap)) continue;
    result.seen += samples[i].weight;
    if (!std::isnan(mirrored)) {
      result.asymmetry += std::min(std::abs(gap - mirrored) / 2, 5.0);
      result.widest_pair = std::max(result.widest_pair, samples[i].point.x());
      ++paired;
    }
    const Vector3d p = samples[i].point / 50;
    const double x = p.x(), y = p.y();
    const Column<8> terms{1, x, y, x * x, x * y, y * y, p.z(), p.z() + gap / 50};
    const double weight = samples[i].weight / (1 + square(square(gap / kFarOff)));
    (samples[i].point.y() > kUpperFace ? upper : lower) +=
        (weight * terms).lazyProduct(terms.transpose());
  }
  result.seen /= total;
  result.covered /= total;
  result.asymmetry /= std::max(paired, 1);
  const Square<8> whole = lower + upper;
  result.relief = agreement(whole, 0.8, 1.5) * std::min(2.5 * whole(0, 0) / total, 1.0);
  result.upper_relief = agreement(upper, 0.5, 2);
  return result;
}

}  // namespace shapemetric::faces
