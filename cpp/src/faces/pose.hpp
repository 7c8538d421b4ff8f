// Settling a face's pose, size and nose tip, so that two scans of it agree.
#pragma once

#include "faces/schematic.hpp"
#include "faces/surface.hpp"

namespace shapemetric::faces {

struct Face {
  /// Of the schematic face, but with its origin at the scan's own nose tip.
  Frame frame;
  /// All 0 where nothing could be fitted.
  Comparison whole = {}, below_brows = {};

  /// The forehead may be under hair, or cropped. Without it more things fit by chance.
  [[nodiscard]] double likeness() const {
    return std::max(whole.likeness(), below_brows.likeness() - 0.07);
  }
};

/// The face near a rough frame.
Face settle(const Mesh& mesh, Frame frame);

}  // namespace shapemetric::faces
