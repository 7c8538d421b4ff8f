// Eigen's decompositions are slow to compile, so this one is instantiated once.
#pragma once

#include "shapemetric/core/parallel.hpp"

namespace shapemetric {

/// symmetric = vectors * diag(values) * vectors', with values ascending.
struct SymmetricEigen {
  Vector values;
  Eigen::MatrixXd vectors;
};

/// Eigen's solver cannot be stopped. If `execution` cancels a large problem, the call returns at
/// once, and the solver runs to its end on a thread of its own.
SymmetricEigen symmetric_eigen(const Eigen::MatrixXd& symmetric, const Execution& execution = {});

}  // namespace shapemetric
