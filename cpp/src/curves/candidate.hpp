// A rotation and a warp that a search is working on. Dim is 2, 3 or Eigen::Dynamic.
#pragma once

#include <algorithm>
#include <cmath>

#include "path.hpp"
#include "shapemetric/core/rotation.hpp"
#include "variants.hpp"

namespace shapemetric::curves {

template <int Dim>
using Square = Eigen::Matrix<double, Dim, Dim>;

/// The best rotation that the variant and the options allow for this covariance.
template <int Dim>
Square<Dim> allowed_rotation(const Square<Dim>& covariance, Variant variant, bool rotation) {
  if (rotation) {
    return best_rotation(covariance, variant.mirrored ? Handedness::mirrored : Handedness::proper);
  }
  Square<Dim> fixed = Square<Dim>::Identity(covariance.rows(), covariance.cols());
  if (variant.mirrored) fixed(0, 0) = -1;
  return fixed;
}

template <int Dim>
struct Candidate {
  Variant variant{};
  Path path;
  Square<Dim> rotation = Square<Dim>::Zero(std::max(Dim, 0), std::max(Dim, 0));
  /// The inner product that the path and the rotation attain.
  double score = 0;
  bool settled = false;

  /// Takes the best rotation for the covariance along the path.
  void fit(const Square<Dim>& covariance, bool rotate) {
    rotation = allowed_rotation<Dim>(covariance, variant, rotate);
    score = rotation.cwiseProduct(covariance).sum();
  }
};

/// Which candidates go on to the next stage.
struct Selection {
  std::size_t most;
  /// By how much a candidate's 1 - score may exceed the best one's, as a share of it.
  double margin;
  /// A candidate is dropped as a repeat of a better one whose rotation is within this angle and
  /// whose mean_shift is within this share of the curve.
  double angle, shift;
};

/// Leaves the selected candidates, best first.
template <int Dim>
void select(std::vector<Candidate<Dim>>& all, const Selection& selection) {
  std::stable_sort(all.begin(), all.end(),
                   [](const auto& x, const auto& y) { return x.score > y.score; });
  const double least = all[0].score - selection.margin * std::abs(1 - all[0].score);
  std::size_t kept = 1;
  for (std::size_t k = 1; k < all.size() && kept < selection.most && all[k].score >= least; ++k) {
    const Candidate<Dim>& next = all[k];
    const auto repeats = [&](const Candidate<Dim>& better) {
      return better.variant == next.variant &&
             (better.rotation - next.rotation).squaredNorm() < 2 * std::pow(selection.angle, 2) &&
             std::abs(std::remainder(mean_shift(better.path) - mean_shift(next.path), 1.0)) <
                 selection.shift;
    };
    if (std::any_of(all.begin(), all.begin() + kept, repeats)) continue;
    if (k != kept) all[kept] = std::move(all[k]);
    ++kept;
  }
  all.resize(kept);
}

}  // namespace shapemetric::curves
