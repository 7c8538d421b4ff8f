#include "shapemetric/faces/facial_curves.hpp"

#include <stdexcept>

#include "faces/cutting.hpp"
#include "faces/locating.hpp"
#include "shapemetric/core/rotation.hpp"

namespace shapemetric {
namespace {

using namespace faces;

constexpr double kRadius = 75;  // In the schematic face's millimetres.

void require(bool holds, const char* message) {
  if (!holds) throw std::invalid_argument(message);
}

void check(const FacialCurveOptions& options) {
  require(options.n_curves >= 4 && options.n_curves <= 360, "n_curves must be from 4 to 360");
  require(options.n_points >= 2 && options.n_points <= 10'000, "n_points must be from 2 to 10000");
  require(options.smoothing >= 0 && options.smoothing <= 0.2, "smoothing must be from 0 to 0.2");
  const double radius = options.radius.value_or(1);
  require(radius > 0 && std::isfinite(radius), "radius must be positive");
  require(!options.nose_tip || options.nose_tip->allFinite(), "nose_tip must be finite");
}

// A rotation that was typed with a few digits is made exact.
Matrix3d exact_rotation(const Matrix3d& pose) {
  const char* message = "pose must be a rotation: orthonormal, with determinant 1";
  require(pose.allFinite(), message);
  const Matrix3d nearest = best_rotation(pose, Handedness::proper);
  require((pose - nearest).norm() < 0.035, message);
  return nearest;
}

void check_enough(const Points& curves, const FacialCurveOptions& options) {
  const Index usable = curves.col(0).array().isFinite().count() / options.n_points;
  if (5 * usable >= options.n_curves) return;
  refuse_face("only " + std::to_string(usable) + " of " + std::to_string(options.n_curves) +
              " curves run from the nose tip to the radius; a tightly cropped scan needs a smaller "
              "radius");
}

}  // namespace

FaceLocation find_face(const Points& vertices, const Triangles& triangles,
                       const Execution& execution) {
  const Surface surface = clean_surface(vertices, triangles, Matrix3d::Identity(), execution);
  const Face face = locate(surface.mesh, {}, false, execution);
  const Frame frame = surface.frame.then(face.frame);
  return {frame.origin, frame.axes, kRadius * frame.scale, face.likeness()};
}

Shape facial_curves(const Points& vertices, const Triangles& triangles,
                    const FacialCurveOptions& options, const Execution& execution) {
  check(options);
  const Matrix3d pose = options.pose ? exact_rotation(*options.pose) : Matrix3d::Identity();
  const Surface surface = clean_surface(vertices, triangles, pose, execution);

  std::optional<Vector3d> tip;
  if (options.nose_tip) tip = surface.frame.local(*options.nose_tip);
  Frame face;
  if (!tip || !options.pose || !options.radius) {
    face = locate(surface.mesh, tip, options.pose.has_value(), execution).frame;
  }
  if (tip) face.origin = *tip;
  if (options.pose) face.axes.setIdentity();
  face.scale = options.radius ? *options.radius / surface.frame.scale : kRadius * face.scale;
  require(face.scale > 1e-100 && face.origin.norm() < 1e100,
          "radius and nose_tip must be in the scan's unit");

  Shape curves(radial_curves(surface.mesh, face, options));
  check_enough(curves.points, options);
  const Frame to_scan = surface.frame.then(face);
  for (auto point : curves.points.rowwise()) point = to_scan.place(point.transpose());
  for (Index c = 0; c <= options.n_curves; ++c) curves.offsets.push_back(c * options.n_points);
  return curves;
}

}  // namespace shapemetric
