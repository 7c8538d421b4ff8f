// Learns which landmarks tell two species apart, and classifies by the nearest neighbour.
#include <cstdlib>
#include <iostream>
#include <random>
#include <shapemetric/shapemetric.hpp>
#include <vector>

namespace {

struct Sample {
  shapemetric::Shapes shapes;
  std::vector<shapemetric::Index> species;
};

// The species differ a little in landmark 0, while landmarks 3 and 4 vary a lot in both.
Sample collect(int count, std::mt19937& random) {
  const auto noise = [&](double size) {
    return size * (static_cast<double>(random() % 2001) / 1000 - 1);
  };
  Sample sample;
  for (int i = 0; i < count; ++i) {
    shapemetric::Points points{{0, 0}, {2, 0}, {3, 1}, {2, 2}, {0, 2}, {-1, 1}};
    for (int row = 0; row < 6; ++row) {
      for (double& value : points.row(row)) value += noise(row == 3 || row == 4 ? 0.5 : 0.02);
    }
    points(0, 1) += 0.15 * (i % 2);
    sample.shapes.emplace_back(points);
    sample.species.push_back(i % 2);
  }
  return sample;
}

double accuracy(const shapemetric::Metric& metric, const Sample& known, const Sample& unknown) {
  const auto nearest = shapemetric::nearest_neighbors(metric, known.shapes, unknown.shapes, 1);
  double correct = 0;
  for (int i = 0; i < std::ssize(unknown.species); ++i) {
    if (known.species[nearest.indices(i, 0)] == unknown.species[i]) ++correct;
  }
  return correct / static_cast<double>(unknown.species.size());
}

}  // namespace

int main() {
  std::mt19937 random(1);
  const Sample known = collect(40, random), unknown = collect(200, random);

  const shapemetric::ProcrustesMetricLearner learner({.regularization = 0.01});
  const shapemetric::LearnedMetric learned = learner.fit(known.shapes, known.species);
  std::cout << "Each landmark's importance: " << learned.importance.transpose() << '\n';

  const double before = accuracy(shapemetric::ProcrustesMetric(), known, unknown);
  const double after = accuracy(learned.metric, known, unknown);
  std::cout << "Accuracy on new shapes: " << before << " plain, " << after << " learned.\n";
  return learned.converged && after > before + 0.1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
