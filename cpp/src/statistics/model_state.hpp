// What a ModelFit holds. Its methods are in model_fit.cpp, anova.cpp and comparisons.cpp.
#pragma once

#include "statistics/design_layout.hpp"
#include "statistics/replicates.hpp"

namespace shapemetric {

struct ModelFit::State {
  State(Matrix values, Design design, ModelOptions choices, const Execution& execution);

  Matrix responses;
  bool is_lambda_estimated;
  /// With a tree, its `tree_lambda` is set.
  ModelOptions options;
  DesignLayout layout;
  /// (specimens, columns). Neither it nor `responses` is whitened by a tree, but `model` is.
  Matrix matrix;
  LinearModel model;
  std::optional<Replicates> replicates;

  /// Whether the data determine the prediction for every one of these rows of a design.
  [[nodiscard]] bool determines(const Matrix& rows) const;

  [[nodiscard]] Spread spread() const {
    return options.equal_spread ? Spread::equal : Spread::unequal;
  }
  [[nodiscard]] Matrix residuals() const;
  /// The model of the units' means, without the terms of the units' own factor. `within` is the
  /// variance within them. If the blocks differ, its design ends with a column for each.
  [[nodiscard]] LinearModel fit_means(const Replicates& units, double within,
                                      const Execution& execution) const;

  /// The same model, with these units in place of its error terms.
  [[nodiscard]] ModelFit with_units(Design design, Factor units, const Execution& execution) const;
  /// The combinations of an error term's factors, as the replicates that it stands for.
  [[nodiscard]] Factor units_of_error(const Term& error) const;

  /// Adds an untested row for each term, and returns what each is to be tested by.
  [[nodiscard]] std::vector<Hypothesis> list_terms(AnovaTable& table,
                                                   const Execution& execution) const;
  /// The row of a term, tested with the levels of its error term as the units.
  [[nodiscard]] AnovaRow test_by_levels(const Term& term, const Term& error,
                                        const Shuffles& shuffles, Notices& notices,
                                        const Execution& execution) const;
  /// The test at the lambda that is likeliest if the hypothesis is true.
  [[nodiscard]] TestResult test_at_null_lambda(const Phylogeny& tree, const Hypothesis& hypothesis,
                                               const Shuffles& shuffles,
                                               const Execution& execution) const;
  /// Fills in the tests of the rows at these `places`, from the units.
  void test_terms_by_units(const Replicates& units, const std::vector<Hypothesis>& hypotheses,
                           const Indices& places, const Shuffles& shuffles, AnovaTable& table,
                           const Execution& execution) const;
  /// Row g of `means` is the row of the design that stands for group g.
  [[nodiscard]] std::vector<TestResult> test_pairs_by_units(const Factor& groups,
                                                            const Matrix& means,
                                                            const Shuffles& shuffles,
                                                            PairTests& result,
                                                            const Execution& execution) const;
  /// Each specimen's or unit's estimate of the variance about the model. `groups` has one entry for
  /// each of those.
  [[nodiscard]] Variances variances(bool of_units, const Indices& groups) const;
};

}  // namespace shapemetric
