// Compiled once for each instruction set, with KERNEL_NAME and KERNEL_WIDTH set by the build.
// Width 1 is plain C++. No library templates here, and nothing but the kernel has linkage.
//
// These are the measured hot loops. The loops over steps and crossings are unrolled at compile
// time, so that every weight is a constant and the window of inner products stays in registers.
#include "kernel.hpp"

#include <cstring>

#ifdef __GNUC__
#define INLINE inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 24")
#else
#define INLINE inline
#define UNROLL
#endif

namespace shapemetric::curves {
namespace {

constexpr int kWidth = KERNEL_WIDTH;
constexpr float kUnreachable = -1e30F;

#if KERNEL_WIDTH == 1
using Floats = float;
using Ints = int;
#else
using Floats = float __attribute__((vector_size(4 * kWidth)));
using Ints = int __attribute__((vector_size(4 * kWidth)));
#endif

INLINE Floats splat(float value) {
  return value - Floats{};
}

INLINE Floats load(const float* from) {
  Floats value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class Values>
INLINE void store(void* to, Values value) {
  std::memcpy(to, &value, sizeof value);
}

// Writes a step's number over a value's lowest bits, so that one maximum also finds the argmax.
INLINE Floats tagged(Floats value, int step) {
  return __builtin_bit_cast(Floats, (__builtin_bit_cast(Ints, value) & ~7) | step);
}

// window[r][c] is the inner product of the segments r + 1 and c + 1 before the step's end.
template <int S, int Size>
INLINE Floats add_gain(Floats sum, const Floats (&window)[Size][Size]) {
  constexpr int a = kSteps[S].a, b = kSteps[S].b, count = kSteps[S].count;
  UNROLL for (int k = 0; k < count; ++k) {
    const Crossing& at = kSteps[S].crossings[k];
    sum += static_cast<float>(at.weight) * window[a - 1 - at.i][b - 1 - at.j];
  }
  return sum;
}

void shifts(const ShiftTask& task) {
  for (int x = 0; x < task.dim; ++x) {
    for (int y = 0; y < task.dim; ++y) {
      for (int lane = 0; lane < kLanes; lane += kWidth) {
        const float* b = task.b + y * task.b_stride + lane;
        Floats sum{};
        for (int i = 0; i < task.n; ++i) sum += task.a[i * task.dim + x] * load(b + i);
        store(task.out + (x * task.dim + y) * kLanes + lane, sum);
      }
    }
  }
}

// Lanes

template <int S = 0>
INLINE Floats best_in_lanes(const float* cell, int row_stride, const Floats (&window)[3][3]) {
  constexpr int a = kSteps[S].a, b = kSteps[S].b;
  const Floats value = tagged(add_gain<S>(load(cell - a * row_stride - b * kLanes), window), S);
  if constexpr (S + 1 == kShortSteps) {
    return value;
  } else {
    const Floats rest = best_in_lanes<S + 1>(cell, row_stride, window);
    return value > rest ? value : rest;
  }
}

// Row i of one slice of the lanes, from column `first` to `last`.
template <int Dim, bool Shifted>
INLINE void lane_row(const LaneTask task, int lane, int i, int first, int last) {
  const int dim = Dim > 0 ? Dim : task.dim, row_stride = (task.n + 3) * kLanes;
  const float* turned[3];
  UNROLL for (int r = 0; r < 3; ++r) turned[r] =
      task.turned + (i + 2 - r) % 3 * dim * kLanes + lane;
  // With the dimension known, a's three rows stay in registers.
  Floats held[3][Dim > 0 ? Dim : 1];
  UNROLL for (int k = 0; k < 3 * Dim; ++k) held[k % 3][k / 3] =
      load(turned[k % 3] + k / 3 * kLanes);

  Floats window[3][3] = {};
  const auto slide = [&](int j) {
    UNROLL for (int r = 0; r < 3; ++r) {
      window[r][2] = window[r][1];
      window[r][1] = window[r][0];
    }
    for (int axis = 0; axis < dim; ++axis) {
      const float* at = task.b + axis * task.b_stride + j - 1;
      const Floats b = Shifted ? load(at + lane) : splat(*at);
      UNROLL for (int r = 0; r < 3; ++r) {
        const Floats a = Dim > 0 ? held[r][axis] : load(turned[r] + axis * kLanes);
        window[r][0] = axis == 0 ? a * b : window[r][0] + a * b;
      }
    }
  };
  slide(first - 2);
  slide(first - 1);
  float* cell = task.table + (i + 2) * row_stride + (first + 2) * kLanes + lane;
  for (int j = first; j <= last; ++j, cell += kLanes) {
    slide(j);
    store(cell, best_in_lanes(cell, row_stride, window));
  }
}

INLINE int least(int x, int y) {
  return x < y ? x : y;
}

template <int Dim, bool Shifted>
void lanes_of(const LaneTask task) {
  const int n = task.n, dim = Dim > 0 ? Dim : task.dim;
  // Slopes lie between 1/3 and 3, so paths stay in a parallelogram.
  const auto last = [n](int i) { return least(3 * i, n - (n - i + 2) / 3); };
  const auto first = [n, last](int i) { return n - last(n - i); };
  const auto fill = [&](int i, int begin, int end, float value) {
    float* row = task.table + ((i + 2) * (n + 3) + 2) * kLanes;
    for (int k = begin * kLanes; k < end * kLanes; k += kWidth) store(row + k, splat(value));
  };
  // Close off the cells outside it that the next three rows read.
  for (int i = -2; i < n; ++i) {
    const int end = last(least(i + 3, n));
    if (i < 0) {
      fill(i, -2, end, kUnreachable);
    } else {
      fill(i, first(i + 1) - 3, first(i), kUnreachable);
      fill(i, last(i) + 1, end, kUnreachable);
    }
  }
  fill(0, 0, 1, kLaneOrigin);

  for (int k = 0; k < 3 * dim * kLanes; k += kWidth) store(task.turned + k, Floats{});
  for (int i = 1; i <= n; ++i) {
    const float* a = task.a + (i - 1) * dim;
    for (int lane = 0; lane < kLanes; lane += kWidth) {
      // a . R b = R' a . b
      for (int y = 0; y < dim; ++y) {
        Floats sum{};
        for (int x = 0; x < dim; ++x) {
          sum += a[x] * load(task.rotations + (x * dim + y) * kLanes + lane);
        }
        store(task.turned + ((i + 2) % 3 * dim + y) * kLanes + lane, sum);
      }
      lane_row<Dim, Shifted>(task, lane, i, first(i), last(i));
    }
  }
}

template <int Dim>
void lanes_in(const LaneTask& task) {
  task.shifted ? lanes_of<Dim, true>(task) : lanes_of<Dim, false>(task);
}

void lanes(const LaneTask& task) {
  if (task.dim == 2) return lanes_in<2>(task);
  task.dim == 3 ? lanes_in<3>(task) : lanes_in<0>(task);
}

// Band

// Tries the steps that rise by A rows, then by fewer. The row just written comes last: loads that
// straddle its store must wait for it, and everything else can go ahead meanwhile.
template <int Steps, int A, int S = Steps - 1, int Size>
INLINE void best_in_band(const float* const (&rows)[Size], const Floats (&window)[Size][Size],
                         Floats& best, Ints& choice) {
  if constexpr (kSteps[S].a == A) {
    constexpr int b = kSteps[S].b;
    const Floats before = load(rows[A - 1] - b);
    const Floats value =
        A > 1 ? add_gain<S>(before, window) : add_gain<S>(splat(-0.0F), window) + before;
    choice = best > value ? choice : Ints{} + S;
    best = value < best ? best : value;
  }
  if constexpr (S > 0) {
    best_in_band<Steps, A, S - 1>(rows, window, best, choice);
  } else if constexpr (A > 1) {
    best_in_band<Steps, A - 1>(rows, window, best, choice);
  }
}

template <int Dim, int Steps, int Size>
void band_of(const BandTask task) {
  const int dim = Dim > 0 ? Dim : task.dim;
  // The last eight rows, each between unreachable cells that shifted loads run into.
  alignas(64) float ring[8][4 * kLanes];
  for (auto& row : ring) {
    for (int k = 0; k < 4 * kLanes; k += kWidth) store(row + k, splat(kUnreachable));
  }
  ring[0][kLanes - task.first_column[0]] = 0;

  for (int i = 1; i <= task.n; ++i) {
    const int first = task.first_column[i];
    for (int lane = 0; lane < kLanes; lane += kWidth) {
      Floats window[Size][Size];
      const float* rows[Size];
      UNROLL for (int r = 0; r < Size; ++r) {
        const int shift = least(first - task.first_column[i - 1 - r], 2 * kLanes);
        rows[r] = ring[(i - 1 - r) & 7] + kLanes + shift + lane;
        const float* a = task.a + (i - 1 - r) * dim;
        UNROLL for (int c = 0; c < Size; ++c) {
          const float* b = task.b + first + lane - 1 - c;
          window[r][c] = a[0] * load(b);
          for (int axis = 1; axis < dim; ++axis) {
            window[r][c] += a[axis] * load(b + axis * task.b_stride);
          }
        }
      }
      Floats best = splat(kUnreachable);
      Ints choice{};
      best_in_band<Steps, Size>(rows, window, best, choice);
      store(ring[i & 7] + kLanes + lane, best);
      store(task.choices + i * kLanes + lane, choice);
    }
  }
}

template <int Dim>
void band_in(const BandTask& task) {
  task.all_steps ? band_of<Dim, kAllSteps, kLongestStep>(task) : band_of<Dim, kShortSteps, 3>(task);
}

void band(const BandTask& task) {
  if (task.dim == 2) return band_in<2>(task);
  task.dim == 3 ? band_in<3>(task) : band_in<0>(task);
}

}  // namespace

#define QUOTE(name) #name
#define NAME_OF(name) QUOTE(name)

namespace kernels {
extern const Kernel KERNEL_NAME;
const Kernel KERNEL_NAME{NAME_OF(KERNEL_NAME), shifts, lanes, band};
}  // namespace kernels

}  // namespace shapemetric::curves
