// A mesh as seen from +z: an image of its depth, whatever its density and winding.
#pragma once

#include "faces/surface.hpp"

namespace shapemetric::faces {

using Image = Eigen::Array<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// z(i, j) is the greatest z at (x, y) = corner + (i, j) * pixel, or NaN.
struct DepthImage {
  Image z;
  Vector2d corner;
  double pixel;

  /// The image of the rectangle from `low` to `high`.
  DepthImage(const Vertices& vertices, const std::vector<Triangle>& triangles, const Vector2d& low,
             const Vector2d& high, double pixel_size);

  /// Makes holes of pits up to `radius` pixels: they are what is seen through a hole.
  void remove_pits(int radius, double depth);
  /// Blurs over `sigma` pixels. Holes stay holes, and do not spread.
  void smooth(double sigma);
  /// z with each unknown pixel taken from the nearest known one, and then each 3 x 3 median.
  [[nodiscard]] Image filled_median() const;

  /// How far the surface is in front of a point of `frame`, in that frame's unit. It is NaN beside
  /// a hole and outside the image.
  [[nodiscard]] double gap(const Frame& frame, const Vector3d& point) const {
    const Vector3d placed = frame.place(point);
    const double x = (placed.x() - corner.x()) / pixel, y = (placed.y() - corner.y()) / pixel;
    const bool inside = x >= 0 && y >= 0 && x < static_cast<double>(z.rows() - 1) &&
                        y < static_cast<double>(z.cols() - 1);
    if (!inside) return kNaN;
    const int i = static_cast<int>(x), j = static_cast<int>(y);
    const double left = z(i, j) + (y - j) * (z(i, j + 1) - z(i, j));
    const double right = z(i + 1, j) + (y - j) * (z(i + 1, j + 1) - z(i + 1, j));
    return (left + (x - i) * (right - left) - placed.z()) / frame.scale;
  }
};

}  // namespace shapemetric::faces
