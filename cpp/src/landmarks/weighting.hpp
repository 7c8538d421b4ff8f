// The matrix M of a weighted Procrustes metric, as it acts on pre-shapes.
#pragma once

#include "shapemetric/core/types.hpp"

namespace shapemetric {

/// M = V diag(values) V' in Helmert coordinates. Empty members stand for the identity, of any size.
/// The methods take and return (n - 1, dim).
struct Weighting {
  /// Positive and ascending.
  Vector values = {};
  /// V.
  Matrix vectors = {};

  /// The Weighting of H M H'. Throws std::invalid_argument unless `weights`, (n, n), is symmetric
  /// and positive definite.
  static Weighting from_landmark_matrix(const Matrix& weights);
  /// H' M H + 1 1' / n, (n, n).
  [[nodiscard]] Matrix landmark_matrix() const;

  [[nodiscard]] bool plain() const { return values.size() == 0; }
  /// V' z and V z.
  [[nodiscard]] Points to_eigenbasis(Points z) const;
  [[nodiscard]] Points from_eigenbasis(Points z) const;
  /// M z.
  [[nodiscard]] Points times(Points z) const;
  /// diag(values)^(1/2) V' z, whose Frobenius norm is |z|_M.
  [[nodiscard]] Points weigh(Points z) const;
};

/// M^(1/2) = V diag(values)^(1/2) V' and its inverse. Empty members stand for the identity.
struct WeightRoot {
  Matrix root, inverse;

  explicit WeightRoot(const Weighting& weighting);

  [[nodiscard]] Points times(Points z) const;
  [[nodiscard]] Points solve(Points z) const;
};

/// Refuses more landmarks than weights are allowed for.
void check_weighted_landmarks(Index landmarks);

}  // namespace shapemetric
