// Rotating one configuration onto another, and the small products that this takes.
//
// These run once for each shape in each round of a mean, so 2 and 3 dimensions are compiled apart
// and allocate nothing.
#pragma once

#include <functional>
#include <type_traits>

#include "shapemetric/core/parallel.hpp"
#include "shapemetric/core/prepared.hpp"
#include "shapemetric/core/rotation.hpp"

namespace shapemetric {

template <int Dim>
using Square = Eigen::Matrix<double, Dim, Dim>;

/// Calls body(fixed), where fixed() is `dim` as a constant: 2, 3 or Eigen::Dynamic.
template <class Body>
auto with_dimension(Index dim, const Body& body) {
  if (dim == 2) return body(std::integral_constant<int, 2>());
  if (dim == 3) return body(std::integral_constant<int, 3>());
  return body(std::integral_constant<int, Eigen::Dynamic>());
}

/// A' B.
template <int Dim>
Square<Dim> covariance(PreparedView a, PreparedView b) {
  const Index dim = Dim == Eigen::Dynamic ? a.cols() : Dim;
  Square<Dim> sum = Square<Dim>::Zero(dim, dim);
  for (Index row = 0; row < a.rows(); ++row) {
    const double *p = a.data() + row * dim, *q = b.data() + row * dim;
    for (Index j = 0; j < dim; ++j) {
      for (Index i = 0; i < dim; ++i) sum(i, j) += p[i] * q[j];
    }
  }
  return sum;
}

/// sum += A T'.
template <int Dim>
void add_transformed(PreparedView a, const Square<Dim> transform, Points& sum) {
  using Point = Eigen::Matrix<double, Dim, 1>;
  const Index dim = Dim == Eigen::Dynamic ? a.cols() : Dim;
  for (Index row = 0; row < a.rows(); ++row) {
    const Eigen::Map<const Point> point(a.data() + row * dim, dim);
    Eigen::Map<Point>(sum.data() + row * dim, dim) += transform.lazyProduct(point);
  }
}

inline Handedness allowed_hands(bool reflection) {
  return reflection ? Handedness::any : Handedness::proper;
}

/// The R that minimises |A - B R'|.
Eigen::MatrixXd rotation_onto(PreparedView a, PreparedView b, Handedness hands);
/// B R' for that R.
Points rotated_onto(PreparedView a, PreparedView b, Handedness hands);
/// |A - B R'| for that R, accurate however small it is, and symmetric to the last bit.
double residual_distance(PreparedView a, PreparedView b, Handedness hands);

/// The average over i in `members` of what add(i, sum) adds to a zero matrix the size of a shape.
/// The order of the additions does not depend on the threads.
Points average_over(const PreparedShapes& shapes, Range members, const Execution& execution,
                    const std::function<void(Index, Points&)>& add);

/// The rough time to superimpose one shape.
double seconds_to_superimpose(Index rows, Index dim);

}  // namespace shapemetric
