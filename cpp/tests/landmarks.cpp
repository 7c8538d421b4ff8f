#include <doctest/doctest.h>

#include <random>

#include "landmarks/mean.hpp"
#include "landmarks/preshape.hpp"
#include "landmarks/superimpose.hpp"
#include "shapemetric/landmarks/handedness.hpp"
#include "shapemetric/landmarks/metric_learner.hpp"

using namespace shapemetric;

namespace {

Matrix normal_matrix(Index rows, Index columns, std::mt19937& random) {
  std::normal_distribution<double> normal;
  Matrix matrix(rows, columns);
  for (double& value : matrix.reshaped()) value = normal(random);
  return matrix;
}

// Two classes that differ in landmark 0. Landmark 1 is the noisiest.
struct TwoClasses {
  Shapes shapes;
  std::vector<Index> labels;

  TwoClasses(Index count, Index dim, double noise) {
    std::mt19937 random(1);
    const Matrix form = normal_matrix(9, dim, random);
    for (Index i = 0; i < count; ++i) {
      Matrix offset = noise * normal_matrix(9, dim, random);
      offset.row(1) *= 5;
      offset(0, 0) += 4 * noise * static_cast<double>(i % 2);
      shapes.emplace_back(form + offset);
      labels.push_back(i % 2);
    }
  }
};

}  // namespace

TEST_CASE("the Helmert matrix has orthonormal rows that ignore position") {
  const Matrix h = to_helmert(Matrix::Identity(140, 140));
  CHECK((h * h.transpose() - Matrix::Identity(139, 139)).norm() < 1e-13);
  CHECK(h.rowwise().sum().norm() < 1e-13);
  CHECK((from_helmert(Matrix::Identity(139, 139)) - h.transpose()).norm() < 1e-13);
}

TEST_CASE("vector code gives the scalar bits, and the residual's value") {
  for (const Index dim : {2, 3}) {
    for (const bool reflection : {false, true}) {
      for (const double noise : {1e-8, 3e-3, 0.1, 10.0}) {
        const ProcrustesMetric metric({Vector::LinSpaced(9, 0.5, 2), reflection});
        const PreparedShapes all = metric.prepare(TwoClasses(45, dim, noise).shapes);
        const Matrix distances = metric.pairwise(all, all);
        Matrix scalar(45, 45), residual(45, 45);
        for (Index i = 0; i < 45; ++i) {
          for (Index j = 0; j < 45; ++j) {
            scalar(i, j) = metric.prepared_distance(all[j], all[i]);
            residual(i, j) = residual_distance(all[i], all[j], allowed_hands(reflection));
          }
        }
        CHECK((distances.array() == scalar.array()).all());
        CHECK(((distances - residual).array().abs() <= 1e-9 * residual.array()).all());
      }
    }
  }
}

TEST_CASE("the nearest point of the sphere fills a row that nothing pulls on") {
  const Weighting weighting{Eigen::Vector2d(0.01, 1), Matrix::Identity(2, 2)};
  Points average = Points::Zero(2, 2);
  average(1, 0) = 0.5;
  const SphereMean mean = nearest_on_sphere(average, weighting);
  CHECK(mean.points(1, 0) == doctest::Approx(0.5 / 0.99));
  CHECK(mean.points.norm() == doctest::Approx(1));
  CHECK(mean.multiplier == doctest::Approx(-0.01));
}

TEST_CASE("the learner's gradient matches central differences") {
  std::mt19937 random(2);
  Matrix reduced = normal_matrix(8, 8, random);
  reduced = (reduced + reduced.transpose()).eval();
  reduced.diagonal().array() -= reduced.diagonal().mean();
  const Matrix direction = from_helmert(from_helmert(reduced.normalized()).transpose());
  for (const Index dim : {2, 3, 4}) {
    const TwoClasses sample(16, dim, 0.1);
    const auto cost = [&](double along) {
      return ProcrustesMetricLearner().cost(sample.shapes, sample.labels, along * direction);
    };
    for (const double along : {0.0, 1.5}) {
      const double slope = (cost(along + 1e-4).value - cost(along - 1e-4).value) / 2e-4;
      CHECK(std::abs(cost(along).gradient.cwiseProduct(direction).sum() - slope) < 1e-7);
    }
  }
}

TEST_CASE("the learner weights the noisy landmark least") {
  const TwoClasses sample(40, 3, 0.02);
  for (const LearningMethod method : {LearningMethod::ratio, LearningMethod::whitening}) {
    const LearnedMetric learned =
        ProcrustesMetricLearner({.method = method}).fit(sample.shapes, sample.labels);
    CHECK(learned.converged);
    CHECK(learned.importance(1) == learned.importance.minCoeff());
    CHECK(learned.transformed_landmarks(sample.shapes)[0].points.rows() == 8);
  }
  CHECK_THROWS_AS((void)ProcrustesMetricLearner().fit(sample.shapes, std::vector<Index>(40, 3)),
                  std::invalid_argument);
  CHECK_THROWS_AS((void)ProcrustesMetricLearner().fit({}, {}), std::invalid_argument);
}

TEST_CASE("mirror images are found") {
  Shapes shapes = TwoClasses(10, 2, 0.02).shapes;
  CHECK(find_mirrored(shapes).empty());
  for (const Index i : {0, 7}) shapes[i].points.col(0) *= -1;
  CHECK(find_mirrored(shapes) == std::vector<Index>{0, 7});
  CHECK(find_mirrored(shapes, shapes[0]).size() == 8);
}
