// Learning the weights of a Procrustes metric from labelled landmarks (Fan, Houle and Mio).
#pragma once

#include <vector>

#include "shapemetric/landmarks/procrustes_metric.hpp"

namespace shapemetric {

enum class LearningMethod {
  /// Minimises the cost F.
  ratio,
  /// M = (0.9 (n - 1) W / tr W + 0.1 I)^-1, with W the within-class scatter matrix at M = I.
  whitening
};

struct LearnerOptions {
  /// beta in the cost: positive. Smaller values drive M towards rank one.
  double regularization = 0.1;
  LearningMethod method = LearningMethod::ratio;
  bool reflection = false;
  int max_iterations = 500;
  /// On the Frobenius norm of the cost's gradient.
  double tolerance = 1e-6;
};

/// For n landmarks. M has determinant 1, and eigenvalue 1 on the vector of ones, which centring
/// makes irrelevant and which is left out of the eigenvectors here.
struct LearnedMetric {
  ProcrustesMetric metric;
  /// (n - 1), falling.
  Vector eigenvalues;
  /// (n, n - 1): one a column, with its largest entry positive.
  Matrix eigenvectors;
  /// (n): the squared M-length of a move of one landmark alone, over its plain squared length.
  Vector importance;
  /// (n, dim): the mean of the training shapes under `metric`.
  Points mean;
  /// F at A = 0 and after each iteration. For whitening, F at the result alone.
  std::vector<double> cost_history;
  int iterations = 0;
  bool converged = false;

  /// Equation 9: each shape, normalised and rotated onto `mean`, as (n - 1, dim) combinations of
  /// landmarks eigenvectors' * shape. The metric gives row i the weight eigenvalues(i).
  [[nodiscard]] Shapes transformed_landmarks(const Shapes& shapes,
                                             const Execution& execution = {}) const;
};

struct LearningCost {
  double value = 0;
  /// (n, n): symmetric and trace-free, with rows that sum to 0.
  Matrix gradient;
};

/// Finds M = exp(A), with A symmetric and trace-free, that minimises
///
///     F(A) = r(A) / r(0) + beta / 2 |A|^2,    r = S_W / S_B,
///
/// where S_W sums the squared M-distances from the shapes to their class means, and S_B those from
/// the class means to the overall mean, once for each member. Where no class has any spread, M = I.
class ProcrustesMetricLearner {
 public:
  /// Throws std::invalid_argument for an option outside its limits.
  explicit ProcrustesMetricLearner(const LearnerOptions& options = {});

  [[nodiscard]] const LearnerOptions& options() const { return options_; }

  /// Shapes with equal `labels` form a class. Throws std::invalid_argument for shapes that
  /// ProcrustesMetric refuses, for a single class, and if all class means coincide.
  [[nodiscard]] LearnedMetric fit(const Shapes& shapes, const std::vector<Index>& labels,
                                  const Execution& execution = {}) const;

  /// F and its exact gradient at `log_weights`: A, (n, n), with the properties of the gradient.
  [[nodiscard]] LearningCost cost(const Shapes& shapes, const std::vector<Index>& labels,
                                  const Matrix& log_weights, const Execution& execution = {}) const;

 private:
  LearnerOptions options_;
};

}  // namespace shapemetric
