#include "statistics/rows.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "shapemetric/core/linear_algebra.hpp"

namespace shapemetric {
namespace {

// An eigenvalue of a Gram matrix below this share of the largest is rounding.
constexpr double kLeastGramShare = 1e-13;
// Below this share, a direction found through the other side's Gram matrix is not quite orthogonal.
constexpr double kWeakGramShare = 1e-6;
// A large product is made in bands of this many rows, which threads share.
constexpr Index kProductBand = 128;

// A' B. The bands are the same on any number of threads, and so is the result.
Matrix banded_inner_product(const Matrix& a, const Matrix& b, const Execution& execution) {
  Matrix result(a.cols(), b.cols());
  const Index bands = (a.cols() + kProductBand - 1) / kProductBand;
  parallel_for(bands, seconds_for(kProductBand * b.size()), execution.quiet(), [&](Index band) {
    const Index first = band * kProductBand, height = std::min(kProductBand, a.cols() - first);
    result.middleRows(first, height) = inner_product(a.middleCols(first, height), b);
  });
  return result;
}

}  // namespace

void check_rows(const Matrix& rows) {
  if (rows.size() == 0) throw std::invalid_argument("there are no values to analyse");
  for (Index i = 0; i < rows.rows(); ++i) {
    if (!std::isfinite(rows.row(i).squaredNorm())) {
      throw std::invalid_argument("row " + std::to_string(i) + " holds NaN or a value too large");
    }
  }
}

void check_width(const Matrix& rows, Index width, const char* what) {
  check_rows(rows);
  if (rows.cols() != width) {
    throw std::invalid_argument(std::string(what) + " must have " + std::to_string(width) +
                                " columns, not " + std::to_string(rows.cols()));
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

double quantile_of(std::vector<double> values, double share) {
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<Index>(place);
  std::nth_element(values.begin(), below, values.end());
  const double beyond = place - std::floor(place);
  if (beyond == 0) return *below;
  return (1 - beyond) * *below + beyond * *std::min_element(below + 1, values.end());
}

Eigen::RowVectorXd mean_row(const Matrix& rows) {
  Eigen::RowVectorXd sum = Eigen::RowVectorXd::Zero(rows.cols());
  for (Index i = 0; i < rows.rows(); ++i) sum += rows.row(i);
  return sum / rows.rows();
}

Matrix centred_columns(const Matrix& rows) {
  return rows.rowwise() - mean_row(rows);
}

Matrix reordered(const Matrix& rows, const Indices& order) {
  Matrix result(std::ssize(order), rows.cols());
  for (Index i = 0; i < result.rows(); ++i) result.row(i) = rows.row(order[i]);
  return result;
}

Matrix landmark_columns(const Matrix& rows, const Indices& landmarks, Index dim) {
  Matrix result(rows.rows(), std::ssize(landmarks) * dim);
  for (Index i = 0; i < std::ssize(landmarks); ++i) {
    result.middleCols(i * dim, dim) = rows.middleCols(landmarks[i] * dim, dim);
  }
  return result;
}

Matrix product(const Matrix& a, const Matrix& b) {
  return a * b;
}

Matrix inner_product(const Matrix& a, const Matrix& b) {
  return a.transpose() * b;
}

Matrix sparse_product(const Matrix& a, const Matrix& b) {
  Matrix result = Matrix::Zero(a.rows(), b.cols());
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < a.cols(); ++j) {
      if (a(i, j) != 0) result.row(i) += a(i, j) * b.row(j);
    }
  }
  return result;
}

void orthonormalise_row(Matrix& rows, Index k) {
  for (Index j = 0; j < k; ++j) rows.row(k) -= rows.row(k).dot(rows.row(j)) * rows.row(j);
  rows.row(k).normalize();
}

Axes singular_axes(const Matrix& rows, const Execution& execution, const GramSolver& solver,
                   Index most) {
  const auto solve = [&](const Matrix& tall) {
    if (solver) return solver(tall);
    return symmetric_eigen(banded_inner_product(tall, tall, execution), execution);
  };
  const bool wide = rows.cols() > rows.rows();
  const SymmetricEigen eigen = wide ? solve(rows.transpose()) : solve(rows);
  const Vector squares = eigen.values.reverse();
  Index count = (squares.array() > kLeastGramShare * squares(0)).count();
  if (most > 0) count = std::min(count, most);

  const Matrix vectors = eigen.vectors.rightCols(count).rowwise().reverse();
  Matrix axes = wide ? banded_inner_product(vectors, rows, execution) : Matrix(vectors.transpose());
  for (Index k = 0; k < count; ++k) {
    if (wide && squares(k) < kWeakGramShare * squares(0)) {
      execution.poll();
      orthonormalise_row(axes, k);
    }
    // Of length 1, with the largest entry positive.
    auto axis = axes.row(k);
    axis *= (-axis.minCoeff() > axis.maxCoeff() ? -1 : 1) / axis.norm();
  }
  return {squares.head(count).cwiseSqrt(), axes.transpose()};
}

Matrix narrowed(const Matrix& rows, const Execution& execution) {
  if (!is_wide(rows)) return rows;
  return product(rows, singular_axes(rows, execution).directions);
}

}  // namespace shapemetric
