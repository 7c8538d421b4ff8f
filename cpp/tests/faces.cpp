#include <doctest/doctest.h>

#include <cmath>
#include <limits>

#include "../examples/schematic_scan.hpp"
#include "shapemetric/faces/face_metric.hpp"

namespace shapemetric {
namespace {

TEST_CASE("faces: half of a scan is cut into partial curves that match the whole") {
  const Scan scan = schematic_scan(24);
  const Shape whole = facial_curves(scan.vertices, scan.triangles);
  CHECK(whole.offsets.size() == 41);
  CHECK(whole.points.row(0).head<2>().norm() < 4);

  Points cloud = scan.vertices;
  for (auto point : cloud.rowwise()) {
    if (point[0] > 25) point[2] = std::numeric_limits<double>::quiet_NaN();
  }
  const Shape part = facial_curves(cloud, {}, {.partial_curves = true});
  CHECK(part.points.hasNaN());
  const Alignment match = FaceMetric().align(whole, part);
  CHECK(match.distance < 0.002);
  CHECK(std::abs(match.scale - 1) < 0.02);
}

TEST_CASE("faces: bad scans and options are refused") {
  Scan scan = schematic_scan(24);
  const auto cut = [&](const FacialCurveOptions& options) {
    return facial_curves(scan.vertices, scan.triangles, options);
  };
  CHECK_THROWS_WITH(cut({.n_curves = 0}), doctest::Contains("n_curves"));
  CHECK_THROWS_WITH(cut({.pose = Eigen::Matrix3d::Zero()}), doctest::Contains("rotation"));
  CHECK_THROWS_WITH(facial_curves(Points::Ones(200, 2)), doctest::Contains("(n, 3)"));
  scan.triangles(7, 1) = scan.vertices.rows();
  CHECK_THROWS_WITH(cut({}), doctest::Contains("triangle 7"));
}

}  // namespace
}  // namespace shapemetric
