#include "closure.hpp"

#include <Eigen/Cholesky>
#include <stdexcept>

#include "srvf.hpp"

namespace shapemetric::curves {
namespace {

// The derivative J of the gap sum_i q_i |q_i|. Row i's block is |q_i| (I + u_i u_i'), with u_i the
// direction of q_i.
class GapDerivative {
 public:
  explicit GapDerivative(const Points& q)
      : speeds_(q.rowwise().norm()),
        directions_(speeds_.cwiseMax(1e-150).cwiseInverse().asDiagonal() * q),
        gram_(3 * q.transpose() * q) {
    gram_.diagonal().array() += q.squaredNorm();
  }

  // J v: how the gap changes along v.
  [[nodiscard]] Vector apply(const Points& v) const {
    const Vector along = directions_.cwiseProduct(v).rowwise().sum();
    return v.transpose() * speeds_ + directions_.transpose() * speeds_.cwiseProduct(along);
  }

  // J' (J J')^-1 change: the shortest v with J v = change.
  [[nodiscard]] Points solve(const Vector& change) const {
    const Vector weights = gram_.llt().solve(change);
    const Vector along = speeds_.cwiseProduct(directions_ * weights);
    return speeds_ * weights.transpose() + along.asDiagonal() * directions_;
  }

 private:
  Vector speeds_;
  Points directions_;
  Eigen::MatrixXd gram_;  // J J' = |q|^2 I + 3 q'q, whose condition number is at most 4
};

}  // namespace

Points project_to_closed(Points q) {
  for (int iteration = 0; iteration < 200; ++iteration) {
    q /= q.norm();
    const Vector gap = q.transpose() * q.rowwise().norm();
    if (gap.norm() < 1e-13) return q;
    q -= GapDerivative(q).solve(gap);
  }
  throw std::invalid_argument("the result is a straight line, which cannot be closed");
}

Points project_to_tangent(const Points& q, Points direction) {
  // J q is twice the gap, so on a closed curve the two projections are orthogonal.
  const GapDerivative derivative(q);
  direction -= derivative.solve(derivative.apply(direction));
  return direction - q.cwiseProduct(direction).sum() * q;
}

Points nearest_equilateral(const Points& q, bool closed) {
  // The best directions are those of q_i - c. They close when c is the rows' geometric median.
  Points offsets = q;
  const double least = 1e-12 * q.norm();
  const auto inverse_lengths = [&]() -> Vector {
    return offsets.rowwise().norm().cwiseMax(least).cwiseInverse();
  };
  for (int iteration = 0; closed && iteration < 1000; ++iteration) {
    const Vector weights = inverse_lengths();
    const Eigen::RowVectorXd gap = weights.transpose() * offsets;
    if (gap.norm() < 1e-12 * static_cast<double>(q.rows())) break;
    offsets.rowwise() -= gap / weights.sum();  // Weiszfeld's step
  }
  const Points directions = inverse_lengths().asDiagonal() * offsets;
  // A median that falls on a row leaves a gap.
  return closed ? project_to_closed(directions) : directions.normalized();
}

Points to_polyline(const Points& q, bool closed) {
  if (!closed) return from_srvf(q);
  Points vertices = from_srvf(project_to_closed(q));
  vertices.bottomRows(1) = vertices.topRows(1);
  return vertices;
}

}  // namespace shapemetric::curves
