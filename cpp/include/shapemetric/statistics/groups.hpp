// Comparisons of groups that need no design matrix. Groups are numbered from 0, and none is empty.
#pragma once

#include <array>

#include "shapemetric/statistics/shuffles.hpp"

namespace shapemetric {

/// (groups, columns).
Matrix group_means(const Matrix& rows, const Indices& groups);

/// The distance between the means of two random halves of the rows, as the root mean square over
/// all splits. It is what chance alone gives. NaN for a single row.
double distance_between_halves(const Matrix& rows);

/// For each pair of groups, the absolute difference of their mean values, judged by shuffling the
/// values. With squared residuals as the values, it compares disparities.
std::vector<TestResult> test_differences(const Vector& values, const Indices& groups,
                                         const std::vector<std::array<Index, 2>>& pairs,
                                         const Shuffles& shuffles = {},
                                         const Execution& execution = {});

/// For each labelling of the shapes, the sum of squares within its groups: the sum over groups of
/// their pairs' squared distances over their size. `squares` is (n, n).
Vector within_group_squares(const Eigen::Ref<const Matrix>& squares,
                            const std::vector<Indices>& labellings,
                            const Execution& execution = {});

/// The analysis of variance of two sides of each individual (Klingenberg and McIntyre 1998).
struct Symmetry {
  /// (individuals, coordinates): the mean of the two sides, and side 0 less side 1.
  Matrix symmetric, asymmetric;
  /// (2, coordinates).
  Matrix side_means;
  /// Sequential, for the individual, the side, their interaction and the replicates.
  Eigen::Vector4d df, ss;
  /// The individual and the side over the interaction and, given replicates, that over them.
  /// Each statistic is the F ratio.
  std::vector<TestResult> tests;
};

/// Every individual needs rows of both sides, 0 and 1. With `copies`, the second half of the rows
/// are the mirror images of the first half, and move with them in a shuffle.
Symmetry analyse_symmetry(const Matrix& rows, const Indices& individuals, const Indices& sides,
                          bool copies, const Shuffles& shuffles = {},
                          const Execution& execution = {});

}  // namespace shapemetric
