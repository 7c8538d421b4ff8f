// Partial least squares between two blocks, and between the modules of one shape.
#include "shapemetric/statistics/covariation.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "shapemetric/core/linear_algebra.hpp"
#include "statistics/free_variation.hpp"
#include "statistics/numbering.hpp"
#include "statistics/rows.hpp"

namespace shapemetric {
namespace {

// Weiszfeld's steps towards the spatial median. It need not be exact.
constexpr int kMedianSteps = 10;
// Resampling a curve mixes neighbouring points, so this share of its length on either side of a
// border between modules belongs to neither.
constexpr double kBorderShare = 0.03;
// Fewer rows than this have too few patterns of signs for a small p, so they also swap directions.
constexpr Index kEnoughForSigns = 10;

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

// The rows less their spatial median. A mean would pass the spread of the most variable specimens
// on to all the others, and reversing signs would then no longer leave their distribution alone.
Matrix about_median(Matrix rows) {
  const double least = 1e-3 * rows.rowwise().norm().mean();
  for (int step = 0; step < kMedianSteps; ++step) {
    const Vector weights = rows.rowwise().norm().cwiseMax(least).cwiseInverse();
    const Eigen::RowVectorXd shift = inner_product(weights, rows) / weights.sum();
    rows.rowwise() -= shift;
  }
  return rows;
}

// Gives each row the direction of another. It keeps its length, and so its specimen's spread.
Matrix exchange_directions(const Matrix& rows, const Indices& order) {
  Matrix result(rows.rows(), rows.cols());
  for (Index i = 0; i < rows.rows(); ++i) {
    result.row(i) = rows.row(i).norm() * rows.row(order[i]).normalized();
  }
  return result;
}

Matrix correlations_between(const std::vector<Matrix>& blocks) {
  Matrix result = Matrix::Identity(std::ssize(blocks), std::ssize(blocks));
  for (Index b = 0; b < result.rows(); ++b) {
    for (Index a = 0; a < b; ++a)
      result(a, b) = result(b, a) = first_correlation(blocks[a], blocks[b]);
  }
  return result;
}

// The test of the mean correlation over all pairs of blocks. These are centred or, with
// `contrasts`, have mean 0 by construction.
TestResult test_blocks(std::vector<Matrix> blocks, bool contrasts, bool calibrated,
                       const Indices& units, const Shuffles& shuffles, const Execution& execution) {
  const Index count = std::ssize(blocks), n = blocks[0].rows();
  if (!units.empty() && (contrasts || !calibrated)) {
    throw std::invalid_argument("units cannot be combined with a tree, or with the plain test");
  }
  const Indices owners = units.empty() ? all_rows(n) : units;
  const Index independent = group_sizes(owners, n).size();
  const bool recentred = calibrated && !contrasts;
  // The last block stays as it is.
  for (Index a = 0; recentred && a + 1 < count; ++a) blocks[a] = about_median(blocks[a]);
  const auto mean_correlation = [&](Index number) {
    std::vector<Matrix> moved(count - 1);
    const Vector signs = shuffles.signs(number, independent * (count - 1));
    double total = 0;
    for (Index a = count - 2; a >= 0; --a) {
      moved[a] = calibrated ? blocks[a] : reordered(blocks[a], shuffles.order(number, n));
      if (calibrated && independent == n && n < kEnoughForSigns) {
        const Shuffles own{shuffles.count, shuffles.seed + 1 + static_cast<std::uint64_t>(a)};
        moved[a] = exchange_directions(moved[a], own.order(number, n));
      }
      for (Index i = 0; calibrated && i < n; ++i) {
        moved[a].row(i) *= signs(a * independent + owners[i]);
      }
      if (recentred) moved[a] = centred_columns(moved[a]);
      for (Index b = a + 1; b < count; ++b) {
        total += first_correlation(moved[a], calibrated && b + 1 < count ? moved[b] : blocks[b]);
      }
    }
    return Vector::Constant(1, 2 * total / static_cast<double>(count * (count - 1)));
  };
  const double seconds = seconds_for((n + 50) * blocks[0].cols() * blocks[1].cols() * (count - 1));
  return run_tests(1, shuffles, seconds, execution, mean_correlation)[0];
}

// Each module's columns.
std::vector<Matrix> split_into_modules(const Matrix& rows, const Indices& modules) {
  const Index dim = rows.cols() / std::ssize(modules);
  std::vector<Matrix> blocks;
  for (const Indices& part : rows_by_group(modules)) {
    blocks.push_back(landmark_columns(rows, part, dim));
  }
  return blocks;
}

bool is_near_border(Index point, const Indices& modules, Index points, ShapeKind kind) {
  if (kind != ShapeKind::outlines && kind != ShapeKind::curves) return false;
  const auto reach = static_cast<Index>(std::ceil(kBorderShare * static_cast<double>(points)));
  for (Index other = point - reach; other <= point + reach; ++other) {
    const Index place = kind == ShapeKind::outlines ? (other + points) % points
                                                    : std::clamp<Index>(other, 0, points - 1);
    if (modules[place] != modules[point]) return true;
  }
  return false;
}

std::vector<Matrix> own_shapes_of_modules(const Matrix& rows, const Indices& modules,
                                          const Superimposition& superimposition,
                                          const Execution& execution) {
  if (superimposition.mean.rows() != std::ssize(modules)) {
    throw std::invalid_argument("the mean shape needs one point for each entry of modules");
  }
  const FreeVariation free(rows, superimposition, execution);
  std::vector<Matrix> blocks;
  for (Indices part : rows_by_group(modules)) {
    const std::string count = std::to_string(part.size());
    std::erase(part, free.mean.rows());  // An outline's repeated first point.
    std::erase_if(part, [&](Index point) {
      return is_near_border(point, modules, free.mean.rows(), superimposition.kind);
    });
    blocks.push_back(part.empty() ? Matrix() : free.own_shape(rows, part));
    if (blocks.back().size() == 0) {
      throw std::invalid_argument(
          "a part of " + count +
          " landmarks has no shape of its own, so its covariation cannot be told from that which "
          "superimposing and sliding make. Give it more landmarks, or ask for the plain test");
    }
  }
  return blocks;
}

}  // namespace

PartialLeastSquares two_block_pls(const Matrix& first, const Matrix& second,
                                  const Shuffles& shuffles, bool calibrated, const Indices& units,
                                  const Execution& execution) {
  const Index n = first.rows();
  if (n != second.rows() || n < 3) {
    throw std::invalid_argument("the blocks need the same specimens, and at least 3, but have " +
                                std::to_string(n) + " and " + std::to_string(second.rows()));
  }
  const Block x(first, execution), y(second, execution);
  const Matrix covariance = inner_product(x.scores, y.scores) / static_cast<double>(n - 1);
  const Axes right = singular_axes(covariance, execution);
  const Matrix left = product(covariance, right.directions).colwise().normalized();
  return {right.lengths,
          product(x.axes, left),
          product(y.axes, right.directions),
          product(x.scores, left),
          product(y.scores, right.directions),
          test_blocks({x.scores, y.scores}, false, calibrated, units, shuffles, execution)};
}

Integration test_integration(const Matrix& rows, const Indices& modules,
                             const std::optional<Phylogeny>& tree, const Shuffles& shuffles,
                             const CovariationOptions& options, const Execution& execution) {
  check_rows(rows);
  const Index landmarks = std::ssize(modules), count = group_sizes(modules, landmarks).size();
  if (count < 2 || rows.rows() < 3 || rows.cols() % landmarks != 0) {
    throw std::invalid_argument("integration needs 3 shapes, 2 modules and a module per landmark");
  }
  const auto scores_of = [&](std::vector<Matrix> blocks) {
    for (Matrix& block : blocks) {
      block = Block(block, execution).scores;
      if (tree) block = tree->contrasts(block).rows;
    }
    return blocks;
  };
  std::vector<Matrix> blocks = scores_of(split_into_modules(rows, modules));
  const Matrix correlations = correlations_between(blocks);
  if (options.calibrated && options.superimposition.mean.size() > 0) {
    blocks = scores_of(own_shapes_of_modules(rows, modules, options.superimposition, execution));
  }
  TestResult test =
      test_blocks(blocks, tree.has_value(), options.calibrated, options.units, shuffles, execution);
  test.statistic =
      (correlations.sum() - correlations.trace()) / static_cast<double>(count * (count - 1));
  return {correlations, std::move(test)};
}

}  // namespace shapemetric
