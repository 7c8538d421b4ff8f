#include "shapemetric/statistics/missing.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>

#include "landmarks/superimpose.hpp"
#include "shapemetric/landmarks/thin_plate_spline.hpp"
#include "shapemetric/statistics/groups.hpp"
#include "statistics/numbering.hpp"
#include "statistics/rows.hpp"

namespace shapemetric {
namespace {

// Fewer complete shapes than the first teach nothing but their mean. More than the second add time.
constexpr Index kFewestExamples = 6, kMostExamples = 400;
// The regression is used if it leaves under this share of the mean's squared error at the gaps.
constexpr double kUsefulError = 0.95;
// A class differs clearly if its squared offset is this many times what chance gives.
constexpr double kClearOffset = 6;

// The landmarks that a shape has, and those that it lacks.
struct GapPattern {
  Indices known, gaps;

  bool operator<(const GapPattern& other) const { return gaps < other.gaps; }
};

GapPattern gap_pattern_of(const Points& shape) {
  GapPattern pattern;
  for (Index i = 0; i < shape.rows(); ++i) {
    (shape.row(i).hasNaN() ? pattern.gaps : pattern.known).push_back(i);
  }
  return pattern;
}

// One flattened row: the shape laid over `mean`, by its known landmarks alone.
Matrix laid_over(const Points& mean, Points shape, const Indices& known, Handedness hands) {
  shape.rowwise() -= mean_row(reordered(shape, known));
  const Points own = reordered(shape, known), theirs = centred_columns(reordered(mean, known));
  const Matrix turn = rotation_onto(view(theirs), view(own), hands).transpose();
  shape = product(shape, turn) / std::max(own.norm(), 1e-300);
  return Matrix::Map(shape.data(), 1, shape.size());
}

// Predicts whole shapes from the known landmarks. Its ridge is that which predicts the gaps best
// when each example is left out in turn.
class GapRegression {
 public:
  GapRegression(const Matrix& examples, GapPattern pattern, Index dim, const Execution& execution)
      : pattern_(std::move(pattern)), dim_(dim), centre_(mean_row(examples)) {
    const Matrix whole = centred_columns(examples),
                 known = landmark_columns(whole, pattern_.known, dim);
    const Axes axes = singular_axes(known, execution);
    const Matrix left = product(known, axes.directions).colwise().normalized();
    const Eigen::ArrayXd squares = axes.lengths.cwiseAbs2();
    const auto held_out_errors = [&](const Vector& kept, const Matrix& wanted) -> Matrix {
      const Eigen::ArrayXd leverage =
          product(left.cwiseAbs2(), kept).array() + 1 / static_cast<double>(left.rows());
      const Matrix fitted = product(left, kept.asDiagonal() * inner_product(left, wanted));
      return (wanted - fitted).array().colwise() / (1 - leverage);
    };

    const Matrix lacking = landmark_columns(whole, pattern_.gaps, dim);
    Vector best = Vector::Zero(squares.size());
    double least = kUsefulError * held_out_errors(best, lacking).squaredNorm();
    for (int power = 2; power >= -8 && squares.size() > 0; --power) {
      const Vector kept = squares / (squares + squares(0) * std::pow(10, power / 2.0));
      const double error = held_out_errors(kept, lacking).squaredNorm();
      if (!(error < least)) continue;
      least = error;
      best = kept;
    }
    directions_ = axes.directions;
    slopes_ = best.cwiseQuotient(axes.lengths).asDiagonal() * inner_product(left, whole);
    errors_ = held_out_errors(best, whole);
  }

  [[nodiscard]] Matrix predict(const Matrix& row) const {
    const Matrix known = landmark_columns(row - centre_, pattern_.known, dim_);
    return centre_ + product(product(known, directions_), slopes_);
  }

  // What the predictions miss in one of the examples' classes. Empty unless that is clear.
  [[nodiscard]] Matrix offset_of(Index wanted, const Indices& classes) const {
    const auto members = static_cast<double>(std::ranges::count(classes, wanted));
    const auto count = static_cast<double>(classes.size());
    if (wanted < 0 || members == 0 || members == count) return {};
    const Indices groups = renumber(classes);
    const Matrix means = group_means(centred_columns(errors_), groups);
    const double spare = count - static_cast<double>(means.rows());
    if (spare + 2 < kFewestExamples) return {};

    const Matrix within = centred_columns(errors_) - reordered(means, groups);
    const Matrix offset = means.row(groups[std::ranges::find(classes, wanted) - classes.begin()]);
    const double chance = landmark_columns(within, pattern_.gaps, dim_).squaredNorm() / spare *
                          (1 / members - 1 / count);
    const double found = landmark_columns(offset, pattern_.gaps, dim_).squaredNorm();
    return found > kClearOffset * chance + 1e-20 ? Matrix((1 - chance / found) * offset) : Matrix();
  }

 private:
  GapPattern pattern_;
  Index dim_;
  Matrix centre_, directions_, slopes_, errors_;
};

}  // namespace

Completion complete_shapes(const Shapes& shapes, const Points& mean, const Indices& classes,
                           bool reflection, const Execution& execution) {
  if (classes.size() != shapes.size()) throw std::invalid_argument("each shape needs its class");
  Indices complete;
  std::map<GapPattern, Indices> incomplete;
  Completion result{shapes};
  for (Index i = 0; i < std::ssize(shapes); ++i) {
    // The mean's spline is the estimate where there are few examples, and shows if any is possible.
    result.shapes[i].points = estimate_missing(shapes[i].points, mean, execution);
    if (result.shapes[i].points.hasNaN()) continue;
    const GapPattern pattern = gap_pattern_of(shapes[i].points);
    (pattern.gaps.empty() ? complete : incomplete[pattern]).push_back(i);
  }
  if (std::ssize(complete) < kFewestExamples) return result;
  if (std::ssize(complete) > kMostExamples) {
    complete = entries_at(complete, Shuffles().order(1, std::ssize(complete)));
    complete.resize(kMostExamples);
  }

  const Handedness hands = allowed_hands(reflection);
  for (const auto& [pattern, members] : incomplete) {
    Matrix examples(std::ssize(complete), mean.size());
    for (Index k = 0; k < examples.rows(); ++k) {
      examples.row(k) = laid_over(mean, shapes[complete[k]].points, pattern.known, hands);
    }
    const GapRegression regression(examples, pattern, mean.cols(), execution.quiet());
    for (const Index i : members) {
      const Points& shape = shapes[i].points;
      Matrix likely = regression.predict(laid_over(mean, shape, pattern.known, hands));
      const Matrix offset = regression.offset_of(classes[i], entries_at(classes, complete));
      if (offset.size() > 0) {
        likely += offset;
        result.by_class.push_back(i);
      }
      const Points model = Points::Map(likely.data(), mean.rows(), mean.cols());
      const Points filled = estimate_missing(shape, model, execution);
      if (!filled.hasNaN()) result.shapes[i].points = filled;
    }
  }
  return result;
}

}  // namespace shapemetric
