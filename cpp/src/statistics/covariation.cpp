#include "shapemetric/statistics/covariation.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "shapemetric/core/checks.hpp"
#include "shapemetric/core/linear_algebra.hpp"
#include "statistics/rows.hpp"

namespace shapemetric {
namespace {

// The leading right singular vector of C, by Lanczos's method on C' C. A full decomposition in
// every shuffle would take ten times as long.
Vector leading_direction(const Matrix& c) {
  const Index size = c.cols();
  std::vector<Vector> basis;
  Eigen::MatrixXd small;
  // Any start will do that is not orthogonal to the answer, and no data are to this one.
  Vector next = Eigen::ArrayXd::LinSpaced(size, 1, static_cast<double>(size)).square().sin();
  for (Index k = 0;; ++k) {
    basis.push_back(next.normalized());
    next = inner_product(c, product(c, basis[k]));
    small.conservativeResizeLike(Eigen::MatrixXd::Zero(k + 1, k + 1));
    for (Index j = 0; j <= k; ++j) small(j, k) = small(k, j) = basis[j].dot(next);
    for (int pass = 0; pass < 2; ++pass) {
      for (const Vector& earlier : basis) next -= earlier.dot(next) * earlier;
    }
    const double tolerance = 1e-12 * small.diagonal().maxCoeff();
    const bool exhausted = k + 1 == size || next.norm() <= tolerance;
    if (!exhausted && k % 8 != 7) continue;
    const Vector mix = symmetric_eigen(small).vectors.col(k);
    if (!exhausted && std::abs(mix(k)) * next.norm() > tolerance) continue;
    Vector direction = Vector::Zero(size);
    for (Index j = 0; j <= k; ++j) direction += mix(j) * basis[j];
    return direction;
  }
}

double first_correlation(const Matrix& x, const Matrix& y) {
  const Matrix c = inner_product(x, y), v = leading_direction(c);
  const Vector a = product(x, product(c, v)), b = product(y, v);
  return a.normalized().dot(b.normalized());
}

// A centred block, on its principal axes, which are never more than its rows.
struct Block {
  Matrix axes, scores;

  Block(const Matrix& rows, const Execution& execution) {
    check_rows(rows);
    const Matrix centred = centred_columns(rows);
    if (centred.norm() <= 1e-12 * rows.norm()) throw std::invalid_argument("a block does not vary");
    axes = singular_axes(centred, execution).directions;
    scores = product(centred, axes);
  }
};

// The squared covariances of the coordinates, summed for each pair of landmarks. Turning the shapes
// changes only what a landmark has with itself, since the variances are left out of that.
struct LandmarkCovariances {
  Matrix between;
  std::vector<Matrix> own;

  LandmarkCovariances(const Matrix& centred, Index landmarks, const Execution& execution)
      : between(landmarks, landmarks), own(landmarks) {
    const Index dim = centred.cols() / landmarks;
    parallel_for(landmarks, seconds_for(dim * centred.size()), execution, [&](Index i) {
      const Matrix s = inner_product(centred.middleCols(i * dim, dim), centred);
      for (Index j = 0; j < landmarks; ++j)
        between(i, j) = s.middleCols(j * dim, dim).squaredNorm();
      between(i, i) = 0;
      own[i] = s.middleCols(i * dim, dim);
    });
  }

  // With the shapes turned clockwise by `angle`, which must be 0 outside the plane.
  [[nodiscard]] Vector within(double angle) const {
    Vector result(between.rows());
    const double cosine = std::cos(2 * angle), sine = std::sin(2 * angle);
    for (Index i = 0; i < result.size(); ++i) {
      const Matrix& s = own[i];
      result(i) = angle == 0 ? s.squaredNorm() - s.diagonal().squaredNorm()
                             : 2 * std::pow(cosine * s(0, 1) + sine * (s(1, 1) - s(0, 0)) / 2, 2);
    }
    return result;
  }

  [[nodiscard]] Matrix by_module(const Indices& modules, Index count) const {
    Matrix rows = Matrix::Zero(count, between.cols()), sums = Matrix::Zero(count, count);
    for (Index i = 0; i < between.rows(); ++i) rows.row(modules[i]) += between.row(i);
    for (Index j = 0; j < between.cols(); ++j) sums.col(modules[j]) += rows.col(j);
    return sums;
  }
};

double covariance_ratio(Matrix sums, const Vector& within, const Indices& modules) {
  for (Index i = 0; i < within.size(); ++i) sums(modules[i], modules[i]) += within(i);
  if (!(sums.diagonal().minCoeff() > 0)) throw std::invalid_argument("a module does not vary");
  double total = 0, pairs = 0;
  for (Index a = 0; a < sums.rows(); ++a) {
    for (Index b = 0; b < a; ++b) {
      total += std::sqrt(sums(a, b) / std::sqrt(sums(a, a) * sums(b, b)));
      pairs += 1;
    }
  }
  return total / pairs;
}

double average_angle(const LandmarkCovariances& covariances, const Indices& modules, Index count) {
  constexpr Index kAngles = 1800;
  constexpr double kStep = std::numbers::pi / 2 / kAngles;
  const Matrix sums = covariances.by_module(modules, count);
  Eigen::ArrayXd ratios(kAngles);
  for (Index k = 0; k < kAngles; ++k) {
    ratios(k) = covariance_ratio(sums, covariances.within(static_cast<double>(k) * kStep), modules);
  }
  Index nearest = 0;
  (ratios - ratios.mean()).abs().minCoeff(&nearest);
  return static_cast<double>(nearest) * kStep;
}

}  // namespace

PartialLeastSquares two_block_pls(const Matrix& first, const Matrix& second,
                                  const Shuffles& shuffles, const Execution& execution) {
  const Index n = first.rows();
  if (n != second.rows() || n < 3) {
    throw std::invalid_argument("the blocks need the same specimens, and at least 3, but have " +
                                std::to_string(n) + " and " + std::to_string(second.rows()));
  }
  const Block x(first, execution), y(second, execution);
  const Matrix covariance = inner_product(x.scores, y.scores) / static_cast<double>(n - 1);
  const Axes right = singular_axes(covariance, execution);
  const Matrix left = product(covariance, right.directions).colwise().normalized();

  const auto correlation = [&](Index number) {
    const Matrix shuffled = reordered(x.scores, shuffles.order(number, n));
    return Vector::Constant(1, first_correlation(shuffled, y.scores));
  };
  const double seconds = seconds_for((n + 50) * covariance.size());
  return {right.lengths,
          product(x.axes, left),
          product(y.axes, right.directions),
          product(x.scores, left),
          product(y.scores, right.directions),
          run_tests(1, shuffles, seconds, execution, correlation)[0]};
}

TestResult test_modularity(const Matrix& rows, const Indices& modules, Orientation orientation,
                           const Shuffles& shuffles, const Execution& execution) {
  check_rows(rows);
  const Index landmarks = std::ssize(modules), count = group_sizes(modules, landmarks).size();
  if (count < 2 || rows.rows() < 3 || rows.cols() % landmarks != 0) {
    throw std::invalid_argument("modularity needs 3 shapes, 2 modules and a module per landmark");
  }
  const bool turned = orientation == Orientation::average;
  if (turned && rows.cols() != 2 * landmarks) {
    throw std::invalid_argument("only shapes in the plane have an average orientation");
  }
  check_memory(8 * std::pow(landmarks, 2), "the landmarks' covariances");
  const LandmarkCovariances covariances(centred_columns(rows), landmarks, execution.quiet());
  const Vector within = covariances.within(turned ? average_angle(covariances, modules, count) : 0);

  const auto ratio = [&](Index number) {
    Indices shuffled = shuffles.order(number, landmarks);
    for (Index& landmark : shuffled) landmark = modules[landmark];
    return Vector::Constant(
        1, covariance_ratio(covariances.by_module(shuffled, count), within, shuffled));
  };
  return run_tests(1, shuffles, seconds_for(landmarks * landmarks), execution, ratio,
                   Tail::lower)[0];
}

}  // namespace shapemetric
