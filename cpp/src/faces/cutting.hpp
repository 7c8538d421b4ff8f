// Cutting radial curves from a mesh.
#pragma once

#include "faces/surface.hpp"

namespace shapemetric::faces {

/// (n_curves * n_points, 3), in the coordinates of `face`: the sections by half-planes round its z
/// axis, from where that meets the nose out to distance 1. What is missing is NaN.
Points radial_curves(const Mesh& mesh, const Frame& face, const FacialCurveOptions& options);

}  // namespace shapemetric::faces
