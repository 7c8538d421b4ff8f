// Every model lies in the span of the cell basis B, so Y = B A + E splits once into coordinates A
// and a remainder E that no model explains. A model with basis R leaves the residuals B C + E,
// with C = A - R R' A. After a shuffle P, all that any model sees of them is B' P E + B' P B C, and
// the costly first part serves every hypothesis.
#include "shapemetric/statistics/linear_model.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <utility>

#include "shapemetric/statistics/groups.hpp"
#include "statistics/bases.hpp"
#include "statistics/rows.hpp"

namespace shapemetric {
namespace {

// A sum of squares below this share of those that it was subtracted from is rounding.
constexpr double kRounding = 1e-14;
// Residuals below this share of the total mean that the reduced model fits exactly.
constexpr double kNothingLeft = 1e-22;

Matrix columns_of(const Matrix& matrix, const Indices& columns) {
  Matrix chosen(matrix.rows(), std::ssize(columns));
  for (Index j = 0; j < chosen.cols(); ++j) {
    if (columns[j] < 0 || columns[j] >= matrix.cols()) {
      throw std::invalid_argument("the design has no column " + std::to_string(columns[j]));
    }
    chosen.col(j) = matrix.col(columns[j]);
  }
  return chosen;
}

Matrix left_by(const Matrix& basis, const Matrix& values) {
  return values - product(basis, inner_product(basis, values));
}

double explained_by(const Matrix& basis, const Matrix& values) {
  if (basis.cols() == basis.rows()) return values.squaredNorm();
  return inner_product(basis, values).squaredNorm();
}

double ratio(double ss, Index df, double error_ss, Index error_df) {
  if (df == 0 || error_df == 0 || !(error_ss > 0)) return 0;
  return std::max(ss, 0.0) * static_cast<double>(error_df) / (error_ss * static_cast<double>(df));
}

Matrix centred_within(const Matrix& rows, const Indices& units) {
  Matrix centred = rows - reordered(group_means(rows, units), units);
  for (Index j = 0; j < rows.cols(); ++j) {
    if (centred.col(j).norm() <= 1e-10 * rows.col(j).norm()) centred.col(j).setZero();
  }
  return centred;
}

// Row u is A_u' B_u, flattened, where A_u and B_u are the rows of unit u.
Matrix products_by_unit(const Matrix& a, const Matrix& b, const Indices& units, Index count) {
  Matrix sums = Matrix::Zero(count, a.cols() * b.cols());
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < a.cols(); ++j) {
      sums.row(units[i]).segment(j * b.cols(), b.cols()) += a(i, j) * b.row(i);
    }
  }
  return sums;
}

void check_design(const Matrix& design, Index rows) {
  check_rows(design);
  if (design.rows() != rows) throw std::invalid_argument("the design needs one row per response");
}

}  // namespace

struct LinearModel::Fit {
  CellBasis cells;
  // The design and the whole model's basis F, as coordinates on B.
  Matrix design, basis = {};
  // The columns that were not passed over, and F' X, which is triangular in those.
  Indices kept = {};
  Matrix triangle = {};
  Matrix coefficients = {};
  // A and E, without the intercept's share and, if there were very many, in fewer columns.
  Matrix coordinates = {}, remainder = {};

  [[nodiscard]] Matrix span(const Indices& columns, const Execution& execution,
                            const Matrix& start = {}) const {
    return extended(start, columns_of(design, columns), execution);
  }

  // H, (rank, rows), such that row c of `rows` has c B = H' F' A, if it is estimable.
  [[nodiscard]] Matrix weights(const Matrix& rows) const {
    if (rows.cols() != design.cols()) {
      throw std::invalid_argument("a row needs one value per column of the design");
    }
    Matrix h = columns_of(rows, kept).transpose();
    for (Index k = 0; k < h.rows(); ++k) {
      for (Index j = 0; j < k; ++j) h.row(k) -= triangle(j, kept[k]) * h.row(j);
      h.row(k) /= triangle(k, kept[k]);
    }
    return h;
  }

  // Calls statistics(B' P E, C -> B' P B C) for each shuffle P.
  template <class Statistics>
  [[nodiscard]] std::vector<TestResult> shuffle(Index tests, const Shuffles& shuffles,
                                                const Execution& execution,
                                                const Statistics& statistics) const {
    const Index work = remainder.size() + tests * coordinates.size() * basis.cols();
    return run_tests(tests, shuffles, seconds_for(work), execution, [&](Index number) {
      const CellBasis shuffled = cells.shuffled(shuffles.order(number, remainder.rows()));
      return statistics(shuffled.project(remainder), shuffled.projector(cells));
    });
  }
};

LinearModel::LinearModel(const Matrix& responses, const Matrix& design, const Indices& cells,
                         const Execution& execution) {
  check_rows(responses);
  check_design(design, responses.rows());
  if (design.col(0).norm() == 0) throw std::invalid_argument("column 0 must be the intercept");
  Fit fit{{design, cells, execution}, {}};
  fit.design = fit.cells.project(design);
  fit.basis = extended({}, fit.design, execution, &fit.kept);
  fit.triangle = inner_product(fit.basis, fit.design);
  const auto split = [&](const Matrix& rows) {
    fit.coordinates = fit.cells.project(rows);
    fit.remainder = fit.cells.expand(fit.coordinates);
    fit.remainder = rows - fit.remainder;
  };
  split(responses);
  fit.coefficients = inner_product(fit.weights(Matrix::Identity(design.cols(), design.cols())),
                                   inner_product(fit.basis, fit.coordinates));
  fit.coordinates = left_by(fit.basis.leftCols(1), fit.coordinates);
  if (is_wide(responses))
    split(narrowed(fit.remainder + fit.cells.expand(fit.coordinates), execution));
  fit_ = std::make_shared<const Fit>(std::move(fit));
}

Index LinearModel::rank() const {
  return fit_->basis.cols();
}

Index LinearModel::residual_df() const {
  return fit_->remainder.rows() - rank();
}

double LinearModel::residual_ss() const {
  return fit_->remainder.squaredNorm() + left_by(fit_->basis, fit_->coordinates).squaredNorm();
}

double LinearModel::total_ss() const {
  return fit_->remainder.squaredNorm() + fit_->coordinates.squaredNorm();
}

const Matrix& LinearModel::coefficients() const {
  return fit_->coefficients;
}

std::vector<bool> LinearModel::estimable(const Matrix& rows) const {
  const Matrix h = fit_->weights(rows), missed = inner_product(h, fit_->triangle) - rows;
  const Eigen::RowVectorXd lengths = fit_->triangle.colwise().norm();
  std::vector<bool> result(rows.rows());
  for (Index i = 0; i < rows.rows(); ++i) {
    result[i] = (missed.row(i).array().abs() <= 1e-7 * h.col(i).norm() * lengths.array()).all();
  }
  return result;
}

Effect LinearModel::effect(const Hypothesis& hypothesis, const Execution& execution) const {
  const Matrix reduced = fit_->span(hypothesis.reduced, execution);
  const Matrix larger = fit_->span(hypothesis.tested, execution, reduced);
  const Index df = larger.cols() - reduced.cols();
  return {df, explained_by(larger.rightCols(df), fit_->coordinates)};
}

std::vector<TestResult> LinearModel::test(const std::vector<Hypothesis>& hypotheses,
                                          const Shuffles& shuffles,
                                          const Execution& execution) const {
  struct Term {
    Matrix reduced, larger, left;
    Index df;
    double shuffled_ss;
  };
  const Index count = std::ssize(hypotheses);
  const double remainder_ss = fit_->remainder.squaredNorm(), total = total_ss();
  std::vector<Term> terms;
  for (const Hypothesis& hypothesis : hypotheses) {
    if (hypothesis.error >= count) throw std::invalid_argument("an error term does not exist");
    const Matrix reduced = fit_->span(hypothesis.reduced, execution);
    const Matrix larger = fit_->span(hypothesis.tested, execution, reduced);
    const Matrix& all = fit_->coordinates;
    const Matrix left = hypothesis.shuffle_rows ? all : left_by(reduced, all);
    terms.push_back(
        {reduced, larger, left, larger.cols() - reduced.cols(), remainder_ss + left.squaredNorm()});
  }

  return fit_->shuffle(count, shuffles, execution, [&](const Matrix& common, const auto& moved) {
    Vector ss(count), residual(count), f = Vector::Zero(count);
    for (Index t = 0; t < count; ++t) {
      const Term& term = terms[t];
      const Matrix seen = common + moved(term.left);
      const double least = kRounding * term.shuffled_ss;
      ss(t) = std::max(explained_by(term.larger, seen) - explained_by(term.reduced, seen), least);
      residual(t) = std::max(term.shuffled_ss - explained_by(fit_->basis, seen), least);
    }
    for (Index t = 0; t < count; ++t) {
      if (terms[t].shuffled_ss <= kNothingLeft * total) continue;
      const Index error = hypotheses[t].error;
      f(t) = error < 0 ? ratio(ss(t), terms[t].df, residual(t), residual_df())
                       : ratio(ss(t), terms[t].df, ss(error), terms[error].df);
    }
    return f;
  });
}

std::vector<TestResult> LinearModel::test_contrasts(const Matrix& contrasts,
                                                    const Shuffles& shuffles,
                                                    const Execution& execution) const {
  // Constraining the direction h adds h d' to the whole model's residuals, where d' = h' F' A.
  const Matrix& basis = fit_->basis;
  Matrix h = fit_->weights(contrasts);
  for (Index c = 0; c < h.cols(); ++c) h.col(c).normalize();
  const Matrix directions = product(basis, h), left = left_by(basis, fit_->coordinates);
  const Matrix d = inner_product(directions, fit_->coordinates);
  const double whole_ss = residual_ss();

  return fit_->shuffle(h.cols(), shuffles, execution, [&](const Matrix& common, const auto& moved) {
    // The whole model sees S + u d' of the shuffled residuals.
    const Matrix s = inner_product(basis, common + moved(left));
    const Matrix u = inner_product(basis, moved(directions));
    const Matrix along_h = inner_product(h, s), along_u = inner_product(u, s);
    const double unseen = whole_ss - s.squaredNorm();
    Vector f(h.cols());
    for (Index c = 0; c < h.cols(); ++c) {
      const double ss = (along_h.row(c) + h.col(c).dot(u.col(c)) * d.row(c)).squaredNorm();
      const double size = d.row(c).squaredNorm();
      const double residual =
          unseen + (1 - u.col(c).squaredNorm()) * size - 2 * along_u.row(c).dot(d.row(c));
      f(c) = ratio(ss, 1, std::max(residual, kRounding * (whole_ss + size)), residual_df());
    }
    return f;
  });
}

std::vector<TestResult> LinearModel::test_distances(const Matrix& contrasts, const Indices& reduced,
                                                    const Shuffles& shuffles,
                                                    const Execution& execution) const {
  const Matrix h = product(fit_->basis, fit_->weights(contrasts));
  const Matrix left = left_by(fit_->span(reduced, execution), fit_->coordinates);
  const Matrix fitted = fit_->coordinates - left;
  return fit_->shuffle(h.cols(), shuffles, execution, [&](const Matrix& common, const auto& moved) {
    return Vector(inner_product(h, fitted + common + moved(left)).rowwise().norm());
  });
}

WithinUnitsTest test_within_units(const Matrix& responses, const Matrix& reduced,
                                  const Matrix& tested, const Indices& units,
                                  const Shuffles& shuffles, const Execution& execution) {
  check_rows(responses);
  check_design(reduced, responses.rows());
  check_design(tested, responses.rows());
  const Index count = group_sizes(units, responses.rows()).size();
  const Matrix nuisance = extended({}, centred_within(reduced, units), execution);
  const Matrix larger = extended(nuisance, centred_within(tested, units), execution);
  const Matrix effect = larger.rightCols(larger.cols() - nuisance.cols());
  if (effect.cols() == 0) return {};

  // Reversing units turns part of the effect into nuisance. Dividing by the part that is left keeps
  // the test's level with few units (the standardised sign-flip score test).
  const auto df = static_cast<double>(effect.cols());
  const Matrix left = left_by(nuisance, centred_within(responses, units));
  const Matrix scores = products_by_unit(effect, left, units, count);
  const Matrix leaks = products_by_unit(effect, nuisance, units, count);
  const auto mean_square = [&](Index number) {
    const Matrix signs = shuffles.signs(number, count);
    const double kept = df - inner_product(signs, leaks).squaredNorm();
    return Vector::Constant(1, kept > 1e-9 ? inner_product(signs, scores).squaredNorm() / kept : 0);
  };
  TestResult test = run_tests(1, shuffles, seconds_for(scores.size()), execution, mean_square)[0];

  Vector shares = Vector::Zero(count);
  for (Index i = 0; i < effect.rows(); ++i) shares(units[i]) += effect.row(i).squaredNorm() / df;
  const double scatter =
      products_by_unit(effect, left_by(effect, left), units, count).squaredNorm();
  const double error = scatter / (df * (1 - shares.squaredNorm()));
  test.statistic /= error;
  test.shuffled /= error;
  return {test, effect.cols(), (shares.array() > 1e-12).count()};
}

}  // namespace shapemetric
