#include "landmarks/scatter_ratio.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "landmarks/mean_shift.hpp"
#include "landmarks/superimpose.hpp"
#include "shapemetric/core/checks.hpp"
#include "shapemetric/core/linear_algebra.hpp"
#include "shapemetric/landmarks/procrustes_metric.hpp"

namespace shapemetric {
namespace {

// A mean squared distance below this is rounding, and the tolerance of the means.
constexpr double kLeastScatter = 1e-22;

// D D', in bands of rows that are the same for any number of threads.
Matrix outer_square(const Matrix& d, const Execution& execution) {
  constexpr Index kBand = 16;
  const Index size = d.rows();
  Matrix lower(size, size);
  const double seconds = 1e-10 * kBand * static_cast<double>(d.size());
  parallel_for((size + kBand - 1) / kBand, seconds, execution.quiet(), [&](Index band) {
    const Index begin = band * kBand, end = std::min(size, begin + kBand);
    lower.block(begin, 0, end - begin, end).noalias() =
        d.middleRows(begin, end - begin) * d.topRows(end).transpose();
  });
  return lower.selfadjointView<Eigen::Lower>();
}

// A class mean against the overall mean mu.
struct Offset {
  double count;
  // D = mu_i R' - mu, and R.
  Points difference;
  Eigen::MatrixXd rotation;
};

std::vector<Offset> offsets_of(const std::vector<SphereMean>& means,
                               const std::vector<Range>& groups, const Weighting& weighting,
                               Handedness hands) {
  const Points& overall = means.back().points;
  const Points target = weighting.times(overall);
  std::vector<Offset> offsets;
  for (std::size_t i = 0; i + 1 < means.size(); ++i) {
    const Eigen::MatrixXd rotation = rotation_onto(view(target), view(means[i].points), hands);
    offsets.push_back({static_cast<double>(groups[i].size()),
                       means[i].points * rotation.transpose() - overall, rotation});
  }
  return offsets;
}

// Turns the gradient with respect to M = V diag(exp a) V', given in that basis, into the gradient
// with respect to A: the integral of equation 14. The factor is (e^a_i - e^a_j) / (a_i - a_j), in
// a form that also holds where they are equal.
void integrate(Matrix& gradient, const Vector& a) {
  for (Index i = 0; i < a.size(); ++i) {
    for (Index j = 0; j < a.size(); ++j) {
      const double gap = std::abs(a(i) - a(j));
      gradient(i, j) *= std::exp(std::max(a(i), a(j))) * (gap > 0 ? -std::expm1(-gap) / gap : 1);
    }
  }
}

}  // namespace

ScatterRatio::ScatterRatio(const Shapes& shapes, const std::vector<Index>& labels, bool reflection,
                           const Execution& execution)
    : hands_(allowed_hands(reflection)) {
  const Index count = std::ssize(shapes);
  if (labels.size() != shapes.size()) {
    throw std::invalid_argument("there are " + std::to_string(count) + " shapes but " +
                                std::to_string(labels.size()) + " labels");
  }
  const PreparedShapes unsorted = ProcrustesMetric().prepare(shapes, execution);
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index i, Index j) { return labels[i] < labels[j]; });
  preshapes_ = {unsorted.rows, unsorted.dim, {}};
  for (Index i = 0; i < count; ++i) {
    const PreparedView shape = unsorted[order[i]];
    preshapes_.values.insert(preshapes_.values.end(), shape.data(), shape.data() + shape.size());
    if (i == 0 || labels[order[i]] != labels[order[i - 1]]) groups_.push_back({i, i});
    ++groups_.back().end;
  }
  if (groups_.size() < 2) {
    throw std::invalid_argument("learning a metric needs at least two classes, not " +
                                std::to_string(groups_.size()));
  }
  check_weighted_landmarks(preshapes_.rows + 1);
  // The descent keeps about 40 matrices the size of M.
  check_memory(8.0 * 40 * static_cast<double>(preshapes_.rows * preshapes_.rows),
               "learning weights for " + std::to_string(preshapes_.rows + 1) + " landmarks");
  groups_.push_back({0, count});
  for (const Range& group : groups_) starts_.emplace_back(preshapes_[group.begin]);

  const std::vector<SphereMean> plain = means({}, execution);
  for (std::size_t i = 0; i < plain.size(); ++i) starts_[i] = plain[i].points;
  plain_within_ = within(plain, {}, execution);
  double between = 0;
  for (const Offset& offset : offsets_of(plain, groups_, {}, hands_)) {
    between += offset.count * offset.difference.squaredNorm();
  }
  const double least = kLeastScatter * static_cast<double>(count);
  if (between < least) {
    throw std::invalid_argument("every class has the same mean shape, so no metric separates them");
  }
  plain_ratio_ = plain_within_.trace() < least ? 0 : plain_within_.trace() / between;
}

std::vector<SphereMean> ScatterRatio::means(const Weighting& weighting,
                                            const Execution& execution) const {
  std::vector<SphereMean> means;
  for (std::size_t i = 0; i < groups_.size(); ++i) {
    means.push_back(
        preshape_mean({preshapes_, groups_[i], weighting, hands_}, starts_[i], execution));
  }
  return means;
}

Matrix ScatterRatio::within(const std::vector<SphereMean>& means, const Weighting& weighting,
                            const Execution& execution) const {
  const Index dim = preshapes_.dim;
  const double seconds = 2 * seconds_to_superimpose(preshapes_.rows, dim);
  Matrix residuals(preshapes_.rows, preshapes_.size() * dim);
  for (std::size_t i = 0; i + 1 < means.size(); ++i) {
    const Points target = weighting.times(means[i].points);
    parallel_for(groups_[i].size(), seconds, execution.quiet(), [&](Index member) {
      const Index j = groups_[i].begin + member;
      residuals.middleCols(j * dim, dim) =
          rotated_onto(view(target), preshapes_[j], hands_) - means[i].points;
    });
  }
  return outer_square(residuals, execution);
}

Evaluation ScatterRatio::evaluate(const Matrix& log_weights, const Execution& execution) const {
  // The ratio ignores M's scale, so its largest eigenvalue is made 1.
  const SymmetricEigen eigen = symmetric_eigen(log_weights, execution);
  const Vector exponents = eigen.values.array() - eigen.values.maxCoeff();
  const Weighting weighting{exponents.array().exp(), eigen.vectors};
  const Matrix& v = weighting.vectors;
  const std::vector<SphereMean> centres = means(weighting, execution);

  // dS_W = tr(dM W), since the class means minimise S_W. They do not minimise S_B, so beside the
  // between-class scatter matrix dS_B has a term for the shift of each mean.
  const auto shift = [&](std::size_t i, const Points& pull) {
    return mean_shift({preshapes_, groups_[i], weighting, hands_}, centres[i], pull, execution);
  };
  const std::vector<Offset> offsets = offsets_of(centres, groups_, weighting, hands_);
  Matrix between = Matrix::Zero(v.rows(), v.rows());
  Points overall_pull = Points::Zero(preshapes_.rows, preshapes_.dim);
  double s_between = 0;
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    const auto& [count, difference, rotation] = offsets[i];
    const Points pull = 2 * count * weighting.times(difference);
    s_between += pull.cwiseProduct(difference).sum() / 2;
    between += count * difference * difference.transpose() + shift(i, pull * rotation);
    overall_pull -= pull;
  }
  between += shift(offsets.size(), overall_pull);

  const Matrix scatter = v.transpose() * within(centres, weighting, execution) * v;
  const double ratio = scatter.diagonal().dot(weighting.values) / s_between;
  execution.poll();
  Matrix gradient = (scatter - ratio * v.transpose() * between * v) / s_between;
  integrate(gradient, exponents);
  execution.poll();
  gradient = v * gradient * v.transpose();
  gradient.diagonal().array() -= gradient.diagonal().mean();
  return {ratio, (gradient + gradient.transpose()) / 2};
}

}  // namespace shapemetric
