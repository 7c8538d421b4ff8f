// Procrustes distances in 2 and 3 dimensions without finding the rotation.
//
// d^2 = |A|^2 + |B|^2 - 2 s, where s is the largest tr(R' A' B). That difference cancels for close
// shapes, and s is ill-conditioned for nearly collinear ones in 3D. Where a distance could be wrong
// by more than about 1e-10 of itself, these functions give kUnsure for it.
//
// A distance's bits depend neither on the function, nor on the order of the pair, nor on the CPU.
#pragma once

#include <cstddef>

namespace shapemetric::closed_form {

using Count = std::ptrdiff_t;

inline constexpr double kUnsure = -1;

/// `count` shapes, each (rows, dim) and row-major, one after another.
struct Batch {
  const double* values;
  Count count;
};

struct Problem {
  Count rows, dim;
  bool reflection;
};

double distance(const Problem& problem, const double* a, const double* b);

/// out[i * stride + j] is the distance from x's shape i to y's shape j. Returns whether any of them
/// is kUnsure.
bool distances(const Problem& problem, Batch x, Batch y, double* out, Count stride);

}  // namespace shapemetric::closed_form
