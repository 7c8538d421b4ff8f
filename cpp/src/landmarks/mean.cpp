#include "landmarks/mean.hpp"

#include <algorithm>
#include <cmath>

#include "landmarks/superimpose.hpp"

namespace shapemetric {
namespace {

constexpr double kTolerance = 1e-12;
constexpr int kMostRounds = 2000;

// One round: rotate every member onto `from`, then move to the best mean for those rotations.
struct Round {
  Points from;
  // The average squared distance to `from`, less a constant.
  double cost;
  SphereMean to;

  [[nodiscard]] Points step() const { return to.points - from; }
};

Round run_round(const Sample& sample, const Points& from, const Execution& execution) {
  const Points target = sample.weighting.times(from);
  const Points average = with_dimension(from.cols(), [&](auto fixed) {
    constexpr int kDim = fixed();
    return average_over(sample.preshapes, sample.members, execution, [&](Index i, Points& sum) {
      const PreparedView shape = sample.preshapes[i];
      const Square<kDim> match = covariance<kDim>(view(target), shape);
      add_transformed<kDim>(shape, best_rotation(match, sample.hands), sum);
    });
  });
  const double cost = target.cwiseProduct(from - 2 * average).sum();
  return {from, cost, nearest_on_sphere(average, sample.weighting)};
}

// Where two successive rounds are heading (Varadhan and Roland's squared extrapolation).
Points extrapolate(const Round& first, const Round& second, double most_reach) {
  const Points step = first.step(), bend = second.step() - step;
  const double reach = std::min(step.norm() / bend.norm(), most_reach);
  return (first.from + 2 * reach * step + reach * reach * bend).normalized();
}

}  // namespace

SphereMean nearest_on_sphere(const Points& average, const Weighting& weighting) {
  if (weighting.plain()) return {average.normalized(), average, average.norm() - 1};

  // In M's eigenbasis mu_a = pull_a / (gap_a + t), with t = multiplier + the least eigenvalue.
  const double least = weighting.values(0);
  const Points pull = weighting.values.asDiagonal() * weighting.to_eigenbasis(average);
  const Eigen::ArrayXd length = pull.rowwise().norm(), gap = weighting.values.array() - least;
  const auto inverse_at = [&](double t) -> Eigen::ArrayXd {
    return (length > 0).select((gap + t).inverse(), 0);
  };

  // Newton's method on 1 / |mu| - 1 rises monotonically from here.
  double t = (length - gap).maxCoeff();
  for (int iteration = 0; iteration < 200; ++iteration) {
    const Eigen::ArrayXd inverse = inverse_at(t), squares = (length * inverse).square();
    const double squared_norm = squares.sum();
    const double next =
        t + (std::sqrt(squared_norm) - 1) * squared_norm / (squares * inverse).sum();
    if (!(next > t)) break;
    t = next;
  }
  Points mean = inverse_at(t).matrix().asDiagonal() * pull;
  // Where nothing pulls on the cheapest row, it takes the norm that is missing.
  if (t == 0) mean(0, 0) = std::sqrt(std::max(0.0, 1 - mean.squaredNorm()));
  return {weighting.from_eigenbasis(mean.normalized()), average, t - least};
}

SphereMean preshape_mean(const Sample& sample, const Points& start, const Execution& execution) {
  int rounds = 0;
  const auto round_from = [&](const Points& from) {
    ++rounds;
    return run_round(sample, from, execution);
  };
  Round current = round_from(start);
  double most_reach = 4;
  while (current.step().norm() > kTolerance && rounds < kMostRounds) {
    Round next = round_from(current.to.points);
    // Compact samples converge in a few rounds. Scattered ones creep, so leap ahead.
    if (next.step().norm() > 0.5 * current.step().norm()) {
      const Round leap = round_from(extrapolate(current, next, most_reach));
      const bool better = leap.cost <= next.cost + 1e-14 * std::abs(next.cost);
      most_reach = std::clamp(better ? 2 * most_reach : most_reach / 4, 2.0, 1e4);
      if (better) next = round_from(leap.to.points);
    }
    current = std::move(next);
  }
  current.to.rounds = rounds;
  current.to.converged = current.step().norm() <= kTolerance;
  return current.to;
}

}  // namespace shapemetric
