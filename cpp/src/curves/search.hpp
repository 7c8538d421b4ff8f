// The coarse-to-fine search for the best match, in float32. Dim is 2, 3 or Eigen::Dynamic.
//
// 1. Seed: on a coarse grid, one whole programme a lane, each from another start point (closed)
//    or rotation (open).
// 2. Climb: the best few are carried to finer grids, each time in a band around the last path.
// 3. Polish: the last one or two alternate the programme with all steps and the best rotation.
#pragma once

#include <Eigen/Geometry>
#include <numbers>

#include "candidate.hpp"
#include "effort.hpp"
#include "grid.hpp"

namespace shapemetric::curves {

template <int Dim>
class Search {
 public:
  Search(PreparedView a, PreparedView b, const ElasticOptions& options,
         const std::vector<Variant>& variants, const Kernel& kernel)
      : a_(a), b_(b), options_(options), variants_(variants), kernel_(kernel) {}

  Candidate<Dim> run() {
    const Effort effort = effort_for(options_, dim());
    seed(effort.seed_segments, effort.after_seeds);
    climb(effort.middle_segments, effort.after_middle);
    // A band holds a path from a grid up to 2.5 times coarser.
    while (5 * n_ < 2 * a_.rows()) climb(2 * n_, effort.after_middle);
    climb(static_cast<int>(a_.rows()), effort.after_climb);
    polish(effort);
    return std::move(candidates_[0]);
  }

  /// The best inner product between the curves smoothed to kLanes segments.
  double rough_score() {
    seed(kLanes, {1, 0, 0, 0});
    return candidates_[0].score;
  }

 private:
  using Floats = Eigen::Matrix<float, Dim, Dim, Eigen::RowMajor>;

  [[nodiscard]] int dim() const { return Dim > 0 ? Dim : static_cast<int>(a_.cols()); }
  [[nodiscard]] const Strip& b(Variant variant) const {
    return variant.reversed ? b_reversed_ : b_strip_;
  }

  void move_to_grid(int segments) {
    n_ = std::min(segments, static_cast<int>(a_.rows()));
    a_strip_ = Strip(a_, n_, options_.closed);
    b_strip_ = Strip(b_, n_, options_.closed);
    if (variants_.back().reversed) b_reversed_ = b_strip_.reversed();
  }

  void seed(int segments, const Selection& selection) {
    move_to_grid(segments);
    // A grid smaller than asked for is the curves' own, and gets every start.
    const int spacing = options_.closed && n_ == segments ? segments / kLanes : 1;
    const int seeds = options_.closed ? n_ / spacing : (options_.rotation ? kLanes : 1);
    Lanes lanes(kernel_, n_, dim(), options_.closed, spacing);
    candidates_.reserve(selection.most * variants_.size());
    for (const Variant variant : variants_) {
      for (int first = 0; first < seeds; first += kLanes) {
        lanes.load(a_strip_, b(variant), first * spacing);
        choose_rotations(variant, lanes.matrices());
        take_best(lanes, std::min(kLanes, seeds - first), variant, selection);
      }
    }
    select(candidates_, selection);
  }

  // Each lane gets the best rotation for its rigid match. Open planar curves do better with
  // angles all round the circle.
  void choose_rotations(Variant variant, Eigen::MatrixXf& matrices) const {
    const auto rigid = [&](int lane) {
      const Square<Dim> covariance =
          matrices.row(lane).reshaped(dim(), dim()).transpose().template cast<double>();
      return allowed_rotation<Dim>(covariance, variant, options_.rotation);
    };
    const auto set = [&](int lane, const Square<Dim>& rotation) {
      for (int k = 0; k < dim() * dim(); ++k) {
        matrices(lane, k) = static_cast<float>(rotation(k / dim(), k % dim()));
      }
    };
    if constexpr (Dim == 2) {
      if (!options_.closed) {
        const Square<2> turn = Eigen::Rotation2Dd(2 * std::numbers::pi / kLanes).matrix();
        Square<2> rotation = rigid(kLanes / 2);
        for (int lane = 0; lane < kLanes; ++lane, rotation = turn * rotation) set(lane, rotation);
        return;
      }
    }
    for (int lane = 0; lane < kLanes; ++lane) set(lane, rigid(lane));
  }

  // Solves the lanes and traces those that could be selected.
  void take_best(Lanes& lanes, int used, Variant variant, const Selection& selection) {
    const std::array<float, kLanes> scores = lanes.solve();
    const double top = *std::max_element(scores.begin(), scores.begin() + used);
    Floats covariance(dim(), dim());
    for (int lane = 0; lane < used; ++lane) {
      std::size_t rank = 0;
      for (int other = 0; other < used; ++other) {
        rank += other < lane ? scores[other] >= scores[lane] : scores[other] > scores[lane];
      }
      if (rank >= selection.most || scores[lane] < top - selection.margin * std::abs(1 - top))
        continue;
      Candidate<Dim>& candidate = candidates_.emplace_back();
      candidate.variant = variant;
      lanes.trace(lane, candidate.path, covariance.data());
      candidate.fit(covariance.template cast<double>(), options_.rotation);
    }
  }

  void improve(Band& band, bool all_steps, Candidate<Dim>& candidate) const {
    Floats matrix = candidate.rotation.template cast<float>();
    band.improve(a_strip_, b(candidate.variant), all_steps, candidate.path, matrix.data());
    candidate.fit(matrix.template cast<double>(), options_.rotation);
  }

  void climb(int segments, const Selection& selection) {
    move_to_grid(segments);
    Band band(kernel_, n_, dim(), options_.closed);
    for (auto& candidate : candidates_) improve(band, false, candidate);
    select(candidates_, selection);
  }

  void polish(const Effort& effort) {
    constexpr int kMostRounds = 8;
    Band band(kernel_, n_, dim(), options_.closed);
    for (int round = 0; round < kMostRounds; ++round) {
      for (auto& candidate : candidates_) {
        if (candidate.settled) continue;
        const double score = candidate.score;
        const Square<Dim> rotation = candidate.rotation;
        improve(band, true, candidate);
        const double small = effort.tolerance * std::max(1 - candidate.score, 1e-4);
        // The first round's gain comes from the added steps, and says nothing about the next.
        candidate.settled =
            (round > 0 && candidate.score - score < small) ||
            (effort.trust_rotation && (candidate.rotation - rotation).squaredNorm() < small);
      }
      select(candidates_, effort.after_polish);
    }
  }

  PreparedView a_, b_;
  const ElasticOptions& options_;
  const std::vector<Variant>& variants_;
  const Kernel& kernel_;
  // The current grid.
  int n_ = 0;
  Strip a_strip_, b_strip_, b_reversed_;
  std::vector<Candidate<Dim>> candidates_;
};

}  // namespace shapemetric::curves
