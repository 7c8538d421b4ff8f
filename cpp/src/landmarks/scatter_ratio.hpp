// The ratio of within-class to between-class scatter (equations 11 and 12), and its gradient.
#pragma once

#include <vector>

#include "landmarks/lbfgs.hpp"
#include "landmarks/mean.hpp"

namespace shapemetric {

/// r(A) = S_W / S_B under M = exp(A), for A symmetric and (n - 1, n - 1), in Helmert coordinates.
class ScatterRatio {
 public:
  /// Throws std::invalid_argument for bad shapes, labels of another length, a single class, and
  /// classes whose means all coincide.
  ScatterRatio(const Shapes& shapes, const std::vector<Index>& labels, bool reflection,
               const Execution& execution);

  /// r(A), and its gradient among trace-free matrices.
  [[nodiscard]] Evaluation evaluate(const Matrix& log_weights, const Execution& execution) const;

  /// r(0). It is 0 where no class has any spread.
  [[nodiscard]] double plain_ratio() const { return plain_ratio_; }
  /// The within-class scatter matrix at A = 0.
  [[nodiscard]] const Matrix& plain_within() const { return plain_within_; }

 private:
  /// The mean of each class and, last, that of all shapes.
  [[nodiscard]] std::vector<SphereMean> means(const Weighting& weighting,
                                              const Execution& execution) const;
  [[nodiscard]] Matrix within(const std::vector<SphereMean>& means, const Weighting& weighting,
                              const Execution& execution) const;

  /// Sorted by class.
  PreparedShapes preshapes_;
  Handedness hands_;
  /// For each mean, its members and its value at A = 0, from which every search for it starts.
  std::vector<Range> groups_;
  std::vector<Points> starts_;
  Matrix plain_within_;
  double plain_ratio_ = 0;
};

}  // namespace shapemetric
