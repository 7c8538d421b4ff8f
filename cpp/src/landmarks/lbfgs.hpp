// Limited-memory BFGS over matrices, sized for the logarithm of a metric.
#pragma once

#include <functional>
#include <vector>

#include "shapemetric/core/types.hpp"

namespace shapemetric {

struct Evaluation {
  double value = 0;
  Matrix gradient;
};

struct Descent {
  Matrix point;
  /// The value after each iteration. It never rises.
  std::vector<double> values;
  bool converged = false;
};

/// Descends from `start` until the gradient's Frobenius norm is at most `tolerance`, or a step
/// would gain less than rounding hides. No step is longer than 2.
Descent minimize(const std::function<Evaluation(const Matrix&)>& cost, Matrix start,
                 double tolerance, int most_iterations);

}  // namespace shapemetric
