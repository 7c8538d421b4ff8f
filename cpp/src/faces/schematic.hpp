// A schematic face, written from round adult proportions, that defines pose and size.
//
// It is in millimetres, with the nose tip at the origin, x across, y up and z forward. It covers
// the nose, eyes, upper cheeks and forehead, which expressions move least.
#pragma once

#include <algorithm>
#include <vector>

#include "faces/frame.hpp"

namespace shapemetric::faces {

/// The terms of its depth, which people have more or less of: the head's curvature across and up,
/// the nose, the eye sockets and the brows.
using Parts = Column<5>;

struct Sample {
  Vector3d point;
  /// Scaled so that z is 1.
  Vector3d normal;
  Parts parts;
  /// The samples' weights sum to 1.
  double weight;
};

/// Sample n - 1 - i is the mirror image of sample i.
using Samples = std::vector<Sample>;

double schematic_depth(double x, double y);
Samples schematic_face(double spacing);

/// The typical sizes of a turn (radians), a shift (mm) and a growth, which damp the fits' steps.
inline Step step_sizes() {
  return {0.3, 0.3, 0.3, 10, 10, 10, 0.15};
}

/// How a surface compares with the schematic face.
struct Comparison {
  /// From -1 to 1: how alike their reliefs are. Only the relief beyond a quadric counts, since
  /// anything rounded has the rest, so a plane or a sphere scores about 0. A small patch of
  /// anything can fit, so the score falls once less than 40% is seen.
  double relief = 0;
  /// The same for the eyes and forehead alone: many things have a bump like a nose.
  double upper_relief = 0;
  /// The share of the samples' weight that is seen, and that is seen on at least one side.
  double seen = 0, covered = 0;
  /// The farthest from the midline that a sample and its mirror image are both seen.
  double widest_pair = 0;
  /// Half the difference between mirrored depths, in the mean, and at most 5 mm at each.
  double asymmetry = 0;

  /// Falls below 1 where part of the face is missing on both sides.
  [[nodiscard]] double completeness() const { return 1 - 0.6 * std::max(0.9 - covered, 0.0); }
  /// Up to 1, for a rough fit, in which a face's symmetry does not show yet.
  [[nodiscard]] double rough_likeness() const {
    return (relief + upper_relief) / 2 * completeness();
  }
  [[nodiscard]] double likeness() const {
    return rough_likeness() - 0.15 * std::max(asymmetry - 0.6, 0.0);
  }
};

/// The surface lies `gaps` in front of the samples. A gap is NaN where nothing is seen. Samples
/// above y = `top` are left out.
Comparison compare(const Samples& samples, const std::vector<double>& gaps, double top = kInfinity);

}  // namespace shapemetric::faces
