// How near the band programme runs to the CPU's peak of vector multiply-adds. For AVX-512:
//
//   c++ -std=c++20 -O3 -mavx512f -mfma -DKERNEL_WIDTH=16 bench/kernel_peak.cpp -o peak && ./peak
//
// For AVX2 use -mavx2 -mfma -DKERNEL_WIDTH=8.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <set>
#include <vector>

#define KERNEL_NAME measured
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

// The multiplies and multiply-adds that one planar cell needs, without its additions and maxima.
int multiplies_a_cell() {
  std::set<int> window;
  int count = 0;
  for (const Step& step : kSteps) {
    count += step.a == 1 || step.b == 1 ? static_cast<int>(step.count > 1) : step.count;
    for (int k = 0; k < step.count; ++k) {
      window.insert(8 * (step.a - step.crossings[k].i) + step.b - step.crossings[k].j);
    }
  }
  return count + 2 * static_cast<int>(window.size());
}

}  // namespace

int main() {
  constexpr int n = 100, stride = n + 2 * kMargin, kCalls = 20;
  std::vector<float> curve(2 * stride), turned(2 * stride);
  alignas(64) static float table[(n + 1) * kLanes];
  std::vector<int> first(kLongestStep + n + 1);
  for (int i = 0; i < 2 * stride; ++i) curve[i] = 0.1F * std::sin(0.1F * static_cast<float>(i));
  for (int i = -kLongestStep; i <= n; ++i) first[kLongestStep + i] = std::max(i, 0) - kLanes / 2;
  const float identity[] = {1, 0, 0, 1};
  const Columns columns{curve.data() + kMargin, stride};
  const BandTask task{{n, 2, columns, columns},    true,          identity,
                      first.data() + kLongestStep, turned.data(), table};
  void (*volatile solve)(const BandTask&) = kernels::measured.band;

  const double seconds = best_seconds([&] {
                           for (int k = 0; k < kCalls; ++k) solve(task);
                         }) /
                         kCalls;
  const double rate = multiplies_a_cell() * n * (1.0 * kLanes / kWidth) / seconds,
               peak = peak_per_second();
  std::printf(
      "%.2f us a band; %d multiplies a cell; %.2f of a peak of %.2f vector multiply-adds a ns: "
      "%.0f%%\n",
      1e6 * seconds, multiplies_a_cell(), rate / 1e9, peak / 1e9, 100 * rate / peak);
}
