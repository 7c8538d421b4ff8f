// What Eigen lacks, or is slow to compile and is therefore instantiated once.
#pragma once

#include "shapemetric/core/parallel.hpp"

namespace shapemetric {

/// The Frobenius inner product, tr(a' b).
inline double inner(const Matrix& a, const Matrix& b) {
  return a.cwiseProduct(b).sum();
}

/// symmetric = vectors * diag(values) * vectors', with values ascending.
struct SymmetricEigen {
  Vector values;
  Eigen::MatrixXd vectors;
};

/// Eigen's solver cannot be stopped. If `execution` cancels a large problem, the call returns at
/// once, and the solver runs to its end on a thread of its own.
SymmetricEigen symmetric_eigen(const Eigen::MatrixXd& symmetric, const Execution& execution = {});

}  // namespace shapemetric
