// The steps that a warp is made of. Constants only: the kernel includes this file.
#pragma once

namespace shapemetric::curves {

constexpr int kLongestStep = 6;

/// Where a step's diagonal crosses segment `i` of a and `j` of b, counted from the step's start.
/// It spends `length` of the step's a * b equal parts there.
struct Crossing {
  int i, j, length;
  /// length / sqrt(a b): the weight of a_i . b_j in the step's gain.
  double weight;
};

/// Matches `a` segments of one curve linearly to `b` of the other; a and b are coprime.
struct Step {
  int a, b, count;
  Crossing crossings[2 * kLongestStep - 1];
};

// For constant expressions only. Clang 14 cannot call it in a template if it is consteval.
constexpr Step make_step(int a, int b) {
  double root = a * b;
  for (int newton = 0; newton < 12; ++newton) root = (root + a * b / root) / 2;
  Step step{a, b, 0, {}};
  for (int begin = 0; begin < a * b;) {
    const int i = begin / b, j = begin / a;
    const int end = (i + 1) * b < (j + 1) * a ? (i + 1) * b : (j + 1) * a;
    step.crossings[step.count++] = {i, j, end - begin, (end - begin) / root};
    begin = end;
  }
  return step;
}

/// The early stages of a search use only the first few steps, and the last stage all.
constexpr int kShortSteps = 7, kQuickSteps = 9, kAllSteps = 23;
constexpr Step kSteps[kAllSteps] = {
    make_step(1, 1), make_step(1, 2), make_step(2, 1), make_step(1, 3), make_step(3, 1),
    make_step(2, 3), make_step(3, 2), make_step(1, 5), make_step(5, 1), make_step(3, 4),
    make_step(4, 3), make_step(1, 4), make_step(4, 1), make_step(2, 5), make_step(5, 2),
    make_step(3, 5), make_step(5, 3), make_step(4, 5), make_step(5, 4), make_step(1, 6),
    make_step(6, 1), make_step(5, 6), make_step(6, 5)};

}  // namespace shapemetric::curves
