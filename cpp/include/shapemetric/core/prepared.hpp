// Shapes in the form that a metric compares.
#pragma once

#include <vector>

#include "shapemetric/core/types.hpp"

namespace shapemetric {

/// One prepared shape, (rows, dim). What the rows mean is the metric's business.
using PreparedView = Eigen::Map<const Points>;

inline PreparedView view(const Points& prepared) {
  return {prepared.data(), prepared.rows(), prepared.cols()};
}

/// Shapes that one metric can compare all have one prepared size, so they lie in one block.
struct PreparedShapes {
  Index rows = 0, dim = 0;
  /// (size, rows, dim), row-major.
  std::vector<double> values;

  [[nodiscard]] Index size() const {
    return values.empty() ? 0 : static_cast<Index>(values.size()) / (rows * dim);
  }
  PreparedView operator[](Index i) const { return {values.data() + i * rows * dim, rows, dim}; }
};

/// The indices from `begin` to `end` - 1.
struct Range {
  Index begin = 0, end = 0;

  [[nodiscard]] Index size() const { return end - begin; }
};

}  // namespace shapemetric
