// Choosing the face among the guesses from one view or many, or refusing the scan.
#pragma once

#include <optional>

#include "faces/pose.hpp"

namespace shapemetric::faces {

/// `tip` says where to look, if given. With `upright` the face is known to look towards +z.
Face locate(const Mesh& mesh, const std::optional<Vector3d>& tip, bool upright,
            const Execution& execution);

}  // namespace shapemetric::faces
