#include "shapemetric/core/linear_algebra.hpp"

#include <Eigen/Eigenvalues>

#include "shapemetric/core/interruptible.hpp"

namespace shapemetric {
namespace {

// Up to here the solver takes under a tenth of a second.
constexpr Index kQuickRows = 400;

SymmetricEigen solve(const Eigen::MatrixXd& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(symmetric);
  return {solver.eigenvalues(), solver.eigenvectors()};
}

}  // namespace

SymmetricEigen symmetric_eigen(const Eigen::MatrixXd& symmetric, const Execution& execution) {
  if (symmetric.rows() <= kQuickRows || !execution.check_interrupt) return solve(symmetric);
  return run_interruptibly(execution, [copy = symmetric] { return solve(copy); });
}

}  // namespace shapemetric
