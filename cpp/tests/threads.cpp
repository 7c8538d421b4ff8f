// Const methods, called on one object from many threads at once.
#include <doctest/doctest.h>

#include <cmath>
#include <functional>
#include <future>
#include <vector>

#include "shapemetric/shapemetric.hpp"

namespace shapemetric {
namespace {

// Every number that some calls returned.
struct Trace {
  std::vector<double> numbers;

  Trace& operator<<(double value) {
    numbers.push_back(value);
    return *this;
  }
  Trace& operator<<(const Matrix& values) {
    numbers.insert(numbers.end(), values.data(), values.data() + values.size());
    return *this;
  }
  Trace& operator<<(const Shapes& shapes) {
    for (const Shape& shape : shapes) *this << shape.points;
    return *this;
  }
  Trace& operator<<(const Neighbors& hits) {
    return *this << hits.distances << Matrix(hits.indices.cast<double>());
  }
};

// Each thread has its own input, so shared scratch space would show. The threads go first, so that
// they also race for whatever is built on first use.
void check_concurrent(const std::function<Trace(int thread)>& work) {
  constexpr int kThreads = 6;
  std::promise<void> start;
  const std::shared_future<void> started = start.get_future();
  std::vector<std::future<Trace>> results;
  results.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    results.push_back(std::async(std::launch::async, [&work, started, thread] {
      started.wait();
      return work(thread);
    }));
  }
  start.set_value();
  for (const auto& result : results) result.wait();
  for (int thread = 0; thread < kThreads; ++thread) {
    const bool same_as_alone = results[thread].get().numbers == work(thread).numbers;
    CHECK(same_as_alone);
  }
}

Points blob(int seed, Index dim) {
  Points points(12, dim);
  for (int i = 0; i < 12; ++i) {
    for (int axis = 0; axis < dim; ++axis) {
      points(i, axis) =
          std::cos(0.5 * i + 1.5 * axis) + 0.1 * std::sin(seed * (i + 3.0 * axis + 1));
    }
  }
  return points;
}

using MakeShape = std::function<Shape(int seed)>;

Shapes sample(const MakeShape& make, int first, int count) {
  Shapes shapes;
  for (int seed = first; seed < first + count; ++seed) shapes.push_back(make(seed));
  return shapes;
}

void check_metric_and_index(const Metric& metric, const MakeShape& make) {
  const ShapeIndex index(metric, sample(make, 100, 20), {}, {.references = 5});
  check_concurrent([&](int thread) {
    const Shapes x = sample(make, 4 * thread, 4);
    const Execution execution{.threads = 1 + thread % 2};
    const Matrix tangent = metric.to_tangent(x[0], x, execution);
    Trace trace;
    trace << index.search(x, 3, {.rerank = 5, .diffusion = true}, execution)
          << index.search(x, 3, {.rerank = 5}, execution) << index.shape(thread).points
          << index.embedding().transform(x, execution) << metric.distance(x[0], x[1])
          << metric.pairwise(x, execution) << metric.geodesic(x[0], x[1], 3)
          << metric.mean(x, execution).points << tangent
          << metric.from_tangent(x[0], tangent, execution)
          << nearest_neighbors(metric, x, x, 2, execution);
    return trace;
  });
}

template <class AnyMetric>
void check_all(const AnyMetric& metric, Index dim) {
  check_metric_and_index(metric, [dim](int seed) { return blob(seed, dim); });
  check_concurrent([&](int thread) {
    return Trace() << metric.align(blob(thread, dim), blob(thread + 9, dim)).aligned;
  });
}

TEST_CASE("threads: elastic metrics and their indexes") {
  check_all(ElasticMetric({.closed = true, .resolution = 16, .reflection = true}), 2);
  check_all(ElasticMetric({.closed = false, .resolution = 16}), 3);
}

TEST_CASE("threads: Procrustes metrics and their indexes") {
  check_all(ProcrustesMetric(), 2);
  check_all(ProcrustesMetric({.weights = Vector::LinSpaced(12, 1, 2)}), 3);
}

TEST_CASE("threads: the curve-set metric and its index") {
  const CurveSetMetric metric(ElasticMetric({.closed = false, .resolution = 10}));
  check_metric_and_index(metric,
                         [](int seed) { return curve_set({blob(seed, 3), blob(seed + 50, 3)}); });
}

TEST_CASE("threads: the learner") {
  const ProcrustesMetricLearner learner;
  check_concurrent([&](int thread) {
    const Shapes shapes = sample([](int seed) { return blob(seed, 2); }, 6 * thread, 6);
    return Trace() << learner.fit(shapes, {0, 0, 0, 1, 1, 1}).metric.options().weights;
  });
}

}  // namespace
}  // namespace shapemetric
