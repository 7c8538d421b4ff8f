// Fitting a model by terms, and what follows without a test.
#include <algorithm>
#include <stdexcept>
#include <utility>

#include "statistics/model_state.hpp"
#include "statistics/rows.hpp"

namespace shapemetric {
namespace {

// Blocks cost the units degrees of freedom, so they must leave at most this share of their
// variance.
constexpr double kMostLeftByBlocks = 0.5;

DesignLayout lay_out(Index specimens, Design design, const ModelOptions& options) {
  if (options.ss_type < 1 || options.ss_type > 3) {
    throw std::invalid_argument("ss_type must be 1, 2 or 3");
  }
  if (options.tree_lambda && !options.tree) throw std::invalid_argument("tree_lambda needs a tree");
  if (options.tree_lambda && !(*options.tree_lambda >= 0 && *options.tree_lambda <= 1)) {
    throw std::invalid_argument("tree_lambda must be from 0 to 1");
  }
  if (options.units) {
    group_sizes(options.units->codes, specimens);
    if (options.tree || !options.errors.empty()) {
      throw std::invalid_argument(
          "units cannot be combined with error or tree: each says what varies");
    }
  }
  if (!options.blocks.empty()) {
    group_sizes(options.blocks, specimens);
    if (!options.units ||
        !Replicates(*options.units, specimens).is_constant_within(options.blocks)) {
      throw std::invalid_argument("blocks need units, each of which lies in one block");
    }
  }
  DesignLayout layout(std::move(design), specimens, options.ss_type == 3);
  for (const auto& [term, error] : options.errors) {
    const Index place = layout.term_place(term);
    if (!error.empty() && layout.term_place(error) == place) {
      throw std::invalid_argument("'" + layout.terms()[place].name +
                                  "' cannot be tested against itself");
    }
  }
  for (const DesignLayout::TermColumns& term : layout.terms()) {
    if (options.ss_type == 3 && !term.empty_cell.empty()) {
      throw std::invalid_argument("'" + term.name + "' has an empty cell: no shape has " +
                                  term.empty_cell +
                                  ". Sums of squares of type 3 need every cell; use type 1 or 2");
    }
  }
  return layout;
}

// Sets the options' tree_lambda, if it has to be estimated.
LinearModel fit_least_squares(const Matrix& responses, const Matrix& design, const Indices& cells,
                              ModelOptions& options, const Execution& execution) {
  if (!options.tree) return {responses, design, cells, execution};
  if (!options.tree_lambda) {
    options.tree_lambda = likeliest_lambda(responses, design, *options.tree, execution);
  }
  const Phylogeny tree = options.tree->with_lambda(*options.tree_lambda);
  // Whitening mixes the rows, so that those of one cell no longer resemble each other.
  return {tree.whiten(responses), tree.whiten(design), {}, execution};
}

Matrix with_block_columns(const Matrix& design, const Indices& blocks) {
  Matrix wider = Matrix::Zero(design.rows(), design.cols() + std::ranges::max(blocks) + 1);
  wider.leftCols(design.cols()) = design;
  for (Index i = 0; i < design.rows(); ++i) wider(i, design.cols() + blocks[i]) = 1;
  return wider;
}

double residual_variance(const LinearModel& model) {
  return model.residual_ss() / static_cast<double>(model.residual_df());
}

}  // namespace

void check_model(Index specimens, const Design& design, const ModelOptions& options) {
  lay_out(specimens, design, options);
}

ModelFit::State::State(Matrix values, Design design, ModelOptions choices,
                       const Execution& execution)
    : responses(std::move(values)),
      is_lambda_estimated(choices.tree && !choices.tree_lambda),
      options(std::move(choices)),
      layout(lay_out(responses.rows(), std::move(design), options)),
      matrix(layout.matrix()),
      model(fit_least_squares(responses, matrix, layout.cells(), options, execution)) {
  if (model.residual_df() == 0) {
    throw std::invalid_argument(
        "the model has as many effects as there are shapes (" + std::to_string(matrix.rows()) +
        "), so no variation is left to test against. Leave out its last interaction, or a term "
        "that gives each shape a level of its own");
  }
  if (options.units) replicates.emplace(*options.units, responses.rows());
}

bool ModelFit::State::determines(const Matrix& rows) const {
  const std::vector<bool> known = model.estimable(rows);
  return std::find(known.begin(), known.end(), false) == known.end();
}

ModelFit ModelFit::State::with_units(Design design, Factor units,
                                     const Execution& execution) const {
  ModelOptions changed = options;
  changed.errors.clear();
  changed.units = std::move(units);
  return {responses, std::move(design), std::move(changed), execution};
}

Factor ModelFit::State::units_of_error(const Term& error) const {
  std::vector<Factor> factors;
  for (const std::string& name : error) {
    if (!layout.has_factor(name)) {
      throw std::invalid_argument("groups cannot be compared against a term of the covariate '" +
                                  name + "': name the replicates with units, in place of error");
    }
    factors.push_back(layout.factor(name));
  }
  return {layout.terms()[layout.term_place(error)].name, cross_factors(factors).codes};
}

LinearModel ModelFit::State::fit_means(const Replicates& units, double within,
                                       const Execution& execution) const {
  Matrix values = units.means(responses);
  Matrix design = layout.without_variable(units.means(matrix), units.name());
  const Indices of_units = units.cells_of_units(layout.factors());
  LinearModel plain(values, design, of_units, execution);
  if (!options.blocks.empty()) {
    Matrix wider = with_block_columns(design, units.per_unit(options.blocks));
    LinearModel blocked(values, wider, of_units, execution);
    if (blocked.residual_df() > 0 &&
        residual_variance(blocked) < kMostLeftByBlocks * residual_variance(plain)) {
      design = std::move(wider);
      plain = std::move(blocked);
    }
  }
  if (options.equal_spread) return plain;
  const Vector precision = units.precisions(within, plain.residual_ss(), plain.leverages());
  values.array().colwise() *= precision.array();
  design.array().colwise() *= precision.array();
  return {values, design, of_units, execution};
}

ModelFit::ModelFit(Matrix responses, Design design, ModelOptions options,
                   const Execution& execution)
    : state_(std::make_shared<const State>(std::move(responses), std::move(design),
                                           std::move(options), execution)) {}

std::optional<double> ModelFit::tree_lambda() const {
  return state_->options.tree_lambda;
}

const Matrix& ModelFit::coefficients() const {
  return state_->model.coefficients();
}

std::vector<std::string> ModelFit::coefficient_names() const {
  return state_->layout.column_names();
}

Matrix ModelFit::residuals() const {
  return state_->residuals();
}

Matrix ModelFit::State::residuals() const {
  Matrix left = sparse_product(matrix, model.coefficients());
  left = responses - left;
  return left;
}

Matrix ModelFit::predict(const NewCases& cases, const Execution& execution) const {
  const Matrix rows = state_->layout.rows_for(cases, execution);
  const std::vector<bool> known = state_->model.estimable(rows);
  if (const auto unknown = std::find(known.begin(), known.end(), false); unknown != known.end()) {
    throw std::invalid_argument("row " + std::to_string(unknown - known.begin()) +
                                " cannot be predicted: the data lack its combination");
  }
  return product(rows, coefficients());
}

RegressionScores ModelFit::regression_scores(const std::string& covariate) const {
  const Matrix& values = state_->layout.covariate(covariate).values;
  if (values.cols() != 1) {
    throw std::invalid_argument("'" + covariate + "' has several columns, and so no one direction");
  }
  Matrix extremes(2, 1);
  extremes << values.minCoeff(), values.maxCoeff();
  const NewCases cases{.count = 2, .covariates = {{covariate, extremes}}};
  const Matrix ends = product(state_->layout.rows_for(cases), coefficients());
  const Matrix direction = (ends.row(1) - ends.row(0)).normalized().transpose();
  const Vector observed = product(state_->responses, direction);
  const Vector predicted = product(state_->matrix, product(coefficients(), direction));
  return {observed.array() - observed.mean(), predicted.array() - observed.mean()};
}

}  // namespace shapemetric
