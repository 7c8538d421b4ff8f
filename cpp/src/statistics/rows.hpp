// Operations on tables of one row per specimen, which the tests share.
#pragma once

#include <vector>

#include "shapemetric/statistics/components.hpp"
#include "shapemetric/statistics/shuffles.hpp"

namespace shapemetric {

/// Refuses an empty table, NaN and infinity.
void check_rows(const Matrix& rows);
/// The same, and rows of another length. `what` names them.
void check_width(const Matrix& rows, Index width, const char* what);
/// The size of each group. Refuses anything but one number per row that uses all of 0, 1, ...
Vector group_sizes(const Indices& groups, Index rows);

/// The value at this share of the way through the sorted values, between its two neighbours.
double quantile_of(std::vector<double> values, double share);

Eigen::RowVectorXd mean_row(const Matrix& rows);
Matrix centred_columns(const Matrix& rows);
/// Row i is row order[i].
Matrix reordered(const Matrix& rows, const Indices& order);
/// The coordinates of these landmarks, in rows that are flattened shapes.
Matrix landmark_columns(const Matrix& rows, const Indices& landmarks, Index dim);
/// A B and A' B. Eigen's products are slow to compile, so they are instantiated once.
Matrix product(const Matrix& a, const Matrix& b);
Matrix inner_product(const Matrix& a, const Matrix& b);
/// A B, which skips the zeros of A. That is quicker if most entries are, as in a factor's columns.
Matrix sparse_product(const Matrix& a, const Matrix& b);

/// Makes row k of length 1 and orthogonal to those above it, which must be orthonormal.
void orthonormalise_row(Matrix& rows, Index k);

/// The nonzero singular values of a matrix, descending, and its right singular vectors as columns.
struct Axes {
  Vector lengths;
  Matrix directions;
};
/// From the Gram matrix of the smaller side. With `most` above 0, only that many leading ones.
Axes singular_axes(const Matrix& rows, const Execution& execution, const GramSolver& solver = {},
                   Index most = 0);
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
