// What the species below a node say about its value x is a Gaussian, exp(-J x^2 / 2 + h x). Seen
// from above a branch of length t, both J and h shrink by 1 / (1 + t J). A species with value y
// gives its parent J = 1 / t and h = y / t.
#include "shapemetric/statistics/phylogeny.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "statistics/bases.hpp"
#include "statistics/minimum.hpp"
#include "statistics/numbering.hpp"
#include "statistics/rows.hpp"

namespace shapemetric {
namespace {

// A tip's branch is given at least this share of the tree's height.
constexpr double kShortestTip = 1e-10;

}  // namespace

Phylogeny::Phylogeny(Indices parents, Vector lengths, Indices tips, double lambda)
    : parents_(std::move(parents)),
      tips_(std::move(tips)),
      order_(all_rows(std::ssize(tips_))),
      lengths_(std::move(lengths)) {
  const Index nodes = std::ssize(parents_);
  if (nodes < 2 || lengths_.size() != nodes) {
    throw std::invalid_argument("a tree needs a parent and a branch length for each node");
  }
  if (!(lambda >= 0 && lambda <= 1)) throw std::invalid_argument("lambda must be from 0 to 1");
  heights_.setZero(nodes);
  std::vector<bool> taken(nodes);
  for (Index node = 1; node < nodes; ++node) {
    const Index parent = parents_[node];
    if (parent < 0 || parent >= node) throw std::invalid_argument("a node precedes its parent");
    if (!(lengths_(node) >= 0 && std::isfinite(lengths_(node)))) {
      throw std::invalid_argument("a branch of the tree has a negative or infinite length");
    }
    heights_(node) = heights_(parent) + lengths_(node);
    taken[parent] = true;
  }
  if (heights_.maxCoeff() == 0) throw std::invalid_argument("the tree's branches have no length");
  lengths_ *= lambda;
  for (const Index tip : tips_) {
    if (tip < 1 || tip >= nodes || taken[tip]) {
      throw std::invalid_argument("each species needs a tip of its own");
    }
    taken[tip] = true;
    lengths_(tip) =
        std::max(lengths_(tip) + (1 - lambda) * heights_(tip), kShortestTip * heights_.maxCoeff());
  }
}

void Phylogeny::check(const Matrix& values) const {
  check_rows(values);
  if (values.rows() != std::ssize(tips_)) throw std::invalid_argument("each tip needs one row");
}

Phylogeny Phylogeny::with_lambda(double lambda) const {
  return Phylogeny(parents_, lengths_, tips_, lambda).with_order(order_);
}

Phylogeny Phylogeny::with_order(Indices order) const {
  Phylogeny tree = *this;
  tree.order_ = order;
  std::ranges::sort(order);
  if (order != all_rows(std::ssize(tips_))) {
    throw std::invalid_argument("the order must name each species once");
  }
  return tree;
}

// Each node holds the estimate from the children that it has taken in so far, and its variance.
Phylogeny::Contrasts Phylogeny::contrasts(const Matrix& values) const {
  check(values);
  const Index nodes = lengths_.size();
  constexpr double kEmpty = -1;
  Matrix states(nodes, values.cols());
  Vector variances = Vector::Constant(nodes, kEmpty);
  for (Index i = 0; i < values.rows(); ++i) {
    states.row(tips_[i]) = values.row(i);
    variances(tips_[i]) = 0;
  }
  Contrasts result{Matrix(values.rows() - 1, values.cols())};
  Index next = 0;
  for (Index node = nodes - 1; node > 0; --node) {
    if (variances(node) == kEmpty) continue;
    const Index parent = parents_[node];
    const double own = variances(node) + lengths_(node), sum = own + variances(parent);
    if (variances(parent) == kEmpty) {
      states.row(parent) = states.row(node);
      variances(parent) = own;
      continue;
    }
    auto contrast = result.rows.row(next++);
    contrast = states.row(node) - states.row(parent);
    states.row(parent) += (variances(parent) / sum) * contrast;
    variances(parent) *= own / sum;
    contrast /= std::sqrt(sum);
    result.log_variances += std::log(sum);
  }
  return result;
}

// Row i is what the earlier species fail to predict of species i, over its standard deviation.
Matrix Phylogeny::whiten(const Matrix& values) const {
  check(values);
  Vector precision = Vector::Zero(lengths_.size());
  Matrix pull = Matrix::Zero(lengths_.size(), values.cols()), white(values.rows(), values.cols());
  Eigen::RowVectorXd expected, gain;
  Indices path;
  for (const Index i : order_) {
    path.clear();
    for (Index node = parents_[tips_[i]]; node != 0; node = parents_[node]) path.push_back(node);
    expected.setZero(values.cols());
    double variance = 0;
    for (auto node = path.rbegin(); node != path.rend(); ++node) {
      const double t = lengths_(*node), shrink = 1 / (1 + t * precision(*node));
      expected = shrink * (expected + t * pull.row(*node));
      variance = shrink * (shrink * variance + t);
    }
    const double branch = lengths_(tips_[i]);
    if (variance + branch < 10 * kShortestTip * heights_.maxCoeff()) {
      throw std::invalid_argument("species " + std::to_string(i) +
                                  " is at distance 0 from another one, or from the root");
    }
    white.row(i) = (values.row(i) - expected) / std::sqrt(variance + branch);

    double more = 1 / branch;
    gain = values.row(i) / branch;
    for (const Index node : path) {
      const double t = lengths_(node), before = 1 / (1 + t * precision(node));
      precision(node) += more;
      const double after = 1 / (1 + t * precision(node));
      pull.row(node) += gain;
      gain = before * (gain - (t * more * after) * pull.row(node));
      more *= before * after;
    }
  }
  return white;
}

Matrix Phylogeny::ancestors(const Matrix& values) const {
  check(values);
  const Index nodes = lengths_.size();
  Vector precision = Vector::Zero(nodes);
  Matrix states = Matrix::Zero(nodes, values.cols());  // h on the way up
  for (Index i = 0; i < values.rows(); ++i) {
    precision(parents_[tips_[i]]) += 1 / lengths_(tips_[i]);
    states.row(parents_[tips_[i]]) += values.row(i) / lengths_(tips_[i]);
  }
  const auto shrink = [&](Index node) { return 1 / (1 + lengths_(node) * precision(node)); };
  for (Index node = nodes - 1; node > 0; --node) {
    precision(parents_[node]) += shrink(node) * precision(node);
    states.row(parents_[node]) += shrink(node) * states.row(node);
  }
  states.row(0) /= precision(0);
  for (Index node = 1; node < nodes; ++node) {
    states.row(node) =
        shrink(node) * (states.row(parents_[node]) + lengths_(node) * states.row(node));
  }
  for (Index i = 0; i < values.rows(); ++i) states.row(tips_[i]) = values.row(i);
  return states;
}

Matrix Phylogeny::times(const Matrix& values) const {
  check(values);
  const Index nodes = lengths_.size();
  Matrix sums = Matrix::Zero(nodes, values.cols());
  for (Index i = 0; i < values.rows(); ++i) sums.row(tips_[i]) = values.row(i);
  for (Index node = nodes - 1; node > 0; --node) sums.row(parents_[node]) += sums.row(node);
  sums.row(0).setZero();
  for (Index node = 1; node < nodes; ++node) {
    sums.row(node) = sums.row(parents_[node]) + lengths_(node) * sums.row(node);
  }
  return reordered(sums, tips_);
}

double Phylogeny::total_height() const {
  double total = 0;
  for (const Index tip : tips_) total += heights_(tip);
  return total;
}

double likeliest_lambda(const Matrix& values, const Matrix& design, const Phylogeny& tree,
                        const Execution& execution) {
  check_design(design, values.rows());
  // Minus twice the log likelihood per coordinate: log |C| + log |X' C^-1 X| + df log RSS.
  const auto deviance = [&](double lambda) {
    execution.poll();
    const Phylogeny scaled = tree.with_lambda(lambda);
    const Phylogeny::Contrasts y = scaled.contrasts(values);
    const Matrix x = scaled.contrasts(design).rows;
    Indices kept;
    const Matrix basis = extend_basis({}, x, execution, &kept);
    const auto df = static_cast<double>(x.rows() - basis.cols());
    double sum = y.log_variances + df * std::log(left_by(basis, y.rows).squaredNorm());
    for (Index k = 0; k < basis.cols(); ++k) {
      sum += 2 * std::log(std::abs(basis.col(k).dot(x.col(kept[k]))));
    }
    return sum;
  };
  // There can be several minima, so a grid comes first. Where the data cannot tell, lambda is 1.
  constexpr int kSteps = 10;
  constexpr double kStep = 1.0 / kSteps, kRealGain = 1e-9;
  double best = 1, least = deviance(best);
  const auto consider = [&](double lambda) {
    if (const double value = deviance(lambda); value < least - kRealGain) {
      best = lambda;
      least = value;
    }
  };
  for (int step = kSteps - 1; step >= 0; --step) consider(step * kStep);
  consider(minimum_between(deviance, std::max(best - kStep, 0.0), std::min(best + kStep, 1.0)));
  return best;
}

TestResult phylogenetic_signal(const Matrix& values, const Phylogeny& tree,
                               const Shuffles& shuffles, const Execution& execution) {
  const Index n = values.rows();
  const Matrix ones = tree.whiten(Matrix::Ones(n, 1));
  const double precision = ones.squaredNorm(), count = static_cast<double>(n);
  const double expected = (tree.total_height() - count / precision) / (count - 1);
  const Matrix centred = narrowed(centred_columns(values), execution);
  const double total = centred.squaredNorm();
  const auto k = [&](Index number) {
    const Matrix white = tree.whiten(reordered(centred, shuffles.order(number, n)));
    const double offset = inner_product(ones, white).squaredNorm() / (precision * precision);
    return Vector::Constant(
        1, (total + count * offset) / (white.squaredNorm() - precision * offset) / expected);
  };
  return run_tests(1, shuffles, seconds_for(30 * centred.size()), execution, k)[0];
}

PhylogeneticComponents phylogenetic_pca(const Matrix& values, const Phylogeny& tree,
                                        PhylogeneticAxes method, const Execution& execution) {
  using enum PhylogeneticAxes;
  const Matrix states = tree.ancestors(values);
  const bool generalised = method == gls || method == whitened;
  PhylogeneticComponents result;
  result.centre = values.colwise().mean();
  if (generalised) result.centre = states.row(0);
  const Matrix centred = values.rowwise() - result.centre;
  Matrix decomposed = centred;
  if (generalised) decomposed = tree.whiten(centred);
  if (method == aligned) decomposed = tree.times(centred);

  const Axes axes = singular_axes(decomposed, execution);
  result.axes = axes.directions;
  result.variances = axes.lengths.cwiseAbs2() / static_cast<double>(values.rows() - 1);
  if (method == aligned) result.variances *= centred.squaredNorm() / decomposed.squaredNorm();
  result.scores = product(method == whitened ? decomposed : centred, result.axes);
  result.node_scores = tree.ancestors(result.scores);
  return result;
}

}  // namespace shapemetric
