// Distances between outlines, an alignment and a geodesic.
#include <cstdlib>
#include <iostream>
#include <shapemetric/shapemetric.hpp>

#include "flower.hpp"

int main() {
  const shapemetric::ElasticMetric metric({.closed = true});
  const shapemetric::Shapes shapes = {flower(5, 0.3), 40 * flower(5, 0.3, 1.0), flower(5, 0.4),
                                      flower(3, 0.3)};

  const shapemetric::Matrix distances = metric.pairwise(shapes);
  std::cout << "Distances, on the " << shapemetric::kernel_name() << " kernel:\n"
            << distances << '\n';

  const shapemetric::Alignment match = metric.align(shapes[0], shapes[3]);
  std::cout << "The rotation that lays three petals over five:\n" << match.rotation << '\n';

  const shapemetric::Shapes path = metric.geodesic(shapes[0], shapes[2], 3);
  const double halfway = metric.distance(shapes[0], path[1]) / distances(0, 2);
  std::cout << "The geodesic's middle lies at " << halfway << " of the distance.\n";

  // Pose and size count for nothing, and deeper petals for less than fewer petals.
  const bool as_expected = distances(0, 1) < 1e-6 && distances(0, 2) < distances(0, 3) &&
                           std::abs(match.distance - distances(0, 3)) < 1e-12 &&
                           std::abs(halfway - 0.5) < 0.2;
  return as_expected ? EXIT_SUCCESS : EXIT_FAILURE;
}
