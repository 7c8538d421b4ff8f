// The analysis of variance of a fitted model: what each term is tested after, and against.
#include <algorithm>
#include <optional>
#include <stdexcept>
#include <utility>

#include "statistics/bases.hpp"
#include "statistics/model_state.hpp"
#include "statistics/numbering.hpp"

namespace shapemetric {
namespace {

// With no more coordinates than this, the data say little about lambda.
constexpr Index kFewCoordinates = 3;

// The places of the terms that are fitted before the one at `place`.
Indices reduced_terms(const DesignLayout& layout, Index place, int ss_type) {
  const auto& terms = layout.terms();
  Indices reduced;
  for (Index other = 0; other < std::ssize(terms); ++other) {
    const bool contains_it =
        std::ranges::includes(terms[other].variable_names, terms[place].variable_names);
    if (ss_type == 1 ? other < place : ss_type == 2 ? !contains_it : other != place) {
      reduced.push_back(other);
    }
  }
  return reduced;
}

// Whether the term at `outer`, with the terms that it includes, spans the one at `inner`.
bool absorbs(const DesignLayout& layout, const LinearModel& model, Index outer, Index inner,
             const Execution& execution) {
  const auto& terms = layout.terms();
  Indices included;
  for (Index t = 0; t < std::ssize(terms); ++t) {
    if (std::ranges::includes(terms[outer].variable_names, terms[t].variable_names)) {
      included.push_back(t);
    }
  }
  return model.effect({layout.columns_of_terms(included), terms[inner].columns}, execution).df == 0;
}

// The factor that the formula nests directly in the term at `place`, as units.
std::optional<Factor> nested_factor(const DesignLayout& layout, Index place) {
  const std::set<std::string>& outer = layout.terms()[place].variable_names;
  for (const DesignLayout::TermColumns& term : layout.terms()) {
    const std::set<std::string>& names = term.variable_names;
    if (!term.is_nested() || names.size() != outer.size() + 1) continue;
    if (!std::ranges::includes(names, outer)) continue;
    std::vector<Factor> factors;
    std::string inner;
    for (const std::string& name : names) {
      if (layout.has_factor(name)) factors.push_back(layout.factor(name));
      if (!outer.contains(name)) inner = name;
    }
    if (factors.size() == names.size()) return Factor{inner, cross_factors(factors).codes};
  }
  return {};
}

// For each term, the place of the term that it is tested against, or -1 for the residuals.
Indices error_places(const DesignLayout& layout, const std::map<Term, Term>& errors) {
  Indices places(layout.terms().size(), -1);
  for (const auto& [term, error] : errors) {
    if (!error.empty()) places[layout.term_place(term)] = layout.term_place(error);
  }
  return places;
}

// Refuses a term that adds nothing, and notes one that adds less than its columns promise.
void check_term_df(const DesignLayout& layout, Index place, Index df, const Indices& reduced,
                   Notices& notices) {
  const DesignLayout::TermColumns& term = layout.terms()[place];
  std::vector<std::string> names;
  for (const Index other : reduced) names.push_back(layout.terms()[other].name);
  const std::string name = "'" + term.name + "'";
  const std::string others = names.empty() ? "the intercept" : quote_names(names);
  const std::string empty_cell = " has an empty cell: no shape has " + term.empty_cell + ".";
  const std::string kept =
      std::to_string(df) + " of its " + std::to_string(term.columns.size()) + " degrees of freedom";
  if (df == 0) {
    throw std::invalid_argument(
        name + " is collinear with " + others + ", so it has nothing to explain." +
        (term.empty_cell.empty() ? "" : " It" + empty_cell) +
        " Leave one out or, if one is nested in the other, write outer / inner");
  }
  if (!term.empty_cell.empty()) {
    notices.push_back(name + empty_cell + " It is tested on the other cells, with " + kept);
  } else if (df < std::ssize(term.columns) && !term.is_nested()) {
    notices.push_back(name + " is partly collinear with " + others + ", and keeps " + kept);
  }
}

void record_test(AnovaRow& row, const std::string& error, TestWithError outcome) {
  row.test = std::move(outcome.test);
  row.error = error;
  row.error_df = outcome.error_df;
}

}  // namespace

std::vector<Hypothesis> ModelFit::State::list_terms(AnovaTable& table,
                                                    const Execution& execution) const {
  const Indices errors = error_places(layout, options.errors);
  std::vector<Hypothesis> hypotheses;
  for (Index t = 0; t < std::ssize(errors); ++t) {
    Indices reduced = reduced_terms(layout, t, options.ss_type);
    Hypothesis hypothesis{layout.columns_of_terms(reduced), layout.terms()[t].columns, errors[t],
                          options.shuffle_rows, spread()};
    Effect effect = model.effect(hypothesis, execution);
    if (effect.df == 0 && options.ss_type == 2) {
      // A term can also contain another through the data, as animals do their sex.
      std::erase_if(reduced, [&](Index other) {
        return absorbs(layout, model, other, t, execution) &&
               !absorbs(layout, model, t, other, execution);
      });
      hypothesis.reduced = layout.columns_of_terms(reduced);
      effect = model.effect(hypothesis, execution);
    }
    hypotheses.push_back(std::move(hypothesis));
    check_term_df(layout, t, effect.df, reduced, table.notices);
    table.terms.push_back({layout.terms()[t].name, effect.df, effect.ss});
  }
  return hypotheses;
}

AnovaTable ModelFit::anova(const Shuffles& shuffles, const Execution& execution) const {
  const DesignLayout& layout = state_->layout;
  const LinearModel& model = state_->model;
  const ModelOptions& options = state_->options;
  AnovaTable table{{}, model.residual_df(), model.residual_ss(), model.total_ss()};
  const std::vector<Hypothesis> hypotheses = state_->list_terms(table, execution);

  Indices by_units, by_specimens;
  for (Index t = 0; t < std::ssize(hypotheses); ++t) {
    if (!options.units) {
      by_specimens.push_back(t);
    } else if (!layout.terms()[t].variable_names.contains(options.units->name)) {
      by_units.push_back(t);
    } else if (const std::optional<Factor> inner = nested_factor(layout, t)) {
      state_->test_terms_by_units({*inner, state_->matrix.rows()}, hypotheses, {t}, shuffles, table,
                                  execution);
    } else {
      by_specimens.push_back(t);
    }
  }
  if (state_->replicates) {
    state_->test_terms_by_units(*state_->replicates, hypotheses, by_units, shuffles, table,
                                execution);
  }
  if (by_specimens.empty()) return table;

  // With error terms there are no units, so that every term keeps its place.
  std::vector<Hypothesis> chosen;
  for (const Index t : by_specimens) chosen.push_back(hypotheses[t]);
  std::vector<TestResult> tests = model.test(chosen, shuffles, execution);
  const AnovaRow residuals{"Residuals", table.residual_df};
  for (std::size_t k = 0; k < tests.size(); ++k) {
    const Index t = by_specimens[k], against = chosen[k].error;
    if (options.tree && state_->is_lambda_estimated &&
        state_->responses.cols() <= kFewCoordinates && against < 0) {
      // A term that fits by chance also pulls lambda its way, so it must hold without that help.
      const TestResult null =
          state_->test_at_null_lambda(*options.tree, chosen[k], shuffles, execution);
      tests[k].p = std::max(tests[k].p, null.p);
      tests[k].z = std::min(tests[k].z, null.z);
    }
    const AnovaRow& error = against < 0 ? residuals : table.terms[against];
    record_test(table.terms[t], error.term, {tests[k], error.df});
  }
  // A ratio of two mean squares holds only for equal spread. Given shuffles are those of that test.
  if (options.equal_spread || !shuffles.given.empty()) return table;
  for (const auto& [term, error] : options.errors) {
    if (error.empty()) continue;
    AnovaRow tested = state_->test_by_levels(term, error, shuffles, table.notices, execution);
    record_test(table.terms[layout.term_place(term)], tested.error,
                {std::move(tested.test), tested.error_df});
  }
  return table;
}

AnovaRow ModelFit::State::test_by_levels(const Term& term, const Term& error,
                                         const Shuffles& shuffles, Notices& notices,
                                         const Execution& execution) const {
  const DesignLayout::TermColumns& tested = layout.terms()[layout.term_place(term)];
  const DesignLayout::TermColumns& against = layout.terms()[layout.term_place(error)];
  const auto is_factor = [&](const std::string& name) { return layout.has_factor(name); };
  if (options.tree || !std::ranges::all_of(error, is_factor) ||
      std::ranges::includes(tested.variable_names, against.variable_names)) {
    throw std::invalid_argument(
        "'" + tested.name + "' can be tested against '" + against.name +
        "' only if all shapes vary equally. Pass equal_spread to assume that, or name the "
        "replicates with units, in place of error");
  }
  const ModelFit fit = with_units(layout.design_without(error), units_of_error(error), execution);
  const State& outer = *fit.state_;
  const Index place = outer.layout.term_place(term);
  AnovaTable table;
  const std::vector<Hypothesis> hypotheses = outer.list_terms(table, execution);
  table.notices = notices;  // The whole model's terms have had their notices already.
  outer.test_terms_by_units({units_of_error(error), matrix.rows()}, hypotheses, {place}, shuffles,
                            table, execution);
  notices = table.notices;
  return table.terms[place];
}

TestResult ModelFit::State::test_at_null_lambda(const Phylogeny& tree, const Hypothesis& hypothesis,
                                                const Shuffles& shuffles,
                                                const Execution& execution) const {
  const Matrix reduced = columns_of(matrix, hypothesis.reduced);
  const Phylogeny scaled = tree.with_lambda(likeliest_lambda(responses, reduced, tree, execution));
  const LinearModel refit(scaled.whiten(responses), scaled.whiten(matrix), {}, execution);
  return refit.test({hypothesis}, shuffles, execution)[0];
}

// A term is tested where most of its variation lies: on the units' means, or within the units. The
// size of a fly's two wings varies mostly between flies, and that of cells mostly within wells.
void ModelFit::State::test_terms_by_units(const Replicates& units,
                                          const std::vector<Hypothesis>& hypotheses,
                                          const Indices& places, const Shuffles& shuffles,
                                          AnovaTable& table, const Execution& execution) const {
  const LinearModel of_means = fit_means(units, units.variance_within(residuals()), execution);
  const Shuffles of_units = units.shuffles_of_units(shuffles);
  for (const Index t : places) {
    const Hypothesis& hypothesis = hypotheses[t];
    AnovaRow& row = table.terms[t];
    const std::string what = "'" + row.term + "'";
    Hypothesis after_blocks = hypothesis;
    for (Index j = matrix.cols(); j < of_means.coefficients().rows(); ++j) {
      after_blocks.reduced.push_back(j);
    }
    const Index df = of_means.effect(after_blocks, execution).df > 0 ? of_means.residual_df() : 0;
    std::optional<Indices> groups = units.number_by(matrix, hypothesis.tested);
    if (!groups && df > 0 && units.share_between(model.effect_basis(hypothesis, execution)) > 0.5) {
      groups = all_rows(units.count());
    }
    if (groups) {
      const double least_p = units.note_if_few(what, *groups, df, of_units, table.notices);
      TestResult test = of_means.test({after_blocks}, of_units, execution)[0];
      // Weights tell apart arrangements that hold the same evidence.
      if (!options.equal_spread) test.p = std::max(test.p, least_p);
      record_test(row, units.name(), {std::move(test), df});
    } else {
      const Matrix reduced = columns_of(matrix, hypothesis.reduced);
      const Matrix tested = columns_of(matrix, hypothesis.tested);
      record_test(
          row, units.name(),
          units.test_within(what, responses, reduced, tested, shuffles, table.notices, execution));
    }
  }
}

}  // namespace shapemetric
