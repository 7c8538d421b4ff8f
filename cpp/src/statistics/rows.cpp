#include "statistics/rows.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "shapemetric/core/linear_algebra.hpp"

namespace shapemetric {

void check_rows(const Matrix& rows) {
  if (rows.size() == 0) throw std::invalid_argument("there are no values to analyse");
  for (Index i = 0; i < rows.rows(); ++i) {
    if (!std::isfinite(rows.row(i).squaredNorm())) {
      throw std::invalid_argument("row " + std::to_string(i) + " holds NaN or a value too large");
    }
  }
}

Vector group_sizes(const Indices& groups, Index rows) {
  const auto valid = [&](Index group) { return group >= 0 && group < rows; };
  if (rows == 0 || std::ssize(groups) != rows ||
      !std::all_of(groups.begin(), groups.end(), valid)) {
    throw std::invalid_argument("each row needs the number of its group, counted from 0");
  }
  Vector sizes = Vector::Zero(*std::max_element(groups.begin(), groups.end()) + 1);
  for (const Index group : groups) sizes(group) += 1;
  if (sizes.minCoeff() == 0) throw std::invalid_argument("a group has no rows");
  return sizes;
}

Matrix centred_columns(const Matrix& rows) {
  Eigen::RowVectorXd sum = Eigen::RowVectorXd::Zero(rows.cols());
  for (Index i = 0; i < rows.rows(); ++i) sum += rows.row(i);
  return rows.rowwise() - (sum / rows.rows()).eval();
}

Matrix reordered(const Matrix& rows, const Indices& order) {
  Matrix result(std::ssize(order), rows.cols());
  for (Index i = 0; i < result.rows(); ++i) result.row(i) = rows.row(order[i]);
  return result;
}

Matrix product(const Matrix& a, const Matrix& b) {
  return a * b;
}

Matrix inner_product(const Matrix& a, const Matrix& b) {
  return a.transpose() * b;
}

Axes singular_axes(const Matrix& rows, const Execution& execution) {
  const bool wide = rows.cols() > rows.rows();
  const Matrix tall = wide ? Matrix(rows.transpose()) : rows;
  const SymmetricEigen eigen = symmetric_eigen(inner_product(tall, tall), execution);
  const Index rank = (eigen.values.array() > 1e-14 * eigen.values.maxCoeff()).count();
  Axes axes{eigen.values.tail(rank).reverse().cwiseSqrt(),
            eigen.vectors.rightCols(rank).rowwise().reverse()};
  if (wide) axes.directions = product(tall, axes.directions);
  // Of length 1, with the largest entry positive.
  for (Index k = 0; k < rank; ++k) {
    auto direction = axes.directions.col(k);
    const bool flip = -direction.minCoeff() > direction.maxCoeff();
    direction *= (flip ? -1 : 1) / direction.norm();
  }
  return axes;
}

Matrix narrowed(const Matrix& rows, const Execution& execution) {
  if (!is_wide(rows)) return rows;
  return product(rows, singular_axes(rows, execution).directions);
}

}  // namespace shapemetric
