// Comparing the groups of a fitted model: their means, and their spreads.
#include <algorithm>
#include <cmath>
#include <iterator>
#include <stdexcept>

#include "shapemetric/statistics/groups.hpp"
#include "statistics/model_state.hpp"
#include "statistics/numbering.hpp"
#include "statistics/rows.hpp"
#include "statistics/spread.hpp"

namespace shapemetric {
namespace {

constexpr Index kMostGroupPairs = 20'000;

GroupPairs choose_pairs(const Factor& groups, Index specimens, std::optional<Index> control) {
  const Index count = group_sizes(groups.codes, specimens).size();
  if (count < 2) {
    throw std::invalid_argument("there is only one group, '" + groups.level_name(0) + "'");
  }
  GroupPairs pairs;
  if (control) {
    if (*control < 0 || *control >= count) {
      throw std::invalid_argument("the control is not among the groups");
    }
    for (Index group = 0; group < count; ++group) {
      if (group != *control) pairs.push_back({group, *control});
    }
    return pairs;
  }
  if (count * (count - 1) / 2 > kMostGroupPairs) {
    throw std::invalid_argument(std::to_string(count) + " groups make over " +
                                std::to_string(kMostGroupPairs) + " pairs: name a control");
  }
  for (Index against = 0; against < count; ++against) {
    for (Index group = against + 1; group < count; ++group) pairs.push_back({group, against});
  }
  return pairs;
}

// For each pair, the row of its group less that of the group `against`.
Matrix pair_differences(const Matrix& rows, const GroupPairs& pairs) {
  Matrix differences(std::ssize(pairs), rows.cols());
  for (Index k = 0; k < differences.rows(); ++k) {
    differences.row(k) = rows.row(pairs[k][0]) - rows.row(pairs[k][1]);
  }
  return differences;
}

void record_pair_tests(const std::vector<TestResult>& tests, PairTests& result) {
  result.z.resize(std::ssize(tests));
  result.p.resize(std::ssize(tests));
  for (Index k = 0; k < result.p.size(); ++k) {
    result.z(k) = tests[k].z;
    result.p(k) = tests[k].p;
  }
  result.p_adjusted = holm_adjusted(result.p);
}

void note_if_few_shuffles(const Shuffles& shuffles, PairTests& result) {
  const Index pairs = std::ssize(result.pairs);
  const double reachable = kSignificant * static_cast<double>(shuffles.count + 1);
  if (reachable < 1 || static_cast<double>(pairs) <= reachable) return;
  const auto needed = std::lround(static_cast<double>(pairs) / kSignificant) - 1;
  result.notices.push_back("with " + std::to_string(pairs) +
                           " comparisons, no adjusted p can reach 0.05 in under " +
                           std::to_string(needed) + " permutations");
}

Vector distances_between_halves(const Matrix& residuals, const Factor& groups,
                                const std::optional<Factor>& units, const GroupPairs& pairs) {
  const std::vector<Indices> members = rows_by_group(groups.codes);
  Vector distances(std::ssize(pairs));
  for (Index k = 0; k < distances.size(); ++k) {
    const Indices& against = members[pairs[k][1]];
    if (k > 0 && pairs[k][1] == pairs[k - 1][1]) {
      distances(k) = distances(k - 1);
    } else {
      distances(k) = distance_between_halves(units ? Replicates(*units, against).means(residuals)
                                                   : reordered(residuals, against));
    }
  }
  return distances;
}

// Columns that span the fits X b with c b = 0. The constraint is solved for c's largest entry.
Matrix constrain_design(const Matrix& design, const Eigen::RowVectorXd& contrast) {
  Index pivot = 0;
  if (contrast.cwiseAbs().maxCoeff(&pivot) == 0) return design;
  return design - product(design.col(pivot), contrast / contrast(pivot));
}

bool lies_among(const Term& term, const std::vector<std::string>& names) {
  return std::ranges::all_of(
      term, [&](const std::string& name) { return std::ranges::count(names, name) > 0; });
}

// The term that these factors' effects are tested against. Empty for the residuals.
Term error_term_of(const std::vector<std::string>& factors, const std::map<Term, Term>& errors) {
  Term found;
  for (const auto& [term, error] : errors) {
    if (!lies_among(term, factors) || lies_among(error, factors)) continue;
    if (!found.empty() && !std::ranges::is_permutation(found, error)) {
      throw std::invalid_argument(
          "these factors have different error terms: compare one at a time, or name the "
          "replicates with units");
    }
    found = error;
  }
  return found;
}

}  // namespace

MeanComparisons ModelFit::compare_means(const std::vector<std::string>& factors,
                                        const PairwiseOptions& options, const Shuffles& shuffles,
                                        const Execution& execution) const {
  const State& fit = *state_;
  if (const Term error = error_term_of(factors, fit.options.errors);
      !error.empty() && !options.null_terms) {
    return fit.with_units(fit.layout.design_without(error), fit.units_of_error(error), execution)
        .compare_means(factors, options, shuffles, execution);
  }
  bool by_units = fit.replicates.has_value();
  if (by_units && fit.layout.has_factor(fit.replicates->name())) {
    // Effects of the units would absorb those of the factors that the groups are adjusted for.
    Design outer = fit.layout.design_without({fit.replicates->name()});
    const auto is_outer = [&](const std::string& name) {
      return std::ranges::count(outer.factors, name, &Factor::name) > 0;
    };
    if (std::ranges::all_of(factors, is_outer)) {
      return ModelFit(fit.responses, std::move(outer), fit.options, execution)
          .compare_means(factors, options, shuffles, execution);
    }
    by_units = false;  // The units themselves are compared by their specimens.
  }
  if (options.null_terms && by_units) {
    throw std::invalid_argument("null cannot be combined with units: fit the model without them");
  }
  std::vector<Factor> compared;
  for (const std::string& name : factors) compared.push_back(fit.layout.factor(name));
  const Factor groups = cross_factors(compared);
  MeanComparisons result;
  result.pairs = choose_pairs(groups, fit.matrix.rows(), options.control);

  // Two rows of the design stand for each group. `own_mix` averages over the other factors as they
  // occur in that group. `common_mix` averages over them as they occur in the whole sample, so that
  // an imbalance is not taken for an effect. In a nested design only the first may exist.
  const Matrix own_mix = fit.layout.group_rows(groups.codes);
  if (!fit.determines(own_mix)) {
    throw std::invalid_argument("the groups' means are confounded with a covariate of the model");
  }
  const Indices first = first_rows(groups.codes);
  for (Factor& factor : compared) factor.codes = entries_at(factor.codes, first);
  Matrix common_mix =
      fit.layout.rows_for({.count = std::ssize(first), .factors = compared}, execution);
  if (!fit.determines(common_mix)) common_mix = own_mix;

  std::vector<TestResult> tests;
  if (by_units) {
    tests = fit.test_pairs_by_units(groups, common_mix, shuffles, result, execution);
  } else if (options.null_terms) {
    Indices places;
    for (const Term& term : *options.null_terms) places.push_back(fit.layout.term_place(term));
    tests = fit.model.test_distances(own_mix, result.pairs, fit.layout.columns_of_terms(places),
                                     shuffles, execution);
  } else {
    tests = fit.model.test_contrasts(common_mix, result.pairs, shuffles, fit.spread(), execution);
  }
  record_pair_tests(tests, result);
  note_if_few_shuffles(shuffles, result);

  const auto distances = [&](const Matrix& rows) -> Vector {
    return pair_differences(product(rows, coefficients()), result.pairs).rowwise().norm();
  };
  result.distance = distances(own_mix);
  result.adjusted_distance = distances(common_mix);
  result.between_halves = distances_between_halves(
      residuals(), groups, by_units ? fit.options.units : std::nullopt, result.pairs);
  return result;
}

// Two groups that occur in the same units are compared within those, and others between units.
std::vector<TestResult> ModelFit::State::test_pairs_by_units(const Factor& groups,
                                                             const Matrix& means,
                                                             const Shuffles& shuffles,
                                                             PairTests& result,
                                                             const Execution& execution) const {
  const std::string what = "the levels of '" + groups.name + "'";
  std::vector<TestResult> tests;
  const double within = replicates->variance_within(residuals());
  const auto test_between = [&](const Replicates& units, const GroupPairs& pairs) {
    const LinearModel of_means = fit_means(units, within, execution);
    const Shuffles of_units = units.shuffles_of_units(shuffles);
    Matrix rows = Matrix::Zero(means.rows(), of_means.coefficients().rows());
    rows.leftCols(means.cols()) = means;  // The blocks cancel in every difference.
    const std::vector<bool> known = of_means.estimable(pair_differences(rows, pairs));
    const bool all_known = std::ranges::find(known, false) == known.end();
    const double least_p =
        units.note_if_few(what, units.per_unit(groups.codes),
                          all_known ? of_means.residual_df() : 0, of_units, result.notices);
    const std::vector<TestResult> found =
        of_means.test_contrasts(rows, pairs, of_units, spread(), execution);
    for (std::size_t k = 0; k < found.size(); ++k) {
      tests.push_back(TestWithError(found[k], known[k] ? of_means.residual_df() : 0).test);
      if (!options.equal_spread && all_known) tests.back().p = std::max(tests.back().p, least_p);
    }
  };
  if (replicates->is_constant_within(groups.codes)) {
    test_between(*replicates, result.pairs);
    return tests;
  }

  const Matrix contrasts = pair_differences(means, result.pairs);
  const std::vector<Indices> members = rows_by_group(groups.codes);
  for (Index k = 0; k < contrasts.rows(); ++k) {
    Indices both;
    std::ranges::merge(members[result.pairs[k][0]], members[result.pairs[k][1]],
                       std::back_inserter(both));
    const Replicates of_pair(*options.units, both);
    if (of_pair.is_constant_within(groups.codes)) {
      test_between(of_pair, {result.pairs[k]});
    } else {
      const Matrix reduced = constrain_design(matrix, contrasts.row(k));
      const Matrix tested = product(matrix, contrasts.row(k).transpose());
      tests.push_back(
          replicates
              ->test_within(what, responses, reduced, tested, shuffles, result.notices, execution)
              .test);
    }
  }
  return tests;
}

// A residual's expected square is (1 - leverage) times the variance. Of a unit's residuals, the
// model shrinks only their mean, by the sum of their leverages.
Variances ModelFit::State::variances(bool of_units, const Indices& groups) const {
  const Vector squares = model.residual_squares(), leverages = model.leverages();
  if (!of_units) {
    const Vector freedom = 1 - leverages.array();
    return {squares.cwiseQuotient(freedom.cwiseMax(kLeastFreedom)), freedom,
            Vector::Ones(squares.size())};
  }
  const Vector sizes = group_sizes(options.units->codes, squares.size());
  const Vector of_means = replicates->means(residuals()).rowwise().squaredNorm();
  const Vector leverage = replicates->means(leverages);
  Variances result{replicates->means(squares), Vector::Ones(sizes.size()), {}};
  for (Index unit = 0; unit < sizes.size(); ++unit) {
    if (const double left = 1 - sizes(unit) * leverage(unit); left > kLeastFreedom) {
      const double between = of_means(unit) / left;
      const double total = result.values(unit) - of_means(unit) + between;
      if (total > 0) result.freedom(unit) = 1 - (1 - left) * between / total;
      result.values(unit) = total;
    } else if (1 - leverage(unit) > kLeastFreedom) {
      result.values(unit) /= 1 - leverage(unit);
    } else {
      result.freedom(unit) = 0;
    }
  }
  const Matrix centres = reordered(group_means(result.values, groups), groups);
  const Matrix shares = group_sizes(groups, sizes.size()).cwiseInverse();
  result.precision =
      replicates->precisions(replicates->variance_within(squares),
                             (result.values - centres).squaredNorm(), reordered(shares, groups));
  return result;
}

Disparities ModelFit::disparities(const Factor& groups) const {
  const Matrix squares = residuals().rowwise().squaredNorm();
  const Vector count = group_sizes(groups.codes, squares.rows());
  const Vector variance = group_means(squares, groups.codes);

  const std::optional<Replicates>& units = state_->replicates;
  const bool of_units = units && units->is_constant_within(groups.codes);
  const Indices codes = of_units ? units->per_unit(groups.codes) : groups.codes;
  const Variances found = state_->variances(of_units, codes);
  const Vector weights = (found.freedom.array() < kLeastFreedom).select(0, found.precision);
  const Vector adjusted = group_means(weights.cwiseProduct(found.values), codes)
                              .cwiseQuotient(group_means(weights, codes));
  return {count, variance, variance.cwiseProduct(count) / (count.sum() - 1), adjusted};
}

DisparityComparisons ModelFit::compare_disparities(const Factor& groups,
                                                   std::optional<Index> control,
                                                   const Shuffles& shuffles,
                                                   const Execution& execution) const {
  DisparityComparisons result;
  result.pairs = choose_pairs(groups, state_->matrix.rows(), control);
  const auto compare_by = [&](Factor units) {
    return state_->with_units(state_->layout.design(), std::move(units), execution)
        .compare_disparities(groups, control, shuffles, execution);
  };
  std::vector<std::string> shared_by_groups;
  const Replicates whole_groups(groups, state_->matrix.rows());
  for (const Factor& factor : state_->layout.factors()) {
    if (whole_groups.is_constant_within(factor.codes)) shared_by_groups.push_back(factor.name);
  }
  if (const Term error = error_term_of(shared_by_groups, state_->options.errors); !error.empty()) {
    return compare_by(state_->units_of_error(error));
  }
  const std::optional<Replicates>& units = state_->replicates;
  if (units && !units->is_constant_within(groups.codes)) {
    return compare_by(
        {units->name() + " in each group", cross_factors({*state_->options.units, groups}).codes});
  }
  const Disparities found = disparities(groups);
  result.difference = pair_differences(found.variance, result.pairs);
  result.adjusted_difference = pair_differences(found.adjusted_variance, result.pairs);

  const Indices codes = units ? units->per_unit(groups.codes) : groups.codes;
  const Shuffles chosen = units ? units->shuffles_of_units(shuffles) : shuffles;
  if (units) {
    units->note_if_few("disparities", codes, units->count() - found.count.size(), chosen,
                       result.notices);
  }
  if (state_->options.equal_spread) {
    Matrix squares = residuals().rowwise().squaredNorm();
    if (units) squares = units->means(squares);
    record_pair_tests(test_differences(squares, codes, result.pairs, chosen, execution), result);
  } else {
    const Variances variances = state_->variances(units.has_value(), codes);
    record_pair_tests(test_variances(variances, codes, result.pairs, chosen, execution), result);
  }
  return result;
}

}  // namespace shapemetric
