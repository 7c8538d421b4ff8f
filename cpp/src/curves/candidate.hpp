// A rotation and a warp that a search is working on. Dim is 2, 3 or Eigen::Dynamic.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

#include "effort.hpp"
#include "grid.hpp"
#include "shapemetric/core/rotation.hpp"
#include "variants.hpp"

namespace shapemetric::curves {

template <int Dim>
using Square = Eigen::Matrix<double, Dim, Dim>;

/// The kernel's matrices.
template <int Dim>
using FloatSquare = Eigen::Matrix<float, Dim, Dim, Eigen::RowMajor>;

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
  /// Unaligned, since GCC 12's std::stable_sort ignores the alignment that AVX would ask for.
  Eigen::Matrix<double, Dim, Dim, Eigen::DontAlign> rotation =
      Square<Dim>::Zero(std::max(Dim, 0), std::max(Dim, 0));
  /// The inner product that the path and the rotation attain.
  double score = 0;
  bool settled = false;

  /// Half the squared chord between the matched curves.
  [[nodiscard]] double cost() const { return std::abs(1 - score); }

  /// Takes the best rotation for the covariance along the path.
  void fit(const Square<Dim>& covariance, bool rotate) {
    rotation = allowed_rotation<Dim>(covariance, variant, rotate);
    score = rotation.cwiseProduct(covariance).sum();
  }

  /// Takes the best path near this one for the rotation, and then the best rotation for that path.
  void improve(Band& band, Pass pass, const Strip& a, const Strip& b, bool rotate) {
    FloatSquare<Dim> matrix = rotation.template cast<float>();
    band.improve(a, b, pass, path, matrix.data());
    fit(matrix.template cast<double>(), rotate);
  }
};

static_assert(alignof(Candidate<2>) <= alignof(std::max_align_t));

/// Leaves the selected candidates, best first. Mirrored and plain ones are selected apart, so that
/// admitting the former takes no place from the latter.
template <int Dim>
void select(std::vector<Candidate<Dim>>& all, const Selection& selection) {
  if (all.size() < 2) return;
  std::stable_sort(all.begin(), all.end(),
                   [](const auto& x, const auto& y) { return x.score > y.score; });
  std::array<int, 2> count{};
  std::array<double, 2> least{};
  // The other hand's best is given up only when it is well behind.
  least.fill(all[0].score - (1.5 * selection.margin + 0.1) * all[0].cost());
  std::size_t kept = 0;
  for (std::size_t k = 0; k < all.size(); ++k) {
    Candidate<Dim>& next = all[k];
    const bool hand = next.variant.mirrored;
    if (count[hand] == selection.most || next.score < least[hand]) continue;
    const auto repeats = [&](const Candidate<Dim>& better) {
      return better.variant == next.variant &&
             (better.rotation - next.rotation).squaredNorm() <
                 2 * selection.same_angle * selection.same_angle &&
             std::abs(std::remainder(mean_shift(better.path) - mean_shift(next.path), 1.0)) <
                 selection.same_shift;
    };
    if (std::any_of(all.begin(), all.begin() + kept, repeats)) continue;
    if (count[hand]++ == 0) least[hand] = next.score - selection.margin * next.cost();
    if (k != kept) all[kept] = std::move(next);
    ++kept;
  }
  all.resize(kept);
}

}  // namespace shapemetric::curves
