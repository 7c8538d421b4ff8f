#include "shapemetric/statistics/shuffles.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string>
#include <utility>

#include "shapemetric/core/checks.hpp"

namespace shapemetric {
namespace {

// Statistics this close, relative to their size, differ by rounding only.
constexpr double kTie = 1e-10;

// SplitMix64. The standard library's distributions differ between platforms.
class Random {
 public:
  Random(std::uint64_t seed, Index stream) : state_(seed) {
    state_ = next() + static_cast<std::uint64_t>(stream);
    state_ = next();
  }

  Index below(Index limit) {
    return static_cast<Index>(static_cast<double>(next() >> 11U) * 0x1p-53 *
                              static_cast<double>(limit));
  }

 private:
  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27U)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31U);
  }

  std::uint64_t state_;
};

Indices in_order(Index rows) {
  Indices order(rows);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

// The Box-Cox transform of exp(logs), but for a shift.
Eigen::ArrayXd box_cox(const Eigen::ArrayXd& logs, double power) {
  if (std::abs(power) < 1e-6) return logs;
  return (power * logs).exp() / power;
}

double variance(const Eigen::ArrayXd& values) {
  return (values - values.mean()).square().mean();
}

double effect_size(Eigen::ArrayXd values) {
  const double least = values.minCoeff();
  if (values.maxCoeff() - least <= kTie * std::abs(least)) return 0;
  if (least <= 0) values += 1e-4 - least;
  Eigen::ArrayXd logs = values.log();
  logs -= logs.tail(logs.size() - 1).mean();

  // At geometric mean 1 the likeliest power gives the least variance. Golden-section search.
  const auto spread = [&](double power) {
    return variance(box_cox(logs.tail(logs.size() - 1), power));
  };
  const double ratio = (std::sqrt(5.0) - 1) / 2;
  double from = -5, to = 5, inner = from + ratio * (to - from), best = spread(inner);
  while (std::abs(to - from) > 1e-5) {
    const double probe = to + ratio * (from - to), value = spread(probe);
    if (value < best) {
      to = std::exchange(inner, probe);
      best = value;
    } else {
      from = std::exchange(to, probe);
    }
  }
  // A power next to 0 is taken as the logarithm, which geomorph's effect sizes need.
  const Eigen::ArrayXd normal = box_cox(logs, std::abs(inner) < 1e-3 ? 0 : inner);
  return (normal(0) - normal.mean()) / std::sqrt(variance(normal));
}

}  // namespace

Indices Shuffles::order(Index shuffle, Index rows) const {
  Indices order = in_order(rows);
  if (shuffle == 0) return order;
  if (!given.empty()) {
    Indices sorted = given.at(shuffle - 1);
    std::sort(sorted.begin(), sorted.end());
    if (sorted != order) {
      throw std::invalid_argument("each shuffle must hold the numbers from 0 to " +
                                  std::to_string(rows - 1) + " once");
    }
    return given[shuffle - 1];
  }
  Random random(seed, shuffle);
  if (strata.empty()) {
    for (Index i = 1; i < rows; ++i) std::swap(order[i], order[random.below(i + 1)]);
    return order;
  }
  std::vector<Indices> blocks(rows);
  for (Index i = 0; i < rows; ++i) {
    Indices& block = blocks.at(strata.at(i));
    block.push_back(i);
    std::swap(order[i], order[block[random.below(std::ssize(block))]]);
  }
  return order;
}

Vector Shuffles::signs(Index shuffle, Index rows) const {
  Random random(seed, shuffle);
  Vector signs(rows);
  for (double& sign : signs) sign = shuffle == 0 || random.below(2) == 0 ? 1 : -1;
  return signs;
}

std::vector<TestResult> run_tests(Index tests, const Shuffles& shuffles, double seconds_each,
                                  const Execution& execution,
                                  const std::function<Vector(Index)>& statistics, Tail tail) {
  if (shuffles.count < 1) throw std::invalid_argument("a test needs at least one shuffle");
  if (tests == 0) return {};
  const Index all = shuffles.count + 1;
  const auto size = static_cast<double>(all);
  check_memory(16 * size * static_cast<double>(tests), "this number of shuffles");
  Eigen::MatrixXd values(all, tests);
  parallel_for(all, seconds_each, execution, [&](Index i) { values.row(i) = statistics(i); });

  std::vector<TestResult> results(tests);
  parallel_for(tests, 1e-7 * size, execution.quiet(), [&](Index test) {
    const Eigen::ArrayXd column = values.col(test);
    const Eigen::ArrayXd beyond = (tail == Tail::upper ? 1.0 : -1.0) * (column - column(0));
    const Index extreme = (beyond >= -kTie * (std::abs(column(0)) + column.abs().mean())).count();
    results[test] = {column(0), effect_size(column), static_cast<double>(extreme) / size,
                     column.tail(shuffles.count)};
  });
  return results;
}

Vector holm_adjusted(const Vector& p) {
  Indices order = in_order(p.size());
  std::sort(order.begin(), order.end(), [&](Index a, Index b) { return p(a) < p(b); });
  Vector adjusted(p.size());
  auto left = static_cast<double>(p.size());
  double highest = 0;
  for (const Index i : order) {
    highest = std::max(highest, left * p(i));
    adjusted(i) = std::min(highest, 1.0);
    left -= 1;
  }
  return adjusted;
}

}  // namespace shapemetric
