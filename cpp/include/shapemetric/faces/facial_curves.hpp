// From a face scan, in any orientation and unit, to a family of curves.
#pragma once

#include <optional>

#include "shapemetric/core/parallel.hpp"
#include "shapemetric/core/types.hpp"

namespace shapemetric {

/// (triangles, 3): vertex numbers from 0. With no rows, the vertices are a point cloud, in which
/// a point that is not finite counts as not measured.
using Triangles = Eigen::Matrix<Index, Eigen::Dynamic, 3, Eigen::RowMajor>;

/// Where a face lies, in the scan's coordinates and unit.
struct FaceLocation {
  Eigen::Vector3d nose_tip;
  /// Its columns are the face's x, up and forward directions: vertices * pose faces +z with y up.
  Eigen::Matrix3d pose;
  /// Follows the size of the face: about 75 mm for an adult.
  double radius = 0;
  /// Up to 1: how much the nose, eyes and forehead are like those of a schematic face.
  double likeness = 0;
};

struct FacialCurveOptions {
  /// As in FaceLocation. Each is found unless it is given. With all three any surface can be cut.
  std::optional<Eigen::Vector3d> nose_tip = {};
  std::optional<Eigen::Matrix3d> pose = {};
  std::optional<double> radius = {};
  /// 4 to 360.
  int n_curves = 40;
  /// 2 to 10,000.
  int n_points = 101;
  /// The standard deviation of a blur along each curve, as a share of its length, up to 0.2.
  double smoothing = 0.015;
  /// By default points lie at equal steps along a curve, and a damaged curve is all NaN. With this
  /// they lie at equal steps of distance from the tip, and only those that the scan lacks are NaN.
  bool partial_curves = false;
};

/// Throws std::invalid_argument if `vertices` (n, 3) show no face, or a doubtful one.
FaceLocation find_face(const Points& vertices, const Triangles& triangles = {},
                       const Execution& execution = {});

/// The sections of the face by half-planes round its forward axis, from the nose tip to the
/// radius, in the scan's coordinates: a shape for FaceMetric and CurveSetMetric. Curve 0 runs up
/// the nose, and the rest follow anticlockwise as seen from the front. Throws as find_face does,
/// and if under a fifth of the curves' points can be had.
Shape facial_curves(const Points& vertices, const Triangles& triangles = {},
                    const FacialCurveOptions& options = {}, const Execution& execution = {});

}  // namespace shapemetric
