// The two dynamic programmes behind the elastic distance, in float32:
//
//   best(i, j) = max over steps (a, b) of best(i - a, j - b) + sum_crossings weight a_. . b_.
//
// Plain structs only. The kernel is compiled for several instruction sets, and any inline function
// that it shared with other files could be linked into them and run on a CPU that lacks the set.
#pragma once

#include "steps.hpp"

namespace shapemetric::curves {

/// The problems in a LaneTask, and the columns in a band. Narrower CPUs take them in slices.
constexpr int kLanes = 16;
/// The zeros that b needs on either side, and the rows that a needs in front.
constexpr int kMargin = 24;
/// A lane's table starts from this value, which keeps it clear of denormal numbers.
constexpr float kLaneOrigin = 4;

/// kLanes whole programmes at once with the short steps, each with its own rotation and start.
struct LaneTask {
  int n, dim;
  /// (n, dim).
  const float* a;
  /// b[axis * b_stride + j]. With `shifted`, lane k starts k segments further along it.
  const float* b;
  int b_stride;
  bool shifted;
  /// (dim, dim, kLanes).
  const float* rotations;
  /// Scratch, (3, dim, kLanes).
  float* turned;
  /// Out, (n + 3, n + 3, kLanes): best(i, j) + kLaneOrigin at [i + 2, j + 2], with the last step's
  /// number in the lowest three bits. Only cells that a path from (0, 0) to (n, n) can reach are
  /// set.
  float* table;
};

/// Rigid covariances: out[x, y, k] = sum_i a[i, x] b[y * b_stride + i + k], (dim, dim, kLanes).
struct ShiftTask {
  int n, dim;
  const float* a;
  const float* b;
  int b_stride;
  float* out;
};

/// One programme from (0, 0), confined in row i to the kLanes columns from first_column[i].
struct BandTask {
  int n, dim;
  bool all_steps;
  /// (n, dim), already rotated.
  const float* a;
  const float* b;
  int b_stride;
  /// (n + 1), never falling; row 0's band holds column 0. Readable from -kLongestStep.
  const int* first_column;
  /// Out, (n + 1, kLanes): the number of the last step to each cell.
  int* choices;
};

struct Kernel {
  const char* name;
  void (*shifts)(const ShiftTask&);
  void (*lanes)(const LaneTask&);
  void (*band)(const BandTask&);
};

}  // namespace shapemetric::curves
