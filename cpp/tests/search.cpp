#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <numeric>
#include <stdexcept>

#include "samples.hpp"
#include "search/scan.hpp"
#include "shapemetric/search/index.hpp"

using namespace shapemetric;

namespace {

Matrix euclidean(const Matrix& points) {
  return Matrix::NullaryExpr(points.rows(), points.rows(), [&](Index i, Index j) {
    return (points.row(i) - points.row(j)).norm();
  });
}

Matrix reproduced(const NystromProjection& projection, const Matrix& distances) {
  Matrix coordinates(distances.rows(), projection.weights.cols());
  for (Index i = 0; i < distances.rows(); ++i) {
    coordinates.row(i) = projection.project(distances.row(i));
  }
  return euclidean(coordinates);
}

Matrix on_sphere(Index count, Index dim) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  const Matrix points = Matrix::NullaryExpr(count, dim, [&] { return normal(random); });
  return points.rowwise().normalized();
}

}  // namespace

TEST_CASE("a positive semi-definite kernel gives distances back exactly") {
  const Matrix distances = euclidean(on_sphere(30, 7));
  const auto projection = NystromProjection::fit(distances);
  CHECK(projection.weights.cols() == 7);
  CHECK(projection.offset == 1);
  CHECK(projection.negative_share() < 1e-14);
  CHECK((reproduced(projection, distances) - distances).cwiseAbs().maxCoeff() < 1e-12);
}

TEST_CASE("distances on a larger scale than the unit sphere come back too") {
  const Matrix distances = euclidean(1000 * on_sphere(30, 7));
  const auto projection = NystromProjection::fit(distances);
  CHECK((reproduced(projection, distances) - distances).cwiseAbs().maxCoeff() < 1e-6);
}

TEST_CASE(
    "the scan finds what brute force finds, even among rows that one byte cannot tell apart") {
  for (const Index components : {3, 16, 17, 40}) {
    const Index count = 1500;
    Matrix points = on_sphere(count, components);
    if (components % 2 == 1) points.row(7) *= 1e4;
    const std::vector<float> rows(points.data(), points.data() + points.size());
    const auto row = [&](Index i) { return rows.data() + i * components; };
    const auto read = [&](Range range, std::vector<float>&) { return row(range.begin); };
    search::Race race(12);
    search::Scanner(read, count, components, {}).scan(row(0), nullptr, 0, race);

    const Vector distances = (points.rowwise() - points.row(0)).rowwise().norm();
    std::vector<Index> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(),
              [&](Index a, Index b) { return distances[a] < distances[b]; });
    const search::Hits hits = race.winners(row(0), components, row);
    REQUIRE(hits.size() == 12);
    for (int rank = 0; rank < 12; ++rank) CHECK(hits[rank].index == order[rank]);
  }
}

TEST_CASE("neighbours and a fully re-ranked index agree with the distance matrix") {
  for (const samples::Family& family : samples::families(70)) {
    const Shapes queries(family.shapes.begin(), family.shapes.begin() + 9);
    const Matrix all = family.metric->pairwise(queries, family.shapes);
    const Neighbors exact = nearest_neighbors(*family.metric, family.shapes, queries, 5);
    for (Index q = 0; q < all.rows(); ++q) {
      std::vector<double> sorted(all.row(q).begin(), all.row(q).end());
      std::sort(sorted.begin(), sorted.end());
      for (Index rank = 0; rank < 5; ++rank) {
        CHECK(exact.distances(q, rank) == sorted[rank]);
        CHECK(all(q, exact.indices(q, rank)) == sorted[rank]);
      }
    }
    const ShapeIndex index(*family.metric, family.shapes, {}, {.references = 8});
    const Neighbors found = index.search(queries, 5, {.rerank = 70});
    CHECK(found.indices == exact.indices);
    CHECK(found.distances == exact.distances);
    const Neighbors diffused = index.search(queries, 5, {.diffusion = true});
    CHECK(diffused.indices.col(0) == exact.indices.col(0));
  }
}

TEST_CASE("bad arguments are refused and change nothing") {
  const Shapes shapes = samples::polygons(5, 1);
  const ProcrustesMetric metric;
  ShapeIndex index(metric, shapes);
  using Error = std::invalid_argument;
  CHECK_THROWS_AS(ShapeIndex(metric, Shapes()), Error);
  CHECK_THROWS_AS(ShapeIndex(metric, shapes, {}, {.references = 0}), Error);
  CHECK_THROWS_AS(index.add(samples::polygons(2, 1, 7)), Error);
  CHECK_THROWS_AS(index.add(shapes, std::vector<std::string>{"one"}), Error);
  CHECK_THROWS_AS(index.append({metric.prepare(shapes), {1, 2}, {}, {}}), Error);
  CHECK_THROWS_AS((void)index.search(shapes, 0), Error);
  CHECK_THROWS_AS((void)index.search(shapes, 1, {.rerank = -2}), Error);
  CHECK_THROWS_AS((void)index.shape(5), std::out_of_range);
  CHECK(index.size() == 5);
}

TEST_CASE("a search during add sees whole additions only") {
  const Shapes shapes = samples::polygons(4, 1);
  ShapeIndex index(ProcrustesMetric(), shapes);
  std::atomic<bool> adding = true;
  const auto search = [&] {
    bool whole = true;
    do {
      const Neighbors all = index.search({shapes[0]}, 1000, {.diffusion = true});
      const Index seen = (all.indices.array() >= 0).count();
      whole = whole && seen % 4 == 0 && (all.distances.array() < 1e-9).count() == seen / 4;
    } while (adding);
    return whole;
  };
  const auto add = [&] {
    for (int round = 0; round < 50; ++round) index.add(shapes);
  };
  auto first = std::async(std::launch::async, search),
       second = std::async(std::launch::async, search);
  auto other = std::async(std::launch::async, add);
  add();
  other.get();
  adding = false;
  CHECK(first.get());
  CHECK(second.get());
  CHECK(index.size() == 404);
}
