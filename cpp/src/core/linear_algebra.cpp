#include "shapemetric/core/linear_algebra.hpp"

#include <Eigen/Eigenvalues>
#include <chrono>
#include <future>
#include <thread>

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
  std::packaged_task<SymmetricEigen()> task([copy = symmetric] { return solve(copy); });
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  while (result.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
    execution.poll();
  }
  return result.get();
}

}  // namespace shapemetric
