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

struct DescentOptions {
  /// A guess at the cost's second derivative, which sizes the first step.
  double curvature;
  /// On the gradient's Frobenius norm.
  double tolerance;
  int most_iterations;
};

/// Descends from `start` until the tolerance is met, or a step would gain less than rounding
/// hides. No step is longer than 2.
Descent minimize(const std::function<Evaluation(const Matrix&)>& cost, Matrix start,
                 const DescentOptions& options);

}  // namespace shapemetric
