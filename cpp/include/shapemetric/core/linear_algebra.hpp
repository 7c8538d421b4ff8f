// Eigen's decompositions are slow to compile, so each is instantiated once, behind these functions.
#pragma once

#include "shapemetric/core/types.hpp"

namespace shapemetric {

/// symmetric = vectors * diag(values) * vectors', with values ascending.
struct SymmetricEigen {
  Vector values;
  Eigen::MatrixXd vectors;
};

SymmetricEigen symmetric_eigen(const Eigen::MatrixXd& symmetric);

}  // namespace shapemetric
