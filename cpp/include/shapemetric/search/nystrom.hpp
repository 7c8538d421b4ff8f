// The Nystrom method (Tabia et al. 2013): distances in, coordinates out.
#pragma once

#include "shapemetric/core/parallel.hpp"

namespace shapemetric {

/// With the kernel k = c - d^2 / 2, and K = V diag(l) V' among m references, component j of a shape
/// is
///
///     P_j = sqrt(l_j) / (l_j + t) * v_j . k(references, shape),   t = max(0, -min(l)) / 2,
///
/// over the positive l_j. Where K is positive semi-definite t is 0, this is the paper's equation 2,
/// and |P(a) - P(b)| = d(a, b) among the references. Elsewhere t damps the small eigenvalues, which
/// are then noise.
struct NystromProjection {
  /// c: the paper's 1, which suits shapes on a unit sphere. A metric on a larger scale, as with
  /// large landmark weights, gets one very negative eigenvalue from it. Then c is (10 max d)^2.
  double offset = 1;
  /// (m,): the whole spectrum of K, descending.
  Vector eigenvalues;
  /// (m, components): the scaled eigenvectors.
  Matrix weights;

  /// `distances` is (m, m) and symmetric. `components` of 0 keeps every positive eigenvalue. Any
  /// other count is cut to m, and components beyond the positive eigenvalues are zero.
  static NystromProjection fit(const Matrix& distances, Index components = 0,
                               const Execution& execution = {});

  /// A shape's coordinates, from its (m,) distances to the references.
  [[nodiscard]] Vector project(const Vector& distances) const;

  /// sum |l| over the negative eigenvalues, divided by sum |l| over all.
  [[nodiscard]] double negative_share() const;
};

}  // namespace shapemetric
