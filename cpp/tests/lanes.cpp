#include <doctest/doctest.h>

#include <algorithm>

#include "curves/kernel/steps.hpp"
#include "lanes/elastic_estimator.hpp"
#include "samples.hpp"
#include "search/sieve.hpp"
#include "shapemetric/search/embedding.hpp"

using namespace shapemetric;

namespace {

using Level = DistanceEstimator::Level;

// The coarse, medium, fine and narrow estimates, end to end.
std::vector<float> all_estimates(const DistanceEstimator& estimator,
                                 const DistanceEstimator::Probe& probe,
                                 const PreparedShapes& shapes) {
  const search::SketchedShapes others(estimator, shapes);
  const std::size_t n = shapes.size();
  std::vector<float> out(4 * n);
  estimator.estimate(probe, Level::coarse, others.sketches(), std::span(out).subspan(0, n));
  estimator.estimate(probe, Level::medium, others.sketches(), std::span(out).subspan(n, n));
  estimator.estimate_finely(probe, others.views(), std::span(out).subspan(2 * n, n));
  estimator.estimate_finely({probe.shape, probe.is_part, true}, others.views(),
                            std::span(out).subspan(3 * n));
  return out;
}

std::vector<ElasticOptions> every_kind_of_curve() {
  return {{},
          {.resolution = 37, .reflection = true},
          {.resolution = 150, .rotation = false},
          {.closed = false},
          {.closed = false, .resolution = 32, .reflection = true, .reversal = true}};
}

// The best score of a path from corner to corner within a band, over the whole table in float64.
double best_path(const Points& a, const Points& b, int band, int steps) {
  const auto n = static_cast<int>(a.rows());
  Matrix table = Matrix::Constant(n + 1, n + 1, -1e9);
  table(0, 0) = 0;
  for (int i = 1; i <= n; ++i) {
    for (int j = std::max(1, i - band); j <= std::min(n, i + band); ++j) {
      for (const curves::Step& step : std::span(curves::kSteps, steps)) {
        if (step.a > i || step.b > j) continue;
        double score = table(i - step.a, j - step.b);
        for (const curves::Crossing& at : std::span(step.crossings, step.count)) {
          score += at.weight * a.row(i - step.a + at.i).dot(b.row(j - step.b + at.j));
        }
        table(i, j) = std::max(table(i, j), score);
      }
    }
  }
  return table(n, n);
}

}  // namespace

TEST_CASE("every instruction set gives the scalar kernel's estimates, in any company") {
  for (const ElasticOptions& options : every_kind_of_curve()) {
    for (const int dim : {2, 3}) {
      const ElasticMetric metric(options);
      const Shapes shapes = samples::polygons(35, 7, 9, dim);
      const PreparedShapes prepared = metric.prepare(shapes);
      const Points part =
          options.closed ? metric.prepare_part(shapes[1].points.topRows(6)) : Points();
      std::vector<DistanceEstimator::Probe> probes{{prepared[0]}};
      if (options.closed && options.reflection) probes.push_back({view(part), true});
      for (const DistanceEstimator::Probe& probe : probes) {
        const auto expected = all_estimates(
            lanes::ElasticEstimator(options, dim, lanes::Kernel::scalar), probe, prepared);
        for (const InstructionSet set : available_instruction_sets()) {
          const lanes::ElasticEstimator estimator(options, dim, kernel_for<lanes::Kernel>(set));
          if (set != InstructionSet::scalar)
            CHECK(all_estimates(estimator, probe, prepared) == expected);
          CHECK(all_estimates(estimator, probe, prepared.slice({20, 21})) ==
                std::vector{expected[20], expected[55], expected[90], expected[125]});
        }
      }
    }
  }
}

TEST_CASE("the lanes' programme finds the best path of the whole table") {
  const ElasticMetric metric({.closed = false, .resolution = 40});
  const PreparedShapes prepared = metric.prepare(samples::polygons(6, 3, 12));
  const Points a = prepared[0];
  const Eigen::Matrix<float, Eigen::Dynamic, 2, Eigen::RowMajor> curve = a.cast<float>();
  for (const lanes::Pass pass : {lanes::Pass::short_steps, lanes::Pass::all_steps}) {
    for (Index i = 1; i < prepared.size(); ++i) {
      const lanes::Job<float> job{{.rounds = {{1, 7, pass}}},
                                  lanes::Ends::pinned,
                                  false,
                                  curve.data(),
                                  40,
                                  curve.data(),
                                  1};
      const double* other = prepared[i].data();
      float cost = 2;
      kernel_for<lanes::Kernel>().match_curves({&job, 1, &other, 1, 40, 2}, &cost);
      const int steps = pass == lanes::Pass::all_steps ? curves::kAllSteps : curves::kShortSteps;
      CHECK(std::abs(1 - cost - best_path(a, prepared[i], 7, steps)) < 1e-5);
    }
  }
}

TEST_CASE("estimates are near the exact distance, and admit the same poses") {
  for (const ElasticOptions& options : every_kind_of_curve()) {
    for (const int dim : {2, 3}) {
      const ElasticMetric metric(options);
      Shapes shapes = samples::polygons(40, 11, 7, dim);
      for (int i = 1; i < 40; ++i) {
        Points& points = shapes[i].points;
        if (options.rotation) {
          const Eigen::Matrix2d turn{{std::cos(i), std::sin(i)}, {-std::sin(i), std::cos(i)}};
          points.rightCols(2) = (points.rightCols(2) * turn).eval();
        }
        if (options.reflection && i % 2 == 0) points.col(0) *= -1;
        if ((options.closed || options.reversal) && i % 3 == 0) points.colwise().reverseInPlace();
      }
      const PreparedShapes prepared = metric.prepare(shapes), others = prepared.slice({1, 40});
      const auto estimates =
          all_estimates(*metric.estimator(prepared.rows, dim), {prepared[0]}, others);
      const Eigen::ArrayXd exact = metric.pairwise(prepared.slice({0, 1}), others).row(0);
      const auto error = [&](int level) {
        return (Eigen::ArrayXf::Map(&estimates[39 * level], 39).cast<double>() / exact - 1)
            .abs()
            .mean();
      };
      CAPTURE(options.resolution);
      CAPTURE(dim);
      CHECK(error(0) < 0.25);
      CHECK(error(1) < 0.2);
      CHECK(error(2) < 0.08);
      CHECK(error(3) < 0.2);
    }
  }
}

TEST_CASE("any stretch of a ranking of codes is that of a full sort") {
  constexpr Index kRows = 700, kWidth = search::CodeGrid::kComponents;
  const NystromEmbedding embedding(ElasticMetric({}), samples::polygons(12, 3),
                                   {.estimated = true});
  const search::CodeGrid grid(embedding.projection());
  const Eigen::VectorXf query = Eigen::VectorXf::Zero(embedding.components());
  std::array<std::int8_t, kWidth> own{};
  grid.encode(query.data(), own.data());

  // Row r lies a whole number of steps from the query along the last axis, which is unused.
  const auto steps = [](Index row) { return row * 37 % 101; };
  search::Sieve first{{}, {*embedding.estimator(), 0}}, second = first;
  std::vector<std::uint8_t> allowed(kRows);
  search::Hits expected;
  for (Index row = 0; row < kRows; ++row) {
    auto& codes = row < 150 ? first.codes : second.codes;
    codes.insert(codes.end(), own.begin(), own.end());
    codes.back() = static_cast<std::int8_t>(steps(row));
    allowed[row] = row % 5 == 0 ? 0 : 1;
    if (allowed[row] == 1) expected.push_back({grid.step() * static_cast<double>(steps(row)), row});
  }
  std::sort(expected.begin(), expected.end());

  const search::CodeRanking ranking(grid, query.data(), {&first, &second}, allowed);
  CHECK(ranking.count_within(1e9) == 560);
  CHECK(ranking.count_within(20.5 * grid.step()) ==
        std::ranges::count_if(expected, [&](search::Hit hit) { return steps(hit.index) <= 20; }));
  for (const Range places : {Range{0, 3}, Range{3, 250}, Range{250, 560}}) {
    const search::Hits hits = ranking.at(places);
    for (Index i = 0; i < places.size(); ++i) {
      CHECK(hits[i].index == expected[places.begin + i].index);
      CHECK(hits[i].distance ==
            doctest::Approx(expected[places.begin + i].distance).epsilon(0.002));
    }
  }
}

TEST_CASE("any bytes are a sketch") {
  const ElasticMetric metric({});
  const PreparedShapes prepared = metric.prepare(samples::polygons(1, 1));
  const auto estimator = metric.estimator(100, 2);
  for (const int byte : {-128, 0, 127}) {
    const std::vector<std::int8_t> bytes(estimator->sketch_bytes(), static_cast<std::int8_t>(byte));
    const DistanceEstimator::Sketch sketch = bytes.data();
    float estimate = -1;
    estimator->estimate({prepared[0]}, Level::medium, {&sketch, 1}, {&estimate, 1});
    CHECK((estimate >= 0 && estimate < 4));
  }
}
