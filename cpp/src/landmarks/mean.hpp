// The mean of pre-shapes under a weighted Procrustes metric (equation 10).
#pragma once

#include "landmarks/weighting.hpp"
#include "shapemetric/core/parallel.hpp"
#include "shapemetric/core/prepared.hpp"
#include "shapemetric/core/rotation.hpp"

namespace shapemetric {

/// Some of a collection's pre-shapes, and how they are compared.
struct Sample {
  const PreparedShapes& preshapes;
  Range members;
  const Weighting& weighting;
  Handedness hands;
};

/// A point mu of the unit sphere with (M + multiplier) mu = M average.
struct SphereMean {
  Points points;
  /// Of the members, each rotated onto the mean.
  Points average;
  double multiplier = 0;
  int rounds = 0;
  bool converged = false;
};

/// The unit mu that minimises |mu - average|_M. Unless M is plain, it is not average / |average|.
SphereMean nearest_on_sphere(const Points& average, const Weighting& weighting);

/// Minimises sum_j d_M(mu, member_j)^2 from `start`, by turns over the rotations and over mu.
SphereMean preshape_mean(const Sample& sample, const Points& start, const Execution& execution);

}  // namespace shapemetric
