#include "landmarks/mean_shift.hpp"

#include <Eigen/LU>
#include <utility>
#include <vector>

#include "landmarks/superimpose.hpp"
#include "shapemetric/core/linear_algebra.hpp"

namespace shapemetric {
namespace {

constexpr double kResidualShare = 1e-9;
constexpr int kMostIterations = 200;
// Collinear shapes leave a rotation free. This share of the trace pins it.
constexpr double kRidge = 1e-12;

// The skew Omega with Omega S + S Omega = skew, for symmetric S.
Square<2> solve_turn(const Square<2>& s, const Square<2>& skew) {
  return s.trace() > 0 ? Square<2>(skew / s.trace()) : Square<2>::Zero();
}

Square<3> solve_turn(const Square<3>& s, const Square<3>& skew) {
  if (!(s.trace() > 0)) return Square<3>::Zero();
  const Square<3> inertia = (1 + kRidge) * s.trace() * Square<3>::Identity() - s;
  const Eigen::Vector3d w = inertia.inverse() * Eigen::Vector3d(skew(2, 1), skew(0, 2), skew(1, 0));
  return (Square<3>() << 0, -w.z(), w.y(), w.z(), 0, -w.x(), -w.y(), w.x(), 0).finished();
}

Eigen::MatrixXd solve_turn(const Eigen::MatrixXd& s, const Eigen::MatrixXd& skew) {
  const auto [values, vectors] = symmetric_eigen(s);
  const Eigen::ArrayXXd sums =
      values.replicate(1, s.rows()) + values.transpose().replicate(s.rows(), 1);
  const Eigen::ArrayXXd turned = vectors.transpose() * skew * vectors;
  const Eigen::MatrixXd solved = (sums > kRidge * s.trace()).select(turned / sums, 0);
  return vectors * solved * vectors.transpose();
}

template <int Dim>
class MeanEquation {
 public:
  MeanEquation(const Sample& sample, const SphereMean& mean, const Execution& execution)
      : sample_(sample), mean_(mean), execution_(execution), matches_(sample.members.size()) {
    const Points target = sample.weighting.times(mean.points);
    const double seconds = seconds_to_superimpose(target.rows(), target.cols());
    parallel_for(sample.members.size(), seconds, execution.quiet(), [&](Index j) {
      const Square<Dim> match =
          covariance<Dim>(view(target), sample.preshapes[sample.members.begin + j]);
      matches_[j].rotation = best_rotation(match, sample.hands);
      matches_[j].stiffness = matches_[j].rotation.lazyProduct(match.transpose());
    });
  }

  // K(X) = average of Y_j Omega_j, with Omega_j S_j + S_j Omega_j = Y_j' X - X' Y_j.
  [[nodiscard]] Points realignment(const Points& x) const {
    return average_over(sample_.preshapes, sample_.members, execution_, [&](Index i, Points& sum) {
      const auto& [rotation, stiffness] = matches_[i - sample_.members.begin];
      const PreparedView shape = sample_.preshapes[i];
      const Square<Dim> overlap = rotation.lazyProduct(covariance<Dim>(shape, view(x)));
      const Square<Dim> turn = solve_turn(stiffness, Square<Dim>(overlap - overlap.transpose()));
      add_transformed<Dim>(shape, turn.transpose().lazyProduct(rotation), sum);
    });
  }

  // X without its parts along mu and along the rotations of mu.
  [[nodiscard]] Points horizontal(Points x) const {
    const PreparedView mu = view(mean_.points);
    const Square<Dim> overlap = covariance<Dim>(mu, view(x));
    Square<Dim> vertical =
        solve_turn(covariance<Dim>(mu, mu), Square<Dim>(overlap - overlap.transpose()));
    vertical.diagonal().array() += overlap.trace();
    add_transformed<Dim>(mu, -vertical.transpose(), x);
    return x;
  }

  // (M + nu)^-1 X, which nearly solves the equation. It is kept finite where M + nu is singular.
  [[nodiscard]] Points precondition(const Points& x) const {
    const Weighting& m = sample_.weighting;
    const Vector shifted = (m.values.array() + mean_.multiplier).max(1e-3 * m.values(0));
    return horizontal(m.from_eigenbasis(shifted.cwiseInverse().asDiagonal() * m.to_eigenbasis(x)));
  }

 private:
  // Y_j = Z_j rotation', and S_j = Y_j' M mu.
  struct Match {
    Square<Dim> rotation, stiffness;
  };

  const Sample& sample_;
  const SphereMean& mean_;
  const Execution& execution_;
  std::vector<Match> matches_;
};

// Conjugate gradients: the operator is the Hessian of the variance at its minimum.
template <int Dim>
Matrix solve(const Sample& sample, const SphereMean& mean, const Points& pull,
             const Execution& execution) {
  const MeanEquation<Dim> equation(sample, mean, execution);
  Points w = Points::Zero(pull.rows(), pull.cols()), realigned = w;
  Points residual = equation.horizontal(pull), direction = equation.precondition(residual);
  double progress = inner(residual, direction);
  const double enough = kResidualShare * kResidualShare * progress;
  for (int iteration = 0; progress > enough && iteration < kMostIterations; ++iteration) {
    const Points turned = equation.realignment(sample.weighting.times(direction));
    const Points image = equation.horizontal(sample.weighting.times(direction - turned) +
                                             mean.multiplier * direction);
    const double curvature = inner(direction, image);
    if (!(curvature > 0)) break;
    w += progress / curvature * direction;
    realigned += progress / curvature * turned;
    residual -= progress / curvature * image;
    const Points preconditioned = equation.precondition(residual);
    const double previous = std::exchange(progress, inner(residual, preconditioned));
    direction = preconditioned + progress / previous * direction;
  }
  return realigned * mean.points.transpose() - w * (mean.points - mean.average).transpose();
}

}  // namespace

Matrix mean_shift(const Sample& sample, const SphereMean& mean, const Points& pull,
                  const Execution& execution) {
  return with_dimension(pull.cols(),
                        [&](auto fixed) { return solve<fixed()>(sample, mean, pull, execution); });
}

}  // namespace shapemetric
