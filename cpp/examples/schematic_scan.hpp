// A face-like surface in millimetres, so that the example needs no file.
#pragma once

#include <cmath>
#include <shapemetric/faces/facial_curves.hpp>

struct Scan {
  shapemetric::Points vertices;
  shapemetric::Triangles triangles;
};

inline Scan schematic_scan(double nose_height) {
  constexpr int kSide = 48;
  Scan scan{shapemetric::Points(kSide * kSide, 3),
            shapemetric::Triangles(2 * (kSide - 1) * (kSide - 1), 3)};
  for (int vertex = 0, triangle = 0; vertex < kSide * kSide; ++vertex) {
    const int row = vertex / kSide, column = vertex % kSide;
    const double x = 3.2 * (column - 23.5), y = 3.6 * (row - 23.5);
    const auto bump = [&](double x0, double y0, double width, double height) {
      return std::exp(-std::pow((std::abs(x) - x0) / width, 2) - std::pow((y - y0) / height, 2));
    };
    const double head = -x * x / 130 - y * y / 600, nose = bump(0, 0, 13, y > 0 ? 30 : 11);
    const double eyes = bump(26, 34, 16, 14), brows = bump(25, 54, 28, 12);
    scan.vertices.row(vertex) << x, y, head + nose_height * nose - 11 * eyes + 4 * brows;
    if (row == 0 || column == 0) continue;
    scan.triangles.row(triangle++) << vertex, vertex - 1, vertex - kSide;
    scan.triangles.row(triangle++) << vertex - 1, vertex - kSide - 1, vertex - kSide;
  }
  return scan;
}
