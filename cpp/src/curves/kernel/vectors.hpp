// The kernel's vectors, KERNEL_WIDTH floats wide. For kernel.cpp only: nothing here has linkage.
#pragma once

#include <cstring>

#if KERNEL_WIDTH > 1 && defined(__SSE2__)
#include <immintrin.h>
#endif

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

// A step spans at most 8 columns, so tracing has no use for wider vectors.
constexpr int kSpan = 8, kSpanWidth = kWidth < kSpan ? kWidth : kSpan;

#if KERNEL_WIDTH == 1
using Floats = float;
using Ints = int;
using SpanFloats = float;
#else
using Floats = float __attribute__((vector_size(4 * kWidth)));
using Ints = int __attribute__((vector_size(4 * kWidth)));
using SpanFloats = float __attribute__((vector_size(4 * kSpanWidth)));
#endif

INLINE Floats splat(float value) {
  return value - Floats{};
}

template <class Values = Floats>
INLINE Values load(const float* from) {
  Values value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// Not memcpy: after a store of bytes the compiler reloads every pointer.
template <class Values>
INLINE void store(float* to, Values value) {
#if KERNEL_WIDTH == 1
  *to = value;
#else
  typedef Values Unaligned __attribute__((aligned(4)));
  *reinterpret_cast<Unaligned*>(to) = value;
#endif
}

// GCC would otherwise compare and blend, which takes three times as long.
INLINE Floats larger(Floats x, Floats y) {
#if KERNEL_WIDTH == 16
  return _mm512_maskz_max_ps(0xFFFF, x, y);
#elif KERNEL_WIDTH == 8
  return _mm256_max_ps(x, y);
#elif KERNEL_WIDTH == 4 && defined(__SSE2__)
  return _mm_max_ps(x, y);
#else
  return x > y ? x : y;
#endif
}

// The value with its lowest six bits replaced.
INLINE Floats tagged(Floats value, int tag) {
#if KERNEL_WIDTH == 16
  constexpr int kAndThenOr = 0xEA;
  return _mm512_castsi512_ps(_mm512_ternarylogic_epi32(
      _mm512_castps_si512(value), _mm512_set1_epi32(~63), _mm512_set1_epi32(tag), kAndThenOr));
#else
  return __builtin_bit_cast(Floats, (__builtin_bit_cast(Ints, value) & ~63) | tag);
#endif
}

#if KERNEL_WIDTH == 16
// Lane k takes lane k + shift - run, or is unreachable where there is none. Two rows shift the band
// by less than its width, so every such index falls in the second operand.
INLINE Floats slid(Floats row, int shift, int run) {
  const Ints from = Ints{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} - run + shift;
  return _mm512_permutex2var_ps(row, __builtin_bit_cast(__m512i, from), splat(kUnreachable));
}
#endif

}  // namespace
}  // namespace shapemetric::curves
