#include "landmarks/lbfgs.hpp"

#include <algorithm>
#include <deque>

#include "shapemetric/core/linear_algebra.hpp"

namespace shapemetric {
namespace {

constexpr std::size_t kMemory = 10;
constexpr double kLongestStep = 2;
constexpr int kMostTrials = 10;
// The means behind a cost are iterated, so changes smaller than this may be noise.
constexpr double kCostNoise = 1e-11;

// A step, the change of the gradient over it, and their inner product.
struct Secant {
  Matrix step, change;
  double curvature;
};

// The two-loop recursion, with the newest secant first.
Matrix newton_direction(const std::deque<Secant>& secants, const Matrix& gradient,
                        double first_curvature) {
  Matrix direction = -gradient;
  std::vector<double> shares;
  for (const Secant& secant : secants) {
    shares.push_back(inner(secant.step, direction) / secant.curvature);
    direction -= shares.back() * secant.change;
  }
  direction /=
      secants.empty() ? first_curvature : secants[0].change.squaredNorm() / secants[0].curvature;
  for (std::size_t i = secants.size(); i-- > 0;) {
    const Secant& secant = secants[i];
    direction += (shares[i] - inner(secant.change, direction) / secant.curvature) * secant.step;
  }
  return direction * std::min(1.0, kLongestStep / direction.norm());
}

}  // namespace

Descent minimize(const std::function<Evaluation(const Matrix&)>& cost, Matrix start,
                 const DescentOptions& options) {
  Descent descent{std::move(start), {}, false};
  Evaluation here = cost(descent.point);
  std::deque<Secant> secants;
  while (!(here.gradient.norm() <= options.tolerance)) {
    if (std::ssize(descent.values) >= options.most_iterations) return descent;
    Matrix step = newton_direction(secants, here.gradient, options.curvature);
    const bool within_noise = -inner(here.gradient, step) < kCostNoise;

    // Backtrack to a sufficient decrease.
    Evaluation there = cost(descent.point + step);
    for (int trial = 1; !(there.value <= here.value + 1e-4 * inner(here.gradient, step)); ++trial) {
      descent.converged = within_noise;
      if (within_noise || trial == kMostTrials) return descent;
      step *= 0.4;
      there = cost(descent.point + step);
    }

    descent.point += step;
    descent.values.push_back(there.value);
    Matrix change = there.gradient - here.gradient;
    const double curvature = inner(step, change);
    if (curvature > 1e-10 * step.norm() * change.norm()) {
      secants.push_front({std::move(step), std::move(change), curvature});
      if (secants.size() > kMemory) secants.pop_back();
    }
    here = std::move(there);
  }
  descent.converged = true;
  return descent;
}

}  // namespace shapemetric
