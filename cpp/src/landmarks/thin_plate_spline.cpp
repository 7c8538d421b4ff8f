#include "shapemetric/landmarks/thin_plate_spline.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "shapemetric/core/checks.hpp"
#include "shapemetric/core/linear_algebra.hpp"

namespace shapemetric {
namespace {

using Eigen::MatrixXd;
using Indices = std::vector<Index>;

// Keeps the system regular where points coincide.
constexpr double kLeastSmoothing = 1e-11;
// An axis counts if its variance is above this share of the first one's.
constexpr double kFlat = 1e-13;

constexpr std::size_t kMostForWholeSpline = 1000, kMostKnots = 500;
// Each gap's nearest landmarks are all knots. Other knots lie at least a share of their distance
// from the gaps apart.
constexpr Index kNearest = 48;
constexpr double kThinning = 0.4;

Points rows_of(const Points& points, const Indices& rows) {
  Points chosen(std::ssize(rows), points.cols());
  for (Index i = 0; i < chosen.rows(); ++i) chosen.row(i) = points.row(rows[i]);
  return chosen;
}

Points centred(const Points& points) {
  return points.rowwise() - points.colwise().mean();
}

// (dim, rank): the principal axes along which the points vary, the longest last.
Matrix spanned_axes(const Points& points) {
  const Points offsets = centred(points);
  const SymmetricEigen eigen = symmetric_eigen(offsets.transpose().lazyProduct(offsets));
  return eigen.vectors.rightCols((eigen.values.array() > kFlat * eigen.values.maxCoeff()).count());
}

// The same, scaled to make the points' longest side 1.
Matrix spline_axes(const Points& source) {
  check_points(source, 3, "point");
  check_memory(24 * std::pow(source.rows(), 2), "the thin-plate spline");
  const Matrix axes = spanned_axes(source);
  if (axes.cols() < 2) {
    throw std::invalid_argument("the points lie on a line, so they fix no deformation of a plane");
  }
  const Points along = centred(source).lazyProduct(axes);
  return axes / (along.colwise().maxCoeff() - along.colwise().minCoeff()).maxCoeff();
}

Vector kernel(const Points& knots, const Points& points, Index row) {
  Eigen::ArrayXd squares = Eigen::ArrayXd::Zero(knots.rows());
  for (Index axis = 0; axis < knots.cols(); ++axis) {
    squares += (knots.col(axis).array() - points(row, axis)).square();
  }
  if (knots.cols() > 2) return -squares.sqrt();
  return 0.5 * squares * squares.max(std::numeric_limits<double>::min()).log();
}

// The spline's equations. With A an orthonormal basis of the affine functions and P = I - A A',
// the weights solve P K P w = P y. Adding A A' makes that matrix positive definite.
struct Equations {
  MatrixXd affine, kernel_on_affine;
  Eigen::LLT<MatrixXd> factor;

  // The knots are centred and on their principal axes, so their columns are already orthogonal.
  Equations(const Points& knots, double smoothing) : affine(knots.rows(), knots.cols() + 1) {
    affine.col(0).setOnes();
    affine.rightCols(knots.cols()) = knots;
    affine.colwise().normalize();
    MatrixXd system(knots.rows(), knots.rows());
    for (Index j = 0; j < knots.rows(); ++j) system.col(j) = kernel(knots, knots, j);
    kernel_on_affine = system * affine;
    const MatrixXd inner = affine.transpose() * kernel_on_affine;
    const MatrixXd half = kernel_on_affine - 0.5 * (affine * inner + affine);
    system.noalias() -= half * affine.transpose();
    system.noalias() -= affine * half.transpose();
    double ridge = std::max(smoothing, kLeastSmoothing);
    do {
      system.diagonal().array() += ridge;
      ridge *= 100;
    } while (factor.compute(system).info() != Eigen::Success);
  }

  [[nodiscard]] MatrixXd weights(const MatrixXd& values) const {
    return factor.solve(MatrixXd(values - affine * (affine.transpose() * values)));
  }
};

// The known landmarks that matter to `gaps`, nearest first. Stops once there are too many.
Indices knots_around(const Points& mean, const Indices& known, const Indices& gaps) {
  const MatrixXd candidates = rows_of(mean, known);
  Eigen::ArrayXd nearest = Eigen::ArrayXd::Constant(candidates.rows(), HUGE_VAL), squares;
  for (const Index gap : gaps) {
    squares.setZero(candidates.rows());
    for (Index axis = 0; axis < mean.cols(); ++axis) {
      squares += (candidates.col(axis).array() - mean(gap, axis)).square();
    }
    std::vector<double> least(kNearest);
    std::partial_sort_copy(squares.begin(), squares.end(), least.begin(), least.end());
    nearest = (squares > least.back()).select(nearest.min(squares), 0);
  }
  std::vector<std::pair<double, Index>> by_distance;
  for (Index i = 0; i < nearest.size(); ++i) by_distance.emplace_back(nearest(i), known[i]);
  std::sort(by_distance.begin(), by_distance.end());

  Indices knots;
  for (const auto& candidate : by_distance) {
    const auto crowds = [&](Index knot) {
      return (mean.row(knot) - mean.row(candidate.second)).squaredNorm() <
             kThinning * kThinning * candidate.first;
    };
    if (std::none_of(knots.rbegin(), knots.rend(), crowds)) knots.push_back(candidate.second);
    if (knots.size() > kMostKnots && gaps.size() > 1) break;
  }
  return knots;
}

// Estimates the gaps together or, if that takes too many knots, each half of them apart.
void fill(Points& shape, const Points& mean, const Indices& known, Indices gaps,
          const Execution& execution) {
  execution.poll();
  const bool whole = known.size() <= kMostForWholeSpline;
  const Indices knots = whole ? known : knots_around(mean, known, gaps);
  const Points at = rows_of(mean, gaps);
  if (whole || knots.size() <= kMostKnots || gaps.size() == 1) {
    const Points found = ThinPlateSpline(rows_of(mean, knots), rows_of(shape, knots))(at);
    for (Index i = 0; i < found.rows(); ++i) shape.row(gaps[i]) = found.row(i);
    return;
  }
  Index axis = 0;
  (at.colwise().maxCoeff() - at.colwise().minCoeff()).maxCoeff(&axis);
  std::stable_sort(gaps.begin(), gaps.end(),
                   [&](Index a, Index b) { return mean(a, axis) < mean(b, axis); });
  const auto middle = gaps.begin() + std::ssize(gaps) / 2;
  fill(shape, mean, known, {gaps.begin(), middle}, execution);
  fill(shape, mean, known, {middle, gaps.end()}, execution);
}

}  // namespace

ThinPlateSpline::ThinPlateSpline(const Points& source, const Points& target, double smoothing)
    : axes_(spline_axes(source)) {
  if (target.rows() != source.rows() || target.cols() != source.cols()) {
    throw std::invalid_argument("the spline's source and target must have the same size");
  }
  check_points(target, 3, "point");
  if (!(smoothing >= 0 && std::isfinite(smoothing))) {
    throw std::invalid_argument("smoothing must be a finite number, 0 or more");
  }
  origin_ = source.colwise().mean();
  knots_ = centred(source).lazyProduct(axes_);
  const Equations equations(knots_, smoothing);
  const MatrixXd shifts = centred(target - source), weights = equations.weights(shifts);
  weights_ = weights;
  affine_ = MatrixXd(equations.affine.transpose() * shifts -
                     equations.kernel_on_affine.transpose() * weights);
  affine_.row(0) = affine_.row(0) / std::sqrt(knots_.rows()) + (target - source).colwise().mean();
  for (Index axis = 0; axis < knots_.cols(); ++axis) {
    affine_.row(axis + 1) /= knots_.col(axis).norm();
  }
}

Points ThinPlateSpline::operator()(const Points& points) const {
  if (points.cols() != origin_.size()) {
    throw std::invalid_argument("the points must have the dimension of the spline's source");
  }
  const Points along = Points(points.rowwise() - origin_).lazyProduct(axes_);
  Points moved = points + along.lazyProduct(affine_.bottomRows(axes_.cols()));
  for (Index i = 0; i < points.rows(); ++i) {
    moved.row(i) += affine_.row(0) + kernel(knots_, along, i).transpose().lazyProduct(weights_);
  }
  return moved;
}

Matrix bending_energy(const Points& source) {
  const Equations equations(centred(source).lazyProduct(spline_axes(source)), 0);
  return equations.weights(MatrixXd::Identity(source.rows(), source.rows()));
}

Points estimate_missing(const Points& shape, const Points& mean, const Execution& execution) {
  if (shape.rows() != mean.rows() || shape.cols() != mean.cols()) {
    throw std::invalid_argument("the shape and the mean must have the same size");
  }
  Indices known, gaps;
  for (Index i = 0; i < shape.rows(); ++i) (shape.row(i).hasNaN() ? gaps : known).push_back(i);
  Points filled = shape;
  if (gaps.empty() || known.size() < 3) return filled;
  const Index spanned = spanned_axes(rows_of(mean, known)).cols();
  if (spanned >= 2 && spanned >= spanned_axes(mean).cols()) {
    fill(filled, mean, known, gaps, execution);
  }
  return filled;
}

}  // namespace shapemetric
