#include "srvf.hpp"

#include <cmath>
#include <stdexcept>

namespace shapemetric::curves {

Points to_srvf(const Eigen::Ref<const Points>& vertices) {
  const Index n = vertices.rows() - 1;
  Points q = vertices.bottomRows(n) - vertices.topRows(n);
  const Vector lengths = q.rowwise().norm();
  const double total = lengths.sum();
  if (!(total > 0)) throw std::invalid_argument("the curve has no length");
  for (Index i = 0; i < n; ++i) {
    // The square root would blow a step of rounding errors up to 1e-8.
    q.row(i) *= lengths[i] > 1e-14 * total ? 1 / std::sqrt(lengths[i] * total) : 0;
  }
  return q;
}

Points from_srvf(const Eigen::Ref<const Points>& q) {
  Points vertices = Points::Zero(q.rows() + 1, q.cols());
  Eigen::RowVectorXd moment = Eigen::RowVectorXd::Zero(q.cols());
  for (Index i = 0; i < q.rows(); ++i) {
    const double length = q.row(i).squaredNorm();
    vertices.row(i + 1) = vertices.row(i) + std::sqrt(length) * q.row(i);
    moment += length / 2 * (vertices.row(i) + vertices.row(i + 1));
  }
  const double total = q.squaredNorm();
  if (total > 0) vertices.rowwise() -= moment / total;
  return vertices;
}

Placement placement_within(const Placement& frame, const Points& vertices) {
  const Index n = vertices.rows() - 1;
  const Vector lengths = (vertices.bottomRows(n) - vertices.topRows(n)).rowwise().norm();
  const Eigen::RowVectorXd moment =
      lengths.transpose().lazyProduct(vertices.bottomRows(n) + vertices.topRows(n)) / 2;
  return {frame.centre + frame.size * (moment / lengths.sum()), frame.size * lengths.sum()};
}

Points reversed(const Eigen::Ref<const Points>& q) {
  return -q.colwise().reverse();
}

double signed_area(const Eigen::Ref<const Points>& q) {
  double x = 0, y = 0, twice = 0;
  for (Index i = 0; i < q.rows(); ++i) {
    const double speed = std::sqrt(q(i, 0) * q(i, 0) + q(i, 1) * q(i, 1));
    const double dx = speed * q(i, 0), dy = speed * q(i, 1);
    twice += x * dy - y * dx;
    x += dx;
    y += dy;
  }
  return twice / 2;
}

}  // namespace shapemetric::curves
