// Operations on tables of one row per specimen, which the tests share.
#pragma once

#include "shapemetric/statistics/shuffles.hpp"

namespace shapemetric {

/// Refuses an empty table, NaN and infinity.
void check_rows(const Matrix& rows);
/// The size of each group. Refuses anything but one number per row that uses all of 0, 1, ...
Vector group_sizes(const Indices& groups, Index rows);

Matrix centred_columns(const Matrix& rows);
/// Row i is row order[i].
Matrix reordered(const Matrix& rows, const Indices& order);
/// A B and A' B. Eigen's products are slow to compile, so they are instantiated once.
Matrix product(const Matrix& a, const Matrix& b);
Matrix inner_product(const Matrix& a, const Matrix& b);

/// The nonzero singular values of a matrix, descending, and its right singular vectors as columns.
struct Axes {
  Vector lengths;
  Matrix directions;
};
Axes singular_axes(const Matrix& rows, const Execution& execution);
/// Whether there are far more columns than rows.
inline bool is_wide(const Matrix& rows) {
  return rows.cols() > 2 * rows.rows();
}
/// Rows with the same inner products and, if they were wide, fewer columns.
Matrix narrowed(const Matrix& rows, const Execution& execution);

/// The rough time of a pass over this many numbers.
inline double seconds_for(Index numbers) {
  return 5e-10 * static_cast<double>(numbers);
}

}  // namespace shapemetric
