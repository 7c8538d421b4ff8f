// The space of closed curves, and the geodesics, means and tangent vectors built on it.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <stdexcept>

#include "curves/closure.hpp"
#include "shapemetric/curves/elastic_metric.hpp"

using namespace shapemetric;
using namespace shapemetric::curves;

namespace {

Points noise(Index rows, Index dim, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  return Points::NullaryExpr(rows, dim, [&] { return normal(random); });
}

double gap(const Points& q) {
  return (q.transpose() * q.rowwise().norm()).norm();
}

Shape flower(double depth, int lobes) {
  Points points(120, 2);
  for (Index i = 0; i < points.rows(); ++i) {
    const double t = 2 * std::numbers::pi * static_cast<double>(i) / 120;
    const double radius = 1 + depth * std::cos(lobes * t) + 0.1 * std::sin(2 * t + 1);
    points.row(i) << radius * std::cos(t), radius * std::sin(t);
  }
  return points;
}

}  // namespace

TEST_CASE("projection closes a curve, and leaves a closed one alone") {
  for (const int dim : {2, 3, 6}) {
    const Points q = project_to_closed(noise(30, dim, 1).array() + 1);
    CHECK(gap(q) < 1e-12);
    CHECK(q.norm() == doctest::Approx(1));
    CHECK((project_to_closed(q) - q).norm() < 1e-12);
  }
  CHECK_THROWS_AS(project_to_closed(Points::Zero(5, 2).rowwise() + Eigen::RowVector2d(1, 0)),
                  std::invalid_argument);
}

TEST_CASE("a tangent direction opens a closed curve to second order only") {
  const Points q = project_to_closed(noise(30, 3, 1)), any = noise(30, 3, 2);
  const Points tangent = project_to_tangent(q, any);
  CHECK(gap(q + 1e-7 * any) > 1e-8);
  CHECK(gap(q + 1e-7 * tangent) < 1e-11);
  CHECK(std::abs(tangent.cwiseProduct(q).sum()) < 1e-12);
  CHECK(std::abs(tangent.cwiseProduct(any - tangent).sum()) < 1e-10);
}

TEST_CASE("no closed equilateral polygon nearby is nearer than the nearest") {
  const Points q = noise(30, 2, 3).array() + 0.3, best = nearest_equilateral(q, true);
  CHECK(gap(best) < 1e-12);
  CHECK(best.rowwise().norm().maxCoeff() - best.rowwise().norm().minCoeff() < 1e-9);
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Points other = nearest_equilateral(best + 1e-3 * noise(30, 2, seed), true);
    CHECK(other.cwiseProduct(q).sum() < best.cwiseProduct(q).sum());
  }
}

TEST_CASE("paths, means and tangent vectors agree with the distance") {
  for (const bool closed : {true, false}) {
    const ElasticMetric metric({.closed = closed, .resolution = 60});
    Shapes shapes{flower(0.1, 3), flower(0.3, 4), flower(0.4, 3)};
    const double distance = metric.distance(shapes[0], shapes[1]);
    const Shape middle = metric.geodesic(shapes[0], shapes[1], 3)[1];
    CHECK(std::abs(metric.distance(middle, shapes[0]) / distance - 0.5) < 0.1);
    const StraightenedPath path = metric.straighten_path(shapes[0], shapes[1]);
    CHECK(path.converged);
    CHECK(path.length > distance - 1e-12);
    CHECK(path.length < 1.02 * distance);

    const MeanShape mean = metric.mean(shapes);
    const Shapes centre{Shape(mean.points)};
    CHECK(mean.variance == doctest::Approx(metric.pairwise(centre, shapes).squaredNorm() / 2));
    const Shapes back = metric.from_tangent(centre[0], metric.to_tangent(centre[0], shapes));
    CHECK(metric.pairwise(back, shapes).diagonal().maxCoeff() < 0.03);
    std::reverse(shapes.begin(), shapes.end());
    CHECK(metric.mean(shapes).points == mean.points);
  }
}
