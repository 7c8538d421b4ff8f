// Finding the face in a scan, and telling whose it is.
#include <cstdlib>
#include <iostream>
#include <shapemetric/shapemetric.hpp>

#include "schematic_scan.hpp"

int main() {
  shapemetric::Shapes gallery;
  for (const double nose_height : {20, 24, 28}) {
    const Scan scan = schematic_scan(nose_height);
    gallery.push_back(shapemetric::facial_curves(scan.vertices, scan.triangles));
  }

  // The second face again: turned, in metres, and as a point cloud.
  const Eigen::Matrix3d turn{{0.96, 0, 0.28}, {0, 1, 0}, {-0.28, 0, 0.96}};
  const shapemetric::Points cloud = schematic_scan(24).vertices.lazyProduct(turn) / 1000;
  const shapemetric::FaceLocation face = shapemetric::find_face(cloud);
  std::cout << "The nose tip is at " << face.nose_tip.transpose() << ", and the face looks along "
            << face.pose.col(2).transpose() << ".\n";

  const shapemetric::Shapes visitor = {shapemetric::facial_curves(cloud)};
  const shapemetric::Matrix distances = shapemetric::FaceMetric().pairwise(visitor, gallery);
  std::cout << "Distances to the gallery: " << distances << '\n';

  const bool as_expected = 3 * distances(0, 1) < std::min(distances(0, 0), distances(0, 2)) &&
                           face.pose.col(0).dot(turn.row(0)) > 0.999;
  return as_expected ? EXIT_SUCCESS : EXIT_FAILURE;
}
