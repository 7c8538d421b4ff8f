#include "core/outline_area.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "shapemetric/core/geometry.hpp"

namespace shapemetric {
namespace {

// An area below this share of the squared perimeter is rounding.
constexpr double kLeastAreaShare = 1e-12;
// The area of a lobe that runs the other way round is summed over this many level lines.
constexpr int kLobeLines = 128;

// The area that a polygon encloses against its main direction, as one half of a figure of eight
// does. It is exactly 0 for a polygon that does not cross itself.
double reversed_area(const Points& polygon, bool anticlockwise) {
  struct Crossing {
    int line;
    double x;
    int winding;
    bool operator<(const Crossing& other) const {
      return line != other.line ? line < other.line : x < other.x;
    }
  };
  const double bottom = polygon.col(1).minCoeff();
  const double spacing = (polygon.col(1).maxCoeff() - bottom) / kLobeLines;
  if (spacing < kLeastAreaShare) return 0;
  // Line k lies at height k.
  const Eigen::ArrayXd heights = (polygon.col(1).array() - bottom) / spacing - 0.5;
  std::vector<Crossing> crossings;
  for (Index to = 0, from = polygon.rows() - 1; to < polygon.rows(); from = to++) {
    const double a = heights(from), b = heights(to);
    for (auto line = static_cast<int>(std::ceil(std::min(a, b))); line < std::max(a, b); ++line) {
      const double x = std::lerp(polygon(from, 0), polygon(to, 0), (line - a) / (b - a));
      crossings.push_back({line, x, (b < a) == anticlockwise ? 1 : -1});
    }
  }
  std::sort(crossings.begin(), crossings.end());
  double width = 0;
  int winding = 0;
  for (std::size_t i = 0; i + 1 < crossings.size(); ++i) {
    winding += crossings[i].winding;
    if (winding < 0) width -= winding * (crossings[i + 1].x - crossings[i].x);
  }
  return width * spacing;
}

}  // namespace

// Lobes add up whichever way they run, so the signed area is given back twice what they took.
double root_of_area(const Eigen::Ref<const Points>& outline) {
  constexpr double kNone = std::numeric_limits<double>::quiet_NaN();
  const double perimeter = curve_length(outline, true);
  if (!(perimeter > 0 && std::isfinite(perimeter) && outline.allFinite())) return kNone;
  const Points polygon = (outline.rowwise() - outline.row(0)) / perimeter;
  const double signed_area = polygon_moments(polygon).signed_area;
  const double area = std::abs(signed_area) + 2 * reversed_area(polygon, signed_area > 0);
  return area > kLeastAreaShare ? perimeter * std::sqrt(area) : kNone;
}

}  // namespace shapemetric
