// Choosing the face among the guesses from one view or many, or refusing the scan.
#pragma once

#include <optional>

#include "faces/pose.hpp"

namespace shapemetric::faces {

/// `tip` says where to look, if given. With `upright` the face is known to look towards +z.
/// Refuses a scan with no face or several, and one that cannot settle what was not given.
Face locate(const Mesh& mesh, const std::optional<Vector3d>& tip, bool upright,
            const Execution& execution);

}  // namespace shapemetric::faces
