// How near the band programme runs to the CPU's peak of vector multiply-adds. For AVX-512:
//
//   c++ -std=c++20 -O3 -mavx512f -mfma -DKERNEL_WIDTH=16 bench/kernel_peak.cpp -o peak && ./peak
//
// For AVX2 use -mavx2 -mfma -DKERNEL_WIDTH=8.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <vector>

#define KERNEL_NAME scalar  // Any of Kernel's members will do.
#include "../cpp/src/curves/kernel/kernel.cpp"

using namespace shapemetric::curves;

namespace {

template <class Work>
double best_seconds(const Work& work) {
  double best = 1e9;
  for (int repeat = 0; repeat < 2000; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    work();
    best = std::min(
        best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

// Twelve independent chains keep every multiply-add unit busy.
double peak_per_second() {
  constexpr int kChains = 12, kRounds = 20'000;
  static volatile float factor = 0.5F, sink = 0;
  return kChains * kRounds / best_seconds([] {
           const Floats x = splat(factor);
           Floats sums[kChains];
           for (int k = 0; k < kChains; ++k) sums[k] = splat(static_cast<float>(k));
           for (int round = 0; round < kRounds; ++round) {
             UNROLL for (Floats& sum : sums) sum = sum * x + x;
           }
           for (const Floats& sum : sums) sink = sink + sum[0];
         });
}

// The additions, multiplies and multiply-adds of one planar cell with all steps: 54 for the steps'
// sums, one per step to add it to the cell before, and 3 for the inner products. Beside them it
// takes 22 maxima, and 46 bit operations (23 with AVX-512) to tag the steps.
constexpr int kArithmetic = 54 + kAllSteps + 3, kOthers = 22 + (kWidth == 16 ? 1 : 2) * kAllSteps;

}  // namespace

int main() {
  constexpr int n = 100, stride = n + 2 * kMargin, kCalls = 20;
  std::vector<float> curve(2 * stride), turned(2 * stride);
  alignas(64) static float table[(kLongestStep + n + 4) * kBandRow];
  std::vector<int> first(kLongestStep + n + 9);
  for (int i = 0; i < 2 * stride; ++i) curve[i] = 0.1F * std::sin(0.1F * static_cast<float>(i));
  for (int i = -kLongestStep; i <= n + 8; ++i) {
    first[kLongestStep + i] = std::clamp(i, 0, n) - kLanes / 2;
  }
  const float identity[] = {1, 0, 0, 1};
  const Columns columns{curve.data() + kMargin, stride};
  const BandTask task{{n, 2, columns, columns},
                      true,
                      kLanes,
                      identity,
                      first.data() + kLongestStep,
                      turned.data(),
                      table + kLongestStep * kBandRow};
  void (*volatile solve)(const BandTask&) = Kernel::scalar.band;

  const double seconds = best_seconds([&] {
                           for (int k = 0; k < kCalls; ++k) solve(task);
                         }) /
                         kCalls;
  const double cells = n * (1.0 * kLanes / kWidth) / seconds, peak = peak_per_second();
  std::printf("%.2f us per band; a peak of %.2f vector multiply-adds per ns\n", 1e6 * seconds,
              peak / 1e9);
  std::printf("arithmetic: %.0f%% of that peak; all vector operations: %.0f%%\n",
              100 * kArithmetic * cells / peak, 100 * (kArithmetic + kOthers) * cells / peak);
}
