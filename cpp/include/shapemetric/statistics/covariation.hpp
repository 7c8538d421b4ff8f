// How two sets of measurements, or the parts of one shape, vary together.
#pragma once

#include "shapemetric/statistics/phylogeny.hpp"
#include "shapemetric/statistics/superimposition.hpp"

namespace shapemetric {

struct CovariationOptions {
  /// False gives the plain permutation test, as in geomorph. It takes the covariance that
  /// superimposing and sliding make for an effect, and also specimens that differ in spread.
  bool calibrated = true;
  /// How the rows were made. Without its mean, they are taken as plain numbers.
  Superimposition superimposition = {};
  /// For test_integration without a tree, as in two_block_pls.
  Indices units = {};
};

/// The singular value decomposition of the covariance between two blocks.
struct PartialLeastSquares {
  /// The covariance of each pair of scores, descending.
  Vector singular_values;
  /// (columns of the block, pairs), orthonormal.
  Matrix first_vectors, second_vectors;
  /// (n, pairs).
  Matrix first_scores, second_scores;
  /// The correlation of the first pair of scores.
  TestResult test;
};

/// Each block has one row per specimen. The plain test shuffles the first block's rows. The
/// calibrated one reverses their signs at random, so that each specimen keeps its own spread.
/// Fewer than 10 rows also swap their directions, but not their lengths. For two parts of one
/// superimposed shape, use test_integration.
///
/// `units` may number each row's animal or well, from 0. A unit's rows then share their sign.
PartialLeastSquares two_block_pls(const Matrix& first, const Matrix& second,
                                  const Shuffles& shuffles = {}, bool calibrated = true,
                                  const Indices& units = {}, const Execution& execution = {});

struct Integration {
  /// (modules, modules): the correlation of the first pair of scores of each two modules.
  Matrix correlations;
  /// Its statistic is their mean. The calibrated z and p are those of the same mean between the
  /// modules' own shapes: without each one's position, turn and size, or its sliders' steps.
  TestResult test;
};

/// `rows` is (n, landmarks x dim), superimposed. `modules` numbers each landmark's module from 0.
/// With a tree, the species' independent contrasts take the place of the rows.
Integration test_integration(const Matrix& rows, const Indices& modules,
                             const std::optional<Phylogeny>& tree = {},
                             const Shuffles& shuffles = {}, const CovariationOptions& options = {},
                             const Execution& execution = {});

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
/// The calibrated z and p are those of the same ratio of the landmarks' correlations, once the
/// variance that superimposing removed is restored as independent landmarks would have had it.
/// Where neighbours covary, the modules must also beat random ones that are compact.
///
/// `rows` and `modules` are as in test_integration.
TestResult test_modularity(const Matrix& rows, const Indices& modules, Orientation orientation,
                           const Shuffles& shuffles = {}, const CovariationOptions& options = {},
                           const Execution& execution = {});

}  // namespace shapemetric
