// Outlines for the examples.
#pragma once

#include <cmath>
#include <numbers>
#include <shapemetric/core/types.hpp>

/// (200, 2): the outline r = 1 + depth cos(petals t), turned by `angle`.
inline shapemetric::Points flower(int petals, double depth, double angle = 0) {
  shapemetric::Points points(200, 2);
  for (int i = 0; i < 200; ++i) {
    const double t = 2 * std::numbers::pi * i / 200, radius = 1 + depth * std::cos(petals * t);
    points.row(i) << radius * std::cos(t + angle), radius * std::sin(t + angle);
  }
  return points;
}
