#include "shapemetric/core/linear_algebra.hpp"

#include <Eigen/Eigenvalues>

namespace shapemetric {

SymmetricEigen symmetric_eigen(const Eigen::MatrixXd& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(symmetric);
  return {solver.eigenvalues(), solver.eigenvectors()};
}

}  // namespace shapemetric
