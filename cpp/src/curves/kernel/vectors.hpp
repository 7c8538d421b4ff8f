// The kernel's vectors, KERNEL_WIDTH floats wide. For kernel.cpp only: nothing here has linkage.
#pragma once

#include <cstring>

#if KERNEL_WIDTH > 1 && defined(__SSE2__)
#include <immintrin.h>
#endif

#ifdef __GNUC__
#define INLINE inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 24")
#define NO_UNROLL _Pragma("GCC unroll 1")
#else
#define INLINE inline
#define UNROLL
#define NO_UNROLL
#endif

namespace shapemetric::curves {
namespace {

constexpr int kWidth = KERNEL_WIDTH;
constexpr float kUnreachable = -1e30F;

// A step spans at most 8 columns, and so does a narrow band: they have no use for wider vectors.
constexpr int kSpan = 8, kSpanWidth = kWidth < kSpan ? kWidth : kSpan;

#if KERNEL_WIDTH == 1
using Floats = float;
using SpanFloats = float;
using SpanInts = int;
#else
using Floats = float __attribute__((vector_size(4 * kWidth)));
using SpanFloats = float __attribute__((vector_size(4 * kSpanWidth)));
using SpanInts = int __attribute__((vector_size(4 * kSpanWidth)));
#endif

template <class Values>
constexpr int kWidthOf = sizeof(Values) / sizeof(float);  // NOLINT(bugprone-sizeof-expression)

template <class Values = Floats>
INLINE Values splat(float value) {
  return value - Values{};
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
INLINE SpanFloats larger(SpanFloats x, SpanFloats y) {
#if KERNEL_WIDTH >= 8
  return _mm256_max_ps(x, y);
#elif KERNEL_WIDTH == 4 && defined(__SSE2__)
  return _mm_max_ps(x, y);
#else
  return x > y ? x : y;
#endif
}

// The value with its lowest six bits replaced.
INLINE SpanFloats tagged(SpanFloats value, int tag) {
#if KERNEL_WIDTH >= 8
  // GCC loads a constant vector of floats, but builds one of integers afresh in three instructions.
  return _mm256_or_ps(_mm256_and_ps(value, _mm256_set1_ps(__builtin_bit_cast(float, ~63))),
                      _mm256_set1_ps(__builtin_bit_cast(float, tag)));
#else
  return __builtin_bit_cast(SpanFloats, (__builtin_bit_cast(SpanInts, value) & ~63) | tag);
#endif
}

#if KERNEL_WIDTH == 16
INLINE Floats larger(Floats x, Floats y) {
  return _mm512_maskz_max_ps(0xFFFF, x, y);
}

INLINE Floats tagged(Floats value, int tag) {
  constexpr int kAndThenOr = 0xEA;
  return _mm512_castsi512_ps(_mm512_ternarylogic_epi32(
      _mm512_castps_si512(value), _mm512_set1_epi32(~63), _mm512_set1_epi32(tag), kAndThenOr));
}

// Lane k takes lane k + by, or is unreachable where there is none. `by` is from -16 to 16, so every
// index that the row lacks falls in the second operand.
INLINE Floats slid(Floats row, int by) {
  using Ints = int __attribute__((vector_size(64)));
  const Ints from = Ints{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + by;
  return _mm512_permutex2var_ps(row, __builtin_bit_cast(__m512i, from), splat(kUnreachable));
}
#endif

}  // namespace
}  // namespace shapemetric::curves
