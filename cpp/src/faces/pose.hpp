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
  /// See proportions.hpp and nose.hpp.
  double disproportion = 0, prominence = 0;

  /// The forehead may be under hair, or cropped. Without it more things fit by chance.
  [[nodiscard]] double fit() const {
    return std::max(whole.likeness(), below_brows.likeness() - 0.07);
  }
  /// Odd proportions count against a weak fit, but not against a strong one.
  [[nodiscard]] double likeness() const {
    const double doubt = std::clamp((0.91 - fit()) / 0.02, 0.0, 1.0);
    return fit() - doubt * std::clamp(0.008 * (disproportion - 7), 0.0, 0.09);
  }
};

/// The face near a rough frame.
Face settle(const Mesh& mesh, Frame frame);

}  // namespace shapemetric::faces
