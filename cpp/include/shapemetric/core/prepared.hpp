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

/// The indices from `begin` to `end` - 1.
struct Range {
  Index begin = 0, end = 0;

  [[nodiscard]] Index size() const { return end - begin; }
};

/// Prepared shapes in one block of memory.
struct PreparedShapes {
  /// `rows` is 0 where the shapes differ in it, as only a ragged metric allows.
  Index rows = 0, dim = 0;
  /// (size, rows, dim), row-major.
  std::vector<double> values;
  /// Where `rows` is 0: the row after each shape's last.
  std::vector<Index> ends = {};

  [[nodiscard]] Index size() const {
    return rows == 0 || values.empty() ? std::ssize(ends) : std::ssize(values) / (rows * dim);
  }
  PreparedView operator[](Index i) const {
    if (rows > 0) return {values.data() + i * rows * dim, rows, dim};
    const Index begin = i == 0 ? 0 : ends[i - 1];
    return {values.data() + begin * dim, ends[i] - begin, dim};
  }

  void push_back(PreparedView shape);
  /// Appends copies of some of `others`, which must have the same `rows` and `dim`.
  void append(const PreparedShapes& others, Range range);
  [[nodiscard]] PreparedShapes slice(Range range) const;
};

}  // namespace shapemetric
