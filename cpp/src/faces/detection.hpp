// Finding a face of unknown place and size in one view: try the schematic on everything like a
// nose.
#pragma once

#include <optional>

#include "faces/surface.hpp"

namespace shapemetric::faces {

struct View {
  /// The mesh is seen from the third of these axes, with the second up.
  Matrix3d axes = Matrix3d::Identity();
  /// Whether the face may be turned any way about the line of sight, or only by 45 degrees or so.
  bool any_roll = false;
  /// The image has about this many pixels along each side. A face must span 10 of them.
  int pixels = 100;
  /// If given, only a distinct nose of about half to twice this Frame::scale is looked for, in no
  /// more pixels than that needs. This is much quicker where there is none.
  std::optional<double> scale = {};
};

/// A rough frame of the schematic face in the mesh's coordinates, and how well it fits there.
struct Guess {
  Frame frame;
  /// The score ranks upright guesses. Among all rolls and views more things fit by chance, and the
  /// stricter likeness ranks better.
  double score = 0, likeness = 0;
  /// The point that was taken for the nose tip, in the view's coordinates.
  Vector3d peak = Vector3d::Zero();
};

/// The best guesses, from the best. They start from `tip` if that is given.
std::vector<Guess> detect(const Mesh& mesh, const View& view, const std::optional<Vector3d>& tip);

}  // namespace shapemetric::faces
