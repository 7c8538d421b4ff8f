#include "fourier/correlation.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace shapemetric::fourier {
namespace {

// The grid has four starts to a harmonic. They are four interleaved transforms, which run side by
// side in vector lanes: that is faster than one long transform by Eigen's FFT module.
constexpr Index kLanes = 4, kMostStarts = kLanes * kMostHarmonics;
using Lanes = Eigen::Array<double, kLanes, 1>;
// A value for k = n, and one for k = -n.
using Pair = Eigen::Array2d;

template <class Real>
struct Split {
  Real re, im;
};

struct Tables {
  // exp(-2 pi i j / kMostStarts).
  std::array<Split<double>, kMostStarts> roots;
  // Entry j - 1 holds roots 0, j, 2j and 3j.
  std::array<Split<Lanes>, kMostHarmonics> delays;
  // j with its bits reversed, among kMostHarmonics.
  std::array<Index, kMostHarmonics> reversed;

  Tables() : roots(), delays(), reversed() {
    for (Index j = 0; j < kMostStarts; ++j) {
      const double angle = -kFullTurn * static_cast<double>(j) / kMostStarts;
      roots[j] = {std::cos(angle), std::sin(angle)};
    }
    for (Index j = 1; j <= kMostHarmonics; ++j) {
      delays[j - 1] = {{1, roots[j].re, roots[2 * j].re, roots[3 * j].re},
                       {0, roots[j].im, roots[2 * j].im, roots[3 * j].im}};
    }
    for (Index j = 1; j < kMostHarmonics; ++j) {
      reversed[j] = reversed[j / 2] / 2 + j % 2 * (kMostHarmonics / 2);
    }
  }
};

class Correlation {
 public:
  Correlation(PreparedView a, PreparedView b, bool rotation)
      : harmonics_(a.rows() / 2), rotation_(rotation) {
    for (Index n = 0; n < harmonics_; ++n) {
      const Index row = 2 * n;
      const Pair a_re(a(row, 0), a(row + 1, 0)), a_im(a(row, 1), a(row + 1, 1));
      const Pair b_re(b(row, 0), b(row + 1, 0)), b_im(b(row, 1), b(row + 1, 1));
      products_[n] = {a_re * b_re + a_im * b_im, a_im * b_re - a_re * b_im};
    }
  }

  // f(s) = sum_k terms[k - 1] exp(-iks), whose real part is the height.
  explicit Correlation(std::span<const Complex> terms)
      : harmonics_(std::ssize(terms)), rotation_(false) {
    for (Index n = 0; n < harmonics_; ++n) {
      products_[n] = {Pair(terms[n].real(), 0), Pair(terms[n].imag(), 0)};
    }
  }

  // The highest peak, if it is above `least`.
  [[nodiscard]] Peak highest_peak(double least) const {
    const Index count = kLanes * static_cast<Index>(std::bit_ceil<std::size_t>(harmonics_));
    const double step = kFullTurn / static_cast<double>(count);
    // The grid, with its last height repeated before it and its first after it.
    std::array<double, kMostStarts + 2> padded;
    double* const heights = padded.data() + 1;
    heights[0] = 0;  // GCC for Arm cannot tell that the grid is never empty.
    fill_grid(count / kLanes, heights);
    heights[-1] = heights[count - 1];
    heights[count] = heights[0];

    // A peak lies within half a step of the grid, and so at most this far above it.
    const double margin = step * step / 8 * curvature_bound();
    const double lowest = std::max(Vector::Map(heights, count).maxCoeff(), least) - margin;
    Peak best;
    for (Index j = 0; j < count; ++j) {
      const double here = heights[j];
      if (here < lowest) continue;
      const double left = here - heights[j - 1], right = here - heights[j + 1];
      // Of peaks that differ by rounding alone, as around a circle, the first will do.
      if (left < 0 || right < 0 || here + margin < best.height + 1e-15) continue;
      const double vertex = left + right > 0 ? (left - right) / (left + right) / 2 : 0;
      const Peak peak = climb(step * static_cast<double>(j), step * vertex, step);
      if (peak.height > best.height) best = peak;
    }
    return best;
  }

  // f(s), and its first two derivatives, with the steady rotation of c_1 taken out of them if
  // rotation is free. That changes no |f|, and leaves derivatives that are small for round shapes.
  [[nodiscard]] std::array<Complex, 3> at(double start) const {
    const double first_cos = std::cos(start), first_sin = std::sin(start);
    const Pair signs(1, -1), turn_sin = first_sin * signs;
    Pair cos = Pair::Constant(first_cos), sin = turn_sin, frequency = first_frequency();
    Split<Pair> value{Pair::Zero(), Pair::Zero()}, once = value, twice = value;
    for (Index n = 0; n < harmonics_; ++n) {
      const auto& [re, im] = products_[n];
      const Pair term_re = re * cos + im * sin, term_im = im * cos - re * sin;
      value = {value.re + term_re, value.im + term_im};
      once = {once.re + frequency * term_re, once.im + frequency * term_im};
      twice = {twice.re + frequency.square() * term_re, twice.im + frequency.square() * term_im};
      const Pair next = cos * first_cos - sin * turn_sin;
      sin = sin * first_cos + cos * turn_sin;
      cos = next;
      frequency += signs;
    }
    return {Complex(value.re.sum(), value.im.sum()), Complex(once.im.sum(), -once.re.sum()),
            Complex(-twice.re.sum(), -twice.im.sum())};
  }

 private:
  [[nodiscard]] Pair first_frequency() const { return rotation_ ? Pair(0, -2) : Pair(1, -1); }

  // No second derivative of `at` is larger.
  [[nodiscard]] double curvature_bound() const {
    Pair sum = Pair::Zero(), frequency = first_frequency();
    for (Index n = 0; n < harmonics_; ++n, frequency += Pair(1, -1)) {
      sum += frequency.square() * (products_[n].re.abs() + products_[n].im.abs());
    }
    return sum.sum();
  }

  // The heights at kLanes * size even starts. Lane l holds starts l, l + kLanes, ..., which are the
  // radix-2 transform of the products, delayed by l starts and folded modulo `size`.
  void fill_grid(Index size, double* heights) const {
    static const Tables kTables;
    const auto& roots = kTables.roots;
    const Index stride = kMostHarmonics / size;
    std::array<Split<Lanes>, kMostHarmonics> sums;
    std::fill_n(sums.begin(), size, Split<Lanes>{Lanes::Zero(), Lanes::Zero()});
    for (Index n = 1; n <= harmonics_; ++n) {
      const Index j = n * stride;
      const auto& [cos, sin] = kTables.delays[j - 1];
      const auto& [re, im] = products_[n - 1];
      Split<Lanes>& up = sums[kTables.reversed[j % kMostHarmonics]];
      up.re += re(0) * cos - im(0) * sin;
      up.im += im(0) * cos + re(0) * sin;
      Split<Lanes>& down = sums[kTables.reversed[kMostHarmonics - j]];
      down.re += re(1) * cos + im(1) * sin;
      down.im += im(1) * cos - re(1) * sin;
    }
    Index half = 1;
    // The first two stages multiply by 1 and -i alone, and so are done together without products.
    if (size >= 4) {
      for (Index i = 0; i < size; i += 4) {
        const Split<Lanes> p = sums[i], q = sums[i + 1], r = sums[i + 2], s = sums[i + 3];
        sums[i] = {(p.re + q.re) + (r.re + s.re), (p.im + q.im) + (r.im + s.im)};
        sums[i + 1] = {(p.re - q.re) + (r.im - s.im), (p.im - q.im) - (r.re - s.re)};
        sums[i + 2] = {(p.re + q.re) - (r.re + s.re), (p.im + q.im) - (r.im + s.im)};
        sums[i + 3] = {(p.re - q.re) - (r.im - s.im), (p.im - q.im) + (r.re - s.re)};
      }
      half = 4;
    }
    for (Index pace = kMostStarts / 2 / half; half < size; half *= 2, pace /= 2) {
      for (Index j = 0; j < half; ++j) {
        const auto [cos, sin] = roots[j * pace];
        for (Index i = j; i < size; i += 2 * half) {
          Split<Lanes>&even = sums[i], &odd = sums[i + half];
          const Lanes re = odd.re * cos - odd.im * sin, im = odd.im * cos + odd.re * sin;
          odd.re = even.re - re;
          odd.im = even.im - im;
          even.re += re;
          even.im += im;
        }
      }
    }
    for (Index i = 0; i < size; ++i) {
      const auto& [re, im] = sums[i];
      Lanes::Map(heights + kLanes * i) = rotation_ ? Lanes((re.square() + im.square()).sqrt()) : re;
    }
  }

  // Newton's method within `reach` of `centre`, which bisects where a step would leave the bracket.
  [[nodiscard]] Peak climb(double centre, double offset, double reach) const {
    // The step after one so short would be about its square.
    constexpr double kLastStep = 1e-6;
    constexpr int kMostSteps = 40;
    double low = centre - reach, high = centre + reach;
    Peak peak{centre + offset};
    for (int taken = 0; taken < kMostSteps; ++taken) {
      const auto [f, first, second] = at(peak.start);
      double slope = first.real(), bend = second.real();
      peak.height = f.real();
      if (rotation_) {
        peak.height = std::sqrt(std::norm(f));
        if (peak.height == 0) break;
        slope = (std::conj(f) * first).real() / peak.height;
        bend = (std::norm(first) + (std::conj(f) * second).real() - slope * slope) / peak.height;
      }
      if (slope == 0) break;
      (slope > 0 ? low : high) = peak.start;
      const double step = bend < 0 ? -slope / bend : HUGE_VAL;
      if (std::abs(step) < kLastStep) return {peak.start + step, peak.height + slope * step / 2};
      const double next = peak.start + step;
      peak.start = low < next && next < high ? next : (low + high) / 2;
    }
    return peak;
  }

  Index harmonics_;
  bool rotation_;
  // a_k conj(b_k).
  std::array<Split<Pair>, kMostHarmonics> products_;
};

// A circle sweeps 1. Around 0, as for a figure of eight, a small change flips the area's sign.
bool has_direction(PreparedView series) {
  return swept_area(series) > 0.01;
}

struct Fit {
  // Without its turn.
  Motion motion;
  double height = -HUGE_VAL;
};

Fit best_fit(PreparedView a, PreparedView b, const FourierOptions& options) {
  Fit best;
  const auto consider = [&](Motion motion, PreparedView variant) {
    const Peak peak = Correlation(a, variant, options.rotation).highest_peak(best.height);
    motion.start = peak.start;
    if (peak.height > best.height) best = {motion, peak.height};
  };
  const auto consider_moved = [&](Motion motion) {
    consider(motion, view(move_series(motion, b)));
  };

  consider({}, b);
  // The mirror image runs clockwise, so it is reversed as well.
  if (options.reflection) consider_moved({.reversed = true, .mirrored = true});
  if (!has_direction(a) || !has_direction(b)) {
    consider_moved({.reversed = true});
    if (options.reflection) consider_moved({.mirrored = true});
  }
  return best;
}

Motion with_best_turn(Motion motion, PreparedView a, PreparedView b, bool rotation) {
  if (!rotation) return motion;
  const Points moved = move_series(motion, b);
  Complex f = 0;
  for (Index row = 0; row < a.rows(); ++row) f += term(a, row) * std::conj(term(view(moved), row));
  if (std::norm(f) > 0) motion.turn = f / std::sqrt(std::norm(f));
  return motion;
}

}  // namespace

Motion best_motion(PreparedView a, PreparedView b, const FourierOptions& options) {
  return with_best_turn(best_fit(a, b, options).motion, a, b, options.rotation);
}

Peak highest_peak(std::span<const Complex> terms) {
  return Correlation(terms).highest_peak(-HUGE_VAL);
}

double least_distance(PreparedView a, PreparedView b, const FourierOptions& options) {
  const Fit fit = best_fit(a, b, options);
  const double square = 2 - 2 * fit.height;
  if (square > 1e-4) return std::sqrt(square);
  // That difference would keep only half the digits of a small distance.
  return (a - move_series(with_best_turn(fit.motion, a, b, options.rotation), b)).norm();
}

}  // namespace shapemetric::fourier
