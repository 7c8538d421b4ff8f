// Compiled once for each instruction set, with KERNEL_NAME and KERNEL_WIDTH set by the build.
// Width 1 is plain C++. No library templates here, and nothing but the kernel has linkage.
//
// These are the measured hot loops. The loops over steps and crossings are unrolled at compile
// time, so that every weight is a constant and the window of inner products stays in registers.
#include "kernel.hpp"

#include "vectors.hpp"

namespace shapemetric::curves {
namespace {

INLINE int smaller(int x, int y) {
  return x < y ? x : y;
}

constexpr int longest_of(int steps) {
  int longest = 1;
  for (int s = 0; s < steps; ++s) longest = kSteps[s].a > longest ? kSteps[s].a : longest;
  return longest;
}

// `before` plus the gain of step S, with the step written over the lowest bits, so that one maximum
// also finds the best step. window[r][c] is the inner product of the segments r + 1 and c + 1
// before the step's end. Straight steps add theirs up first, and so share their sums.
template <int S, int Size>
INLINE Floats through(Floats before, const Floats (&window)[Size][Size]) {
  constexpr int a = kSteps[S].a, b = kSteps[S].b, count = kSteps[S].count;
  if constexpr (a == 1 || b == 1) {
    Floats sum = window[0][0];
    UNROLL for (int k = 1; k < count; ++k) sum += a == 1 ? window[0][k] : window[k][0];
    before += static_cast<float>(kSteps[S].crossings[0].weight) * sum;
  } else {
    UNROLL for (int k = 0; k < count; ++k) {
      const Crossing& at = kSteps[S].crossings[k];
      before += static_cast<float>(at.weight) * window[a - 1 - at.i][b - 1 - at.j];
    }
  }
  return tagged(before, 8 * a + b);
}

// The best of the steps from S on that rise by A rows. before(a, b) is the cell that a step leaves.
template <int Steps, int A, int S = 0, int Size, class Cells>
INLINE void best_rising(const Cells& before, const Floats (&window)[Size][Size], Floats& best) {
  if constexpr (kSteps[S].a == A) {
    constexpr int b = kSteps[S].b;
    const Floats value = through<S>(before(A, b), window);
    best = b == 1 ? value : larger(value, best);
  }
  if constexpr (S + 1 < Steps) best_rising<Steps, A, S + 1>(before, window, best);
}

// The best of all steps. The nearest row comes last: it was written last, and everything else can
// go ahead meanwhile.
template <int Steps, int A = 1, int Size, class Cells>
INLINE Floats best_step(const Cells& before, const Floats (&window)[Size][Size]) {
  Floats farther = splat(kUnreachable), best = farther;
  if constexpr (A < Size) farther = best_step<Steps, A + 1>(before, window);
  best_rising<Steps, A>(before, window, best);
  return A < Size ? larger(best, farther) : best;
}

void shifts(const Pair& pair, const int* place, float* out) {
  for (int x = 0; x < pair.dim; ++x) {
    for (int y = 0; y < pair.dim; ++y) {
      for (int lane = 0; lane < kLanes; lane += kWidth) {
        const float* a = pair.a.values + x * pair.a.stride;
        const float* b = pair.b.values + y * pair.b.stride + lane;
        Floats sum{};
        for (int i = 0; i < pair.n; ++i) sum += a[i] * load(b + place[i]);
        store(out + (x * pair.dim + y) * kLanes + lane, sum);
      }
    }
  }
}

// Lanes

// Row i of one slice of the lanes, from column `first` to `last`.
template <int Dim, int Steps, bool Shifted>
INLINE void lane_row(const LaneTask& task, int lane, int i, int first, int last) {
  constexpr int kSize = longest_of(Steps);
  const int dim = Dim > 0 ? Dim : task.pair.dim;
  const int row_stride = (task.pair.n + 1 + kLongestStep) * kLanes;
  const float* turned[kSize];
  // With the dimension known, a's rows stay in registers.
  Floats held[kSize][Dim > 0 ? Dim : 1] = {};
  UNROLL for (int r = 0; r < kSize; ++r) {
    turned[r] = task.turned + (i + kSize - r) % kSize * dim * kLanes + lane;
    UNROLL for (int axis = 0; axis < Dim; ++axis) held[r][axis] = load(turned[r] + axis * kLanes);
  }

  Floats window[kSize][kSize] = {};
  const auto slide = [&](int j) {
    UNROLL for (int r = 0; r < kSize; ++r) {
      UNROLL for (int c = kSize - 1; c > 0; --c) window[r][c] = window[r][c - 1];
    }
    for (int axis = 0; axis < dim; ++axis) {
      const float* at = task.pair.b.values + axis * task.pair.b.stride + task.place[j - 1];
      const Floats b = Shifted ? load(at + lane) : splat(*at);
      UNROLL for (int r = 0; r < kSize; ++r) {
        const Floats a = Dim > 0 ? held[r][axis] : load(turned[r] + axis * kLanes);
        window[r][0] = axis == 0 ? a * b : window[r][0] + a * b;
      }
    }
  };
  UNROLL for (int back = kSize - 1; back > 0; --back) slide(first - back);
  float* cell = task.table + i * row_stride + first * kLanes + lane;
  for (int j = first; j <= last; ++j, cell += kLanes) {
    slide(j);
    const auto before = [&](int a, int b) { return load(cell - a * row_stride - b * kLanes); };
    store(cell, best_step<Steps>(before, window));
  }
}

template <int Dim, int Steps, bool Shifted>
void lanes_of(const LaneTask& task) {
  constexpr int kSize = longest_of(Steps);
  const int n = task.pair.n, dim = Dim > 0 ? Dim : task.pair.dim;
  // The steps' slopes keep paths inside a parallelogram.
  const auto last = [&](int i) {
    return smaller(smaller(kSize * i, i + task.reach), n - (n - i + kSize - 1) / kSize);
  };
  const auto first = [&](int i) { return n - last(n - i); };
  const auto fill = [&](int i, int begin, int end, float value) {
    float* row = task.table + i * (n + 1 + kLongestStep) * kLanes;
    for (int k = begin * kLanes; k < end * kLanes; k += kWidth) store(row + k, splat(value));
  };
  // Closes off the cells outside it that later rows read.
  const auto fence = [&](int i) {
    if (i >= 0) fill(i, first(i) - kSize, first(i), kUnreachable);
    fill(i, i < 0 ? -kSize : last(i) + 1, last(smaller(i + kSize, n)), kUnreachable);
  };
  for (int i = 1 - kSize; i <= 0; ++i) fence(i);
  fill(0, 0, 1, kOrigin);

  for (int k = 0; k < kSize * dim * kLanes; k += kWidth) store(task.turned + k, Floats{});
  for (int i = 1; i <= n; ++i) {
    for (int lane = 0; lane < kLanes; lane += kWidth) {
      // a . R b = R' a . b
      for (int y = 0; y < dim; ++y) {
        Floats sum{};
        for (int x = 0; x < dim; ++x) {
          sum += task.pair.a.values[x * task.pair.a.stride + i - 1] *
                 load(task.rotations + (x * dim + y) * kLanes + lane);
        }
        store(task.turned + (i % kSize * dim + y) * kLanes + lane, sum);
      }
      lane_row<Dim, Steps, Shifted>(task, lane, i, first(i), last(i));
    }
    fence(i);
  }
}

template <int Dim>
void lanes_in(const LaneTask& task) {
  // Closed curves gain more from a finer grid than from steeper steps. Open ones, pinned at both
  // ends, need the steep ones.
  task.shifted ? lanes_of<Dim, kShortSteps, true>(task) : lanes_of<Dim, kQuickSteps, false>(task);
}

void lanes(const LaneTask& task) {
  if (task.pair.dim == 2) return lanes_in<2>(task);
  task.pair.dim == 3 ? lanes_in<3>(task) : lanes_in<0>(task);
}

// Band

// The rows R' a_i, from i = -kLongestStep.
Columns turn(const BandTask& task) {
  const Pair& pair = task.pair;
  const int stride = pair.n + 2 * kMargin;
  for (int y = 0; y < pair.dim; ++y) {
    for (int i = -kLongestStep; i < pair.n; i += kWidth) {
      Floats sum{};
      for (int x = 0; x < pair.dim; ++x) {
        sum += task.rotation[x * pair.dim + y] * load(pair.a.values + x * pair.a.stride + i);
      }
      store(task.turned + y * stride + kLongestStep + i, sum);
    }
  }
  return {task.turned + kLongestStep, stride};
}

template <int Dim, int Steps>
void band_of(const BandTask& task) {
  constexpr int kSize = longest_of(Steps);
  const int dim = Dim > 0 ? Dim : task.pair.dim;
  const Columns a = turn(task), b = task.pair.b;
  // The last eight rows, each between unreachable cells that shifted loads run into.
  alignas(64) float ring[8][4 * kLanes];
  for (auto& row : ring) {
    for (int k = 0; k < 4 * kLanes; k += kWidth) store(row + k, splat(kUnreachable));
  }
  ring[0][kLanes - task.first_column[0]] = kOrigin;
  // A load that straddles a recent store has to wait for it. So where a row is one vector, the last
  // two stay in registers.
  Floats latest[2] = {load(ring[0] + kLanes), splat(kUnreachable)};

  for (int i = 1; i <= task.pair.n; ++i) {
    const int first = task.first_column[i];
    for (int lane = 0; lane < kLanes; lane += kWidth) {
      Floats window[kSize][kSize];
      UNROLL for (int r = 0; r < kSize; ++r) {
        const float* a_row = a.values + i - 1 - r;
        UNROLL for (int c = 0; c < kSize; ++c) {
          const float* b_rows = b.values + first + lane - 1 - c;
          window[r][c] = *a_row * load(b_rows);
          for (int axis = 1; axis < dim; ++axis) {
            window[r][c] += a_row[axis * a.stride] * load(b_rows + axis * b.stride);
          }
        }
      }
      const auto before = [&](int rise, int run) {
        const int shift = first - task.first_column[i - rise];
#if KERNEL_WIDTH == 16
        if (rise <= 2) return slid(latest[rise - 1], shift, run);
#endif
        return load(ring[(i - rise) & 7] + kLanes + smaller(shift, 2 * kLanes) - run + lane);
      };
      const Floats best = best_step<Steps>(before, window);
      latest[1] = latest[0];
      latest[0] = best;
      store(ring[i & 7] + kLanes + lane, best);
      store(task.table + i * kLanes + lane, best);
    }
  }
}

template <int Dim>
void band_in(const BandTask& task) {
  task.all_steps ? band_of<Dim, kAllSteps>(task) : band_of<Dim, kQuickSteps>(task);
}

void band(const BandTask& task) {
  if (task.pair.dim == 2) return band_in<2>(task);
  task.pair.dim == 3 ? band_in<3>(task) : band_in<0>(task);
}

// Trace

// Each step's weights as a full block, so that summing over a step takes no branch.
struct Blocks {
  alignas(32) float weights[8 * kLongestStep + kLongestStep][kLongestStep][kSpan];
};

constexpr Blocks kBlocks = [] {
  Blocks blocks{};
  for (const Step& step : kSteps) {
    for (int k = 0; k < step.count; ++k) {
      const Crossing& at = step.crossings[k];
      blocks.weights[8 * step.a + step.b][at.i][at.j] = static_cast<float>(at.weight);
    }
  }
  return blocks;
}();

// One walk back along the path, which sums the Dim x Dim block of the covariance at (x0, y0). The
// walk waits on each cell in turn, and the sums fill that time.
template <int Dim>
int trace_block(const TraceTask& task, int x0, int y0) {
  constexpr int kSlices = kSpan / kSpanWidth;
  const Columns a = task.pair.a, b = task.pair.b;
  SpanFloats sums[Dim][Dim][kSlices] = {};
  Node* node = task.nodes_end;
  for (int i = task.pair.n, j = i; i > 0;) {
    *--node = {i, j};
    const int step = __builtin_bit_cast(int, task.table[task.row[i] + j * task.column_stride]) & 63;
    i -= step >> 3;
    j -= step & 7;
    UNROLL for (int slice = 0; slice < kSlices; ++slice) {
      UNROLL for (int x = 0; x < Dim; ++x) {
        SpanFloats spread{};
        UNROLL for (int r = 0; r < kLongestStep; ++r) {
          spread += a.values[(x0 + x) * a.stride + i + r] *
                    load<SpanFloats>(kBlocks.weights[step][r] + slice * kSpanWidth);
        }
        UNROLL for (int y = 0; y < Dim; ++y) {
          sums[x][y][slice] +=
              spread * load<SpanFloats>(b.values + (y0 + y) * b.stride + j + slice * kSpanWidth);
        }
      }
    }
  }
  *--node = {0, 0};

  UNROLL for (int k = 0; k < Dim * Dim; ++k) {
    float s[kSpan];
    UNROLL for (int slice = 0; slice < kSlices; ++slice) {
      store(s + slice * kSpanWidth, sums[k / Dim][k % Dim][slice]);
    }
    task.covariance[(x0 + k / Dim) * task.pair.dim + y0 + k % Dim] =
        (s[0] + s[1]) + (s[2] + s[3]) + (s[4] + s[5]);
  }
  return static_cast<int>(task.nodes_end - node);
}

int trace(const TraceTask& task) {
  const int dim = task.pair.dim;
  if (dim == 2) return trace_block<2>(task, 0, 0);
  int count = 0;
  for (int x = 0; x < dim; x += 3) {
    for (int y = 0; y < dim; y += 3) {
      count = trace_block<3>(task, smaller(x, dim - 3), smaller(y, dim - 3));
    }
  }
  return count;
}

}  // namespace

#define QUOTE(name) #name
#define NAME_OF(name) QUOTE(name)

namespace kernels {
extern const Kernel KERNEL_NAME;
const Kernel KERNEL_NAME{NAME_OF(KERNEL_NAME), shifts, lanes, band, trace};
}  // namespace kernels

}  // namespace shapemetric::curves
