// A linear model by terms and units: its analysis of variance, its groups and its predictions.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>

#include "shapemetric/statistics/design.hpp"
#include "shapemetric/statistics/linear_model.hpp"
#include "shapemetric/statistics/phylogeny.hpp"

namespace shapemetric {

/// Doubts about a result, as sentences for the user, such as that there are too few units.
using Notices = std::vector<std::string>;

struct ModelOptions {
  /// Each term is tested after 1: the earlier terms; 2: all terms that do not contain it;
  /// 3: all other terms, with sum contrasts.
  int ss_type = 2;
  /// The true replicates, such as wells. A term that varies mostly between them is tested on their
  /// means, and any other by test_within_units. Sums of squares still describe the specimens. If
  /// the design has a factor of this name, its terms are tested against what is nested in them.
  std::optional<Factor> units = {};
  /// For generalised least squares, with one specimen per species.
  std::optional<Phylogeny> tree = {};
  /// For a term, the other term that it is tested against. An empty one is the residuals. Its
  /// levels are the term's units or, with `equal_spread` or given shuffles, F is the plain ratio.
  std::map<Term, Term> errors = {};
  /// Shuffles the responses themselves, in place of the residuals of each term's reduced model.
  bool shuffle_rows = false;
  /// Assumes that all specimens, or all units' means whatever their size, vary equally. See Spread.
  bool equal_spread = false;
  /// Pagel's lambda for the tree. Without one, it is the likeliest_lambda.
  std::optional<double> tree_lambda = {};
  /// If not empty, each specimen's block of units, from 0: the donor, say, where a unit is one
  /// donor's cells under one drug. If the blocks differ, the units are compared within them.
  Indices blocks = {};
};

struct AnovaRow {
  /// Such as "size:drug".
  std::string term;
  Index df = 0;
  double ss = 0;
  /// Its statistic is F. If the error has no degrees of freedom, F and z are NaN, and p is 1.
  TestResult test = {};
  /// What F divides by: "Residuals", another term, or the units.
  std::string error = {};
  Index error_df = 0;
};

struct AnovaTable {
  std::vector<AnovaRow> terms;
  Index residual_df = 0;
  double residual_ss = 0, total_ss = 0;
  Notices notices = {};
};

/// Tests of pairs of groups. Each vector has one entry per pair.
struct PairTests {
  /// {group, against}: every pair, or each other group and the control.
  GroupPairs pairs;
  /// `p_adjusted` has Holm's correction for the number of pairs.
  Vector z, p, p_adjusted;
  Notices notices;
};

struct PairwiseOptions {
  /// Compares every other group with this one only.
  std::optional<Index> control = {};
  /// Shuffles the residuals of the model of these terms, and tests `distance`. Otherwise each pair
  /// is tested against the model in which only that pair is equal.
  std::optional<std::vector<Term>> null_terms = {};
};

struct MeanComparisons : PairTests {
  /// Between the groups' average predictions, with the covariates at their overall mean.
  Vector distance;
  /// The same, once both groups have the whole sample's mix of the other factors. It is tested.
  Vector adjusted_distance;
  /// What chance gives between random halves of the group `against`, or of its units.
  Vector between_halves;
};

/// One entry per group.
struct Disparities {
  /// The number of specimens, their mean squared residual, and their part of the whole variance.
  Vector count, variance, partial;
  /// The variance without the bias from fitting the model, which shrinks a small group's residuals.
  /// It is what is tested, unless the spread is taken as equal. With units it is the mean of
  /// theirs, and on a tree it is per unit of branch length. NaN if the model fits a group exactly.
  Vector adjusted_variance;
};

struct DisparityComparisons : PairTests {
  /// The variance of the group, less that of the group `against`.
  Vector difference, adjusted_difference;
};

/// The cases to predict. Factors' codes are those of the design. A covariate that is left out is
/// held at its mean, and a factor is averaged over the sample's mix.
struct NewCases {
  Index count = 1;
  std::vector<Factor> factors = {};
  std::vector<Covariate> covariates = {};
};

/// Each specimen's place along the direction in which a covariate changes the responses.
struct RegressionScores {
  Vector observed, predicted;
};

/// Least squares of responses (specimens, coordinates), such as tangent vectors, on a design.
/// Only the tests shuffle. Immutable, and safe from many threads.
///
///   const ModelFit fit(vectors, {.factors = {drug}, .terms = {{"drug"}}}, {.units = wells});
///   const double p = fit.anova().terms[0].test.p;
class ModelFit {
 public:
  ModelFit(Matrix responses, Design design, ModelOptions options = {},
           const Execution& execution = {});

  /// The lambda that was given or estimated, if there is a tree.
  [[nodiscard]] std::optional<double> tree_lambda() const;

  /// Tests each term. With units, strata are still given per specimen.
  [[nodiscard]] AnovaTable anova(const Shuffles& shuffles = {},
                                 const Execution& execution = {}) const;

  /// Compares the levels of a factor of the design, or the combinations of several, which are
  /// numbered as cross_factors numbers them. If they have an error term, its levels are the units.
  [[nodiscard]] MeanComparisons compare_means(const std::vector<std::string>& factors,
                                              const PairwiseOptions& options = {},
                                              const Shuffles& shuffles = {},
                                              const Execution& execution = {}) const;

  /// How much each group varies about the model. The groups need not be in the design.
  [[nodiscard]] Disparities disparities(const Factor& groups) const;
  [[nodiscard]] DisparityComparisons compare_disparities(const Factor& groups,
                                                         std::optional<Index> control = {},
                                                         const Shuffles& shuffles = {},
                                                         const Execution& execution = {}) const;

  /// (columns of the design, coordinates). A factor's first level is the reference or, with sums
  /// of squares of type 3, its last level is minus the sum of the others.
  [[nodiscard]] const Matrix& coefficients() const;
  /// Such as "Intercept" and "size:drug[taxol]".
  [[nodiscard]] std::vector<std::string> coefficient_names() const;
  /// (specimens, coordinates).
  [[nodiscard]] Matrix residuals() const;
  /// (cases, coordinates). Refuses a case that the data do not determine.
  [[nodiscard]] Matrix predict(const NewCases& cases = {}, const Execution& execution = {}) const;
  /// If the covariate's slope differs between groups, the direction is their average.
  [[nodiscard]] RegressionScores regression_scores(const std::string& covariate) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// Refuses what ModelFit would refuse in a design of this many specimens, so that a mistake is
/// found before the responses are computed.
void check_model(Index specimens, const Design& design, const ModelOptions& options = {});

}  // namespace shapemetric
