// Each vector lane holds another pair and does what scalar code would do, in the same order. With
// no fused multiply-adds, every vector width then gives the same bits. Sums are grouped so that
// transposing A' B, which swaps the pair, changes none.
#if defined(__clang__)
#pragma clang fp contract(off)
#elif defined(__GNUC__)
#pragma GCC optimize("fp-contract=off", "no-trapping-math")
#endif

#include "landmarks/closed_form.hpp"

#include <cmath>
#include <cstring>
#include <memory>

// Everything is inlined into one entry point for each instruction set, and compiled for that set.
#ifdef __GNUC__
#define SHAPEMETRIC_INLINE inline __attribute__((always_inline))
#define SHAPEMETRIC_NO_UNROLL _Pragma("GCC unroll 1")
#else
#define SHAPEMETRIC_INLINE inline
#define SHAPEMETRIC_NO_UNROLL
#endif

// Marks a loop over lanes. Clang would unroll it first, and then leave it scalar.
#ifdef __clang__
#define SHAPEMETRIC_LANES SHAPEMETRIC_NO_UNROLL
#else
#define SHAPEMETRIC_LANES
#endif

namespace shapemetric::closed_form {
namespace {

// The least d^2 / (|A|^2 + |B|^2) that rounding leaves ten digits of.
constexpr double kLeastShare = 1e-5;
// A fixed count keeps the lanes independent. A pair that needs more is unsure.
constexpr int kNewtonSteps = 8;

// One shape against `Width` others. The others are interleaved: (rows, Dim, Width).
template <int Dim, int Width>
struct Pairs {
  double covariance[Dim][Dim][Width];
  // s, and a factor of at most about 1 by which it is less exact than its inputs.
  double trace[Width], conditioning[Width];
};

template <int Width>
SHAPEMETRIC_INLINE void squared_norms(const double* shapes, Count size, double* norms) {
  double sums[Width] = {};
  for (Count i = 0; i < size; ++i) {
    SHAPEMETRIC_LANES
    for (int k = 0; k < Width; ++k) sums[k] += shapes[i * Width + k] * shapes[i * Width + k];
  }
  std::memcpy(norms, sums, sizeof sums);
}

// The same sums for shapes that are not interleaved. Four at once hide the additions' latency.
SHAPEMETRIC_INLINE void separate_squared_norms(Batch shapes, Count size, double* norms) {
  Count first = 0;
  for (; first + 4 <= shapes.count; first += 4) {
    const double* values = shapes.values + first * size;
    double sums[4] = {};
    for (Count i = 0; i < size; ++i) {
      for (int k = 0; k < 4; ++k) sums[k] += values[k * size + i] * values[k * size + i];
    }
    std::memcpy(norms + first, sums, sizeof sums);
  }
  for (; first < shapes.count; ++first) {
    squared_norms<1>(shapes.values + first * size, size, norms + first);
  }
}

template <class Lanes, int Dim, int Width>
SHAPEMETRIC_INLINE void multiply(const double* a, const double* others, Count rows,
                                 Pairs<Dim, Width>& pairs) {
  // Two vectors at a time, where the registers can hold their sums. Unrolling would spill them.
  constexpr int lanes = sizeof(Lanes) / sizeof(double);  // NOLINT(bugprone-sizeof-expression)
  constexpr int vectors = lanes == 8 || (lanes > 1 && Dim == 2) ? 2 : 1;
  SHAPEMETRIC_NO_UNROLL
  for (int k = 0; k < Width; k += vectors * lanes) {
    Lanes sums[vectors][Dim][Dim] = {};
    for (Count row = 0; row < rows; ++row) {
      for (int v = 0; v < vectors; ++v) {
        for (int j = 0; j < Dim; ++j) {
          Lanes b;
          std::memcpy(&b, others + (row * Dim + j) * Width + k + v * lanes, sizeof b);
          for (int i = 0; i < Dim; ++i) sums[v][i][j] += a[row * Dim + i] * b;
        }
      }
    }
    for (int v = 0; v < vectors; ++v) {
      for (int i = 0; i < Dim * Dim; ++i) {
        const Lanes sum = sums[v][i / Dim][i % Dim];
        std::memcpy(&pairs.covariance[i / Dim][i % Dim][k + v * lanes], &sum, sizeof sum);
      }
    }
  }
}

// s = |(c00 + c11, c10 - c01)|, or |(c00 - c11, c10 + c01)| for the mirror image.
template <int Width>
SHAPEMETRIC_INLINE void best_traces(Pairs<2, Width>& pairs, bool reflection) {
  const auto& c = pairs.covariance;
  const double mirror = reflection ? 1 : 0;
  SHAPEMETRIC_LANES
  for (int k = 0; k < Width; ++k) {
    const double x = c[0][0][k] + c[1][1][k], y = c[1][0][k] - c[0][1][k];
    const double u = c[0][0][k] - c[1][1][k], v = c[1][0][k] + c[0][1][k];
    const double proper = x * x + y * y, mirrored = mirror * (u * u + v * v);
    pairs.trace[k] = std::sqrt(proper > mirrored ? proper : mirrored);
    pairs.conditioning[k] = 1;
  }
}

SHAPEMETRIC_INLINE double inner(const double (&a)[3][3], const double (&b)[3][3]) {
  return (a[0][0] * b[0][0] + a[1][1] * b[1][1] + a[2][2] * b[2][2]) +
         (a[0][1] * b[0][1] + a[1][0] * b[1][0]) + (a[0][2] * b[0][2] + a[2][0] * b[2][0]) +
         (a[1][2] * b[1][2] + a[2][1] * b[2][1]);
}

// s is the sum of C's singular values, the least with the sign of det C. It is the largest root of
// (s^2 - p)^2 - 4 (q + 2 d s), where p = |C|^2, q = |cofactors of C|^2 and d = det C.
template <int Width>
SHAPEMETRIC_INLINE void best_traces(Pairs<3, Width>& pairs, bool reflection) {
  const auto& all = pairs.covariance;
  const double mirror = reflection ? -1 : 1;
  double p[Width], q[Width], d[Width], slope[Width], step[Width];
  SHAPEMETRIC_LANES
  for (int k = 0; k < Width; ++k) {
    const double c[3][3] = {{all[0][0][k], all[0][1][k], all[0][2][k]},
                            {all[1][0][k], all[1][1][k], all[1][2][k]},
                            {all[2][0][k], all[2][1][k], all[2][2][k]}};
    const double cofactors[3][3] = {
        {c[1][1] * c[2][2] - c[1][2] * c[2][1], c[1][2] * c[2][0] - c[1][0] * c[2][2],
         c[1][0] * c[2][1] - c[1][1] * c[2][0]},
        {c[2][1] * c[0][2] - c[2][2] * c[0][1], c[2][2] * c[0][0] - c[2][0] * c[0][2],
         c[2][0] * c[0][1] - c[2][1] * c[0][0]},
        {c[0][1] * c[1][2] - c[0][2] * c[1][1], c[0][2] * c[1][0] - c[0][0] * c[1][2],
         c[0][0] * c[1][1] - c[0][1] * c[1][0]}};
    p[k] = inner(c, c);
    q[k] = inner(cofactors, cofactors);
    const double determinant = inner(c, cofactors) * (1.0 / 3);
    d[k] = determinant * (determinant < 0 ? mirror : 1);
    // s <= sqrt(3 p), so this starts above the root, from where Newton's method is monotone.
    const double excess = 2 * (d[k] > 0 ? d[k] : 0) * std::sqrt(3 * p[k]);
    pairs.trace[k] = std::sqrt(p[k] + 2 * std::sqrt(q[k] + excess));
  }
  for (int iteration = 0; iteration < kNewtonSteps; ++iteration) {
    SHAPEMETRIC_LANES
    for (int k = 0; k < Width; ++k) {
      const double s = pairs.trace[k], surplus = s * s - p[k];
      slope[k] = 4 * s * surplus - 8 * d[k];
      step[k] = (surplus * surplus - 4 * (q[k] + 2 * d[k] * s)) / slope[k];
      pairs.trace[k] = s - step[k];
    }
  }
  SHAPEMETRIC_LANES
  for (int k = 0; k < Width; ++k) {
    const double s = pairs.trace[k], gap = slope[k] / (2 * s * s * s);
    pairs.conditioning[k] = std::fabs(step[k]) < 1e-8 * gap * s ? gap : 0;
  }
}

template <class Lanes, int Dim, int Width>
SHAPEMETRIC_INLINE void compare(const Problem& problem, const double* a, double norm,
                                const double* others, const double* norms, double* out) {
  Pairs<Dim, Width> pairs;
  multiply<Lanes>(a, others, problem.rows, pairs);
  best_traces(pairs, problem.reflection);
  SHAPEMETRIC_LANES
  for (int k = 0; k < Width; ++k) {
    const double total = norm + norms[k], squared = total - 2 * pairs.trace[k];
    const double root = std::sqrt(std::fabs(squared));
    out[k] = squared * pairs.conditioning[k] > kLeastShare * total ? root : kUnsure;
  }
}

struct Tile {
  Problem problem;
  Batch x, y;
  double* out;
  Count stride;
  // Room for x's squared norms, and for kPanel interleaved shapes.
  double *x_norms, *panel;
};

constexpr int kPanel = 32;

template <class Lanes, int Dim>
SHAPEMETRIC_INLINE bool fill(const Tile& tile) {
  const Count size = tile.problem.rows * Dim;
  separate_squared_norms(tile.x, size, tile.x_norms);
  double least[kPanel] = {};
  for (Count first = 0; first < tile.y.count; first += kPanel) {
    const Count width = tile.y.count - first < kPanel ? tile.y.count - first : kPanel;
    for (Count k = 0; k < kPanel; ++k) {
      const double* shape = tile.y.values + (first + (k < width ? k : 0)) * size;
      for (Count i = 0; i < size; ++i) tile.panel[i * kPanel + k] = shape[i];
    }
    double norms[kPanel], row[kPanel];
    squared_norms<kPanel>(tile.panel, size, norms);
    for (Count i = 0; i < tile.x.count; ++i) {
      compare<Lanes, Dim, kPanel>(tile.problem, tile.x.values + i * size, tile.x_norms[i],
                                  tile.panel, norms, row);
      double* out = tile.out + i * tile.stride + first;
      SHAPEMETRIC_LANES
      for (int k = 0; k < kPanel; ++k) least[k] = row[k] < least[k] ? row[k] : least[k];
      if (width == kPanel) {
        SHAPEMETRIC_LANES
        for (int k = 0; k < kPanel; ++k) out[k] = row[k];
      } else {
        std::memcpy(out, row, width * sizeof(double));
      }
    }
  }
  bool unsure = false;
  for (const double distance : least) unsure |= distance == kUnsure;
  return unsure;
}

template <class Lanes>
SHAPEMETRIC_INLINE bool fill(const Tile& tile) {
  return tile.problem.dim == 2 ? fill<Lanes, 2>(tile) : fill<Lanes, 3>(tile);
}

#ifdef __GNUC__
using BaselineLanes = double __attribute__((vector_size(16)));
#else
using BaselineLanes = double;
#endif

#if defined(__GNUC__) && defined(__x86_64__) && !defined(_WIN32)
#define SHAPEMETRIC_WIDE_LANES
using AvxLanes = double __attribute__((vector_size(32)));
using Avx512Lanes = double __attribute__((vector_size(64)));

__attribute__((target("avx2"))) bool fill_avx2(const Tile& tile) {
  return fill<AvxLanes>(tile);
}

__attribute__((target("avx512f"))) bool fill_avx512(const Tile& tile) {
  return fill<Avx512Lanes>(tile);
}
#endif

}  // namespace

double distance(const Problem& problem, const double* a, const double* b) {
  double a_norm = 0, b_norm = 0, result = 0;
  squared_norms<1>(a, problem.rows * problem.dim, &a_norm);
  squared_norms<1>(b, problem.rows * problem.dim, &b_norm);
  if (problem.dim == 2) {
    compare<double, 2, 1>(problem, a, a_norm, b, &b_norm, &result);
  } else {
    compare<double, 3, 1>(problem, a, a_norm, b, &b_norm, &result);
  }
  return result;
}

bool distances(const Problem& problem, Batch x, Batch y, double* out, Count stride) {
  // The panel starts on a cache line, so that no vector straddles two.
  const std::size_t panel_bytes = problem.rows * problem.dim * kPanel * sizeof(double);
  std::size_t room = panel_bytes + 64;
  const std::unique_ptr<double[]> memory(new double[x.count + room / sizeof(double)]);
  void* panel = memory.get() + x.count;
  std::align(64, panel_bytes, panel, room);
  const Tile tile{problem, x, y, out, stride, memory.get(), static_cast<double*>(panel)};
#ifdef SHAPEMETRIC_WIDE_LANES
  if (__builtin_cpu_supports("avx512f")) return fill_avx512(tile);
  if (__builtin_cpu_supports("avx2")) return fill_avx2(tile);
#endif
  return fill<BaselineLanes>(tile);
}

}  // namespace shapemetric::closed_form
