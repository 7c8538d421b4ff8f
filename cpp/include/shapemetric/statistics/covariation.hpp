// How two sets of measurements, or the parts of one shape, vary together.
#pragma once

#include "shapemetric/statistics/shuffles.hpp"

namespace shapemetric {

/// The singular value decomposition of the covariance between two blocks.
struct PartialLeastSquares {
  /// The covariance of each pair of scores, descending.
  Vector singular_values;
  /// (columns of the block, pairs), orthonormal.
  Matrix first_vectors, second_vectors;
  /// (n, pairs).
  Matrix first_scores, second_scores;
  /// The correlation of the first pair of scores, judged by shuffling the first block's rows.
  TestResult test;
};

/// Each block has one row per specimen.
PartialLeastSquares two_block_pls(const Matrix& first, const Matrix& second,
                                  const Shuffles& shuffles = {}, const Execution& execution = {});

/// How the shapes are turned before their covariance ratio is taken, which depends on it a little.
enum class Orientation {
  as_given,
  /// In the plane only: to the angle at which the ratio is nearest its average over all angles.
  average,
};

/// The covariance ratio (Adams 2016), sqrt(|S12|^2 / sqrt(|S11|^2 |S22|^2)), averaged over pairs of
/// modules. S is the covariance of the coordinates, with its diagonal zeroed. Below 1, modules
/// covary less with each other than within themselves. Shuffles reassign whole landmarks.
///
/// `rows` is (n, landmarks x dim), superimposed. `modules` numbers each landmark's module from 0.
TestResult test_modularity(const Matrix& rows, const Indices& modules, Orientation orientation,
                           const Shuffles& shuffles = {}, const Execution& execution = {});

}  // namespace shapemetric
