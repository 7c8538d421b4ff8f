#include "landmarks/superimpose.hpp"

#include <algorithm>
#include <cmath>

namespace shapemetric {
namespace {

template <int Dim>
double ordered_residual(PreparedView a, PreparedView b, Handedness hands) {
  const Index dim = Dim == Eigen::Dynamic ? a.cols() : Dim;
  const Square<Dim> rotation = best_rotation(covariance<Dim>(a, b), hands);
  double sum = 0;
  for (Index row = 0; row < a.rows(); ++row) {
    for (Index i = 0; i < dim; ++i) {
      double difference = a(row, i);
      for (Index j = 0; j < dim; ++j) difference -= rotation(i, j) * b(row, j);
      sum += difference * difference;
    }
  }
  return std::sqrt(sum);
}

}  // namespace

Eigen::MatrixXd rotation_onto(PreparedView a, PreparedView b, Handedness hands) {
  return with_dimension(a.cols(), [&](auto fixed) -> Eigen::MatrixXd {
    return best_rotation(covariance<fixed()>(a, b), hands);
  });
}

Points rotated_onto(PreparedView a, PreparedView b, Handedness hands) {
  Points rotated = Points::Zero(b.rows(), b.cols());
  with_dimension(a.cols(), [&](auto fixed) {
    add_transformed<fixed()>(b, best_rotation(covariance<fixed()>(a, b), hands), rotated);
  });
  return rotated;
}

double residual_distance(PreparedView a, PreparedView b, Handedness hands) {
  const double* end = a.data() + a.size();
  const auto [in_a, in_b] = std::mismatch(a.data(), end, b.data());
  if (in_a == end && hands != Handedness::mirrored) return 0;
  const bool swap = in_a != end && *in_b < *in_a;
  return with_dimension(a.cols(), [&](auto fixed) {
    return ordered_residual<fixed()>(swap ? b : a, swap ? a : b, hands);
  });
}

Points average_over(const PreparedShapes& shapes, Range members, const Execution& execution,
                    const std::function<void(Index, Points&)>& add) {
  constexpr Index kBatch = 128;
  const Points zero = Points::Zero(shapes.rows, shapes.dim);
  std::vector<Points> sums((members.size() + kBatch - 1) / kBatch);
  const double seconds = kBatch * seconds_to_superimpose(shapes.rows, shapes.dim);
  parallel_for(std::ssize(sums), seconds, execution.quiet(), [&](Index batch) {
    const Index begin = members.begin + batch * kBatch;
    sums[batch] = zero;
    for (Index i = begin; i < std::min(begin + kBatch, members.end); ++i) add(i, sums[batch]);
  });
  Points total = zero;
  for (const Points& sum : sums) total += sum;
  return total / static_cast<double>(members.size());
}

double seconds_to_superimpose(Index rows, Index dim) {
  const double rotation = dim == 2 ? 2e-8 : dim == 3 ? 2e-7 : 1e-7 * std::pow(dim, 3);
  return rotation + 5e-10 * static_cast<double>(rows * dim * dim);
}

}  // namespace shapemetric
