// Procrustes distances in 2 and 3 dimensions without finding the rotation.
//
// d^2 = |A|^2 + |B|^2 - 2 s, where s is the largest tr(R' A' B). That difference cancels for close
// shapes, and s is ill-conditioned for nearly collinear ones in 3D. Where a distance could be wrong
// by more than about 1e-10 of itself, these functions give kUnsure for it.
//
// A distance's bits depend neither on the function nor on the order of the pair. The AVX2 and
// AVX-512 kernels give the same bits; the others have no fused multiply-adds, and round
// differently.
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

// The vector code behind those two.

/// The most shapes of y that are compared at once.
inline constexpr int kPanel = 32;

struct Tile {
  Problem problem;
  Batch x, y;
  double* out;
  Count stride;
  /// Room for x's squared norms, and for kPanel interleaved shapes.
  double *x_norms, *panel;
};

struct Kernel {
  double (*distance)(const Problem& problem, const double* a, const double* b);
  bool (*distances)(const Tile& tile);

  /// See core/dispatch.hpp.
  static const Kernel avx512, avx2, baseline, scalar;
};

}  // namespace shapemetric::closed_form
