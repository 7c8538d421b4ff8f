#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <stdexcept>

#include "shapemetric/core/linear_algebra.hpp"
#include "shapemetric/core/parallel.hpp"
#include "shapemetric/core/rotation.hpp"

using namespace shapemetric;

TEST_CASE("the best rotation attains the signed sum of the singular values") {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  const auto orthogonal = [&](Index dim) {
    const Eigen::MatrixXd m =
        Eigen::MatrixXd::NullaryExpr(dim, dim, [&] { return normal(random); });
    return symmetric_eigen(m + m.transpose()).vectors;
  };
  const std::vector<std::vector<double>> spectra{
      {2, 1},    {1, 1},    {1, 0},    {0, 0},      {3, 2, 1},        {1, 1, 1},    {2, 1, 1},
      {1, 1, 0}, {1, 0, 0}, {0, 0, 0}, {1, .02, 0}, {1, 1e-9, 1e-10}, {4, 3, 2, 1}, {1, 1, 0, 0}};
  for (const auto& spectrum : spectra) {
    const Index dim = std::ssize(spectrum);
    const Vector values = Vector::Map(spectrum.data(), dim);
    for (int trial = 0; trial < 20; ++trial) {
      const Eigen::MatrixXd u = orthogonal(dim), v = orthogonal(dim);
      const Eigen::MatrixXd covariance = (u * values.asDiagonal()).lazyProduct(v.transpose());
      const bool mirrored = determinant(u) * determinant(v) < 0;
      for (const auto hand : {Handedness::proper, Handedness::mirrored, Handedness::any}) {
        const Eigen::MatrixXd r = best_rotation(covariance, hand);
        const bool free = hand == Handedness::any || mirrored == (hand == Handedness::mirrored);
        const double expected = values.sum() - (free ? 0 : 2 * spectrum.back());
        CHECK(std::abs(r.cwiseProduct(covariance).sum() - expected) < 1e-12);
        CHECK(r.lazyProduct(r.transpose()).isIdentity(1e-12));
        if (hand != Handedness::any) CHECK((determinant(r) < 0) == (hand == Handedness::mirrored));
      }
    }
  }
}

TEST_CASE("a parallel loop visits each index once, nested or not") {
  for (const int threads : {1, 3}) {
    std::vector<int> visits(400);
    Index reported = 0;
    const Execution execution{threads, {}, [&](Index done, Index) { reported = done; }};
    parallel_for(20, 1, execution, [&](Index i) {
      parallel_for(20, 1, execution.quiet(), [&](Index j) { ++visits[20 * i + j]; });
    });
    CHECK(std::count(visits.begin(), visits.end(), 1) == 400);
    CHECK(reported == 20);
  }
}

TEST_CASE("a parallel loop rethrows the first failure, and stops when interrupted") {
  for (const int threads : {1, 3}) {
    const auto failing = [](Index i) {
      if (i >= 7) throw std::invalid_argument(std::to_string(i));
    };
    CHECK_THROWS_WITH(parallel_for(100, 1, {threads}, failing), "7");
    const Execution interrupted{threads, [] { throw std::runtime_error("stop"); }};
    CHECK_THROWS_WITH(parallel_for(Index{1} << 50, 1, interrupted, [](Index) {}), "stop");
  }
}
