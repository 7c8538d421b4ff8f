// Compiled once for each instruction set, with KERNEL_NAME and KERNEL_WIDTH (in floats) set by the
// build. No library templates here, and nothing but the kernel has linkage.
//
// Each vector lane holds another pair and does what scalar code would do, in the same order, so a
// pair has the same bits alone as in a tile. Sums are grouped so that transposing A' B, which swaps
// the pair, changes none. Only multiply_add is fused: the build forbids the compiler any other.
#include <cmath>
#include <cstring>

#include "closed_form.hpp"

#if KERNEL_WIDTH >= 8
#include <immintrin.h>
#endif

#ifdef __GNUC__
#define SHAPEMETRIC_INLINE inline __attribute__((always_inline))
#define SHAPEMETRIC_NO_UNROLL _Pragma("GCC unroll 1")
#else
#define SHAPEMETRIC_INLINE inline
#define SHAPEMETRIC_NO_UNROLL
#endif

// Marks a loop over lanes. The compiler would unroll it first, and then leave it scalar.
#define SHAPEMETRIC_LANES SHAPEMETRIC_NO_UNROLL

namespace shapemetric::closed_form {
namespace {

#if KERNEL_WIDTH == 1
using Doubles = double;
#else
using Doubles = double __attribute__((vector_size(4 * KERNEL_WIDTH)));
#endif

// sum + a b, which is the same with a and b swapped.
template <class Lanes>
SHAPEMETRIC_INLINE Lanes multiply_add(double a, Lanes b, Lanes sum) {
#if KERNEL_WIDTH >= 8
  if constexpr (sizeof b == 64) {
    return _mm512_fmadd_pd(_mm512_set1_pd(a), b, sum);
  } else if constexpr (sizeof b == 32) {
    return _mm256_fmadd_pd(_mm256_set1_pd(a), b, sum);
  } else {
    return __builtin_fma(a, b, sum);
  }
#else
  return sum + a * b;
#endif
}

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
#if KERNEL_WIDTH >= 8
          // Keeps b in a register: GCC would load it again for each use, and loads are the limit.
          asm("" : "+v"(b));
#endif
          for (int i = 0; i < Dim; ++i) {
            sums[v][i][j] = multiply_add(a[row * Dim + i], b, sums[v][i][j]);
          }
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

template <int Dim, int Width>
bool fill(const Tile& tile) {
  const Count size = tile.problem.rows * Dim;
  separate_squared_norms(tile.x, size, tile.x_norms);
  double least[Width] = {};
  for (Count first = 0; first < tile.y.count; first += Width) {
    const Count width = tile.y.count - first < Width ? tile.y.count - first : Width;
    for (Count k = 0; k < Width; ++k) {
      const double* shape = tile.y.values + (first + (k < width ? k : 0)) * size;
      for (Count i = 0; i < size; ++i) tile.panel[i * Width + k] = shape[i];
    }
    double norms[Width], row[Width];
    squared_norms<Width>(tile.panel, size, norms);
    for (Count i = 0; i < tile.x.count; ++i) {
      compare<Doubles, Dim, Width>(tile.problem, tile.x.values + i * size, tile.x_norms[i],
                                   tile.panel, norms, row);
      double* out = tile.out + i * tile.stride + first;
      SHAPEMETRIC_LANES
      for (int k = 0; k < Width; ++k) least[k] = row[k] < least[k] ? row[k] : least[k];
      if (width == Width) {
        SHAPEMETRIC_LANES
        for (int k = 0; k < Width; ++k) out[k] = row[k];
      } else {
        std::memcpy(out, row, width * sizeof(double));
      }
    }
  }
  bool unsure = false;
  for (const double distance : least) unsure |= distance == kUnsure;
  return unsure;
}

bool many(const Tile& tile) {
  if (tile.problem.dim == 3) return fill<3, kPanel>(tile);
  // With many landmarks, only a panel two vectors wide stays in the first-level cache.
  constexpr Count kMostRows = 32;
  constexpr int kNarrow =
      2 * sizeof(Doubles) / sizeof(double);  // NOLINT(bugprone-sizeof-expression)
  return tile.problem.rows > kMostRows ? fill<2, kNarrow>(tile) : fill<2, kPanel>(tile);
}

double one(const Problem& problem, const double* a, const double* b) {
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

}  // namespace

const Kernel Kernel::KERNEL_NAME{one, many};

}  // namespace shapemetric::closed_form
