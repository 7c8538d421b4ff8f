// Builds an index, saves it, loads it and searches it.
#include <cstdlib>
#include <iostream>
#include <shapemetric/shapemetric.hpp>
#include <string>

#include "flower.hpp"

int main() {
  shapemetric::Shapes shapes;
  shapemetric::Labels labels;
  for (int petals = 2; petals <= 7; ++petals) {
    for (int step = 0; step < 8; ++step) {
      shapes.emplace_back(flower(petals, 0.2 + 0.03 * step, step),
                          "flower " + std::to_string(shapes.size()));
      labels.texts.push_back(std::to_string(petals) + " petals");
    }
  }

  const shapemetric::ElasticMetric metric({.closed = true, .resolution = 60});
  const shapemetric::ShapeIndex built(metric, shapes, labels, {.references = 12});
  shapemetric::save("flowers.index", built);

  const shapemetric::ShapeIndex index = shapemetric::load_index("flowers.index");
  const shapemetric::Shapes queries = {flower(4, 0.31, 2.0)};
  const shapemetric::Neighbors hits = index.search(queries, 3, {.rerank = 10});
  for (int rank = 0; rank < 3; ++rank) {
    const auto hit = hits.indices(0, rank);
    std::cout << index.name(hit) << ", " << index.label(hit) << ": " << hits.distances(0, rank)
              << '\n';
  }

  const shapemetric::Neighbors exact = shapemetric::nearest_neighbors(metric, shapes, queries, 3);
  const bool as_expected =
      hits.indices == exact.indices && index.label(hits.indices(0, 0)) == "4 petals";
  return as_expected ? EXIT_SUCCESS : EXIT_FAILURE;
}
