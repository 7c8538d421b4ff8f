// How much work each stage of the search gets. The figures trade time against the mean and the 99th
// percentile of the excess over much wider searches, on silhouettes, leaves, cells and nerve
// fibres.
#pragma once

#include "candidate.hpp"

namespace shapemetric::curves {

struct Effort {
  int seed_segments, middle_segments;
  Selection after_seeds, after_middle, after_climb, after_polish;
  /// Polishing stops at a gain below this share of 1 - score.
  double tolerance;
  /// Whether it also stops once the rotation stays put, which saves an open curve a round.
  bool trust_rotation;
};

inline Effort effort_for(const ElasticOptions& options, Index dim) {
  // The first grids grow with a high resolution, whose bands are narrow in comparison.
  const int scale = std::clamp(options.resolution / 100, 1, 3);
  Effort effort{.seed_segments = 3 * kLanes * std::min(scale, 2),
                .middle_segments = 64 * std::min(scale, 2),
                .after_seeds = {10, 1.5, 0.15, 0.03},
                .after_middle = {5, 0.6, 0.07, 0.02},
                .after_climb = {2, 0.15, 0.07, 0.02},
                .after_polish = {2, 0.015, 0.07, 0.02},
                .tolerance = 0.003,
                .trust_rotation = false};
  if (!options.closed) {
    // Without a rotation there is one seed only, so it has to be a good one.
    effort.seed_segments = (options.rotation ? 20 : 32) * scale;
    effort.middle_segments = 11 * effort.seed_segments / 5;
    effort.after_seeds = {6, 1.0, 0.15, 0.03};
    effort.after_middle = {3, 0.2, 0.05, 0.02};
    effort.after_climb.most = dim == 2 && scale == 1 ? 1 : 2;
    effort.tolerance = 0.01 / (scale * scale);
    effort.trust_rotation = options.rotation && scale == 1;
  }
  return effort;
}

}  // namespace shapemetric::curves
