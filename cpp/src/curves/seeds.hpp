// The first candidates of a search. Dim is 2, 3 or Eigen::Dynamic.
#pragma once

#include "candidate.hpp"
#include "grid.hpp"
#include "turns.hpp"

namespace shapemetric::curves {

/// Two curves, and how they may be matched.
struct Problem {
  Strips &a, &b;
  const std::vector<Variant>& variants;
  bool closed, rotation;
  const Kernel& kernel;

  [[nodiscard]] int segments() const { return static_cast<int>(a.q().rows()); }
  [[nodiscard]] int dim() const { return static_cast<int>(a.q().cols()); }
};

/// The covariance in one row of Lanes::matrices().
template <int Dim>
Square<Dim> lane_matrix(const Eigen::MatrixXf& matrices, int lane, int dim) {
  Square<Dim> matrix(dim, dim);
  const int size = static_cast<int>(matrix.rows());
  for (int k = 0; k < size * size; ++k) matrix(k / size, k % size) = matrices(lane, k);
  return matrix;
}

template <int Dim>
void set_lane_matrix(Eigen::MatrixXf& matrices, int lane, const Square<Dim>& matrix) {
  const int size = static_cast<int>(matrix.rows());
  for (int k = 0; k < size * size; ++k) {
    matrices(lane, k) = static_cast<float>(matrix(k / size, k % size));
  }
}

/// Whole programmes on a coarse grid, one in each vector lane.
template <int Dim>
class Seeds {
 public:
  Seeds(const Problem& problem, const Plan& plan)
      : problem_(problem),
        plan_(plan),
        n_(std::min(plan.seed_segments, problem.segments())),
        // A grid smaller than asked for is the curves' own, and gets every start.
        spacing_(problem.closed && n_ == plan.seed_segments ? n_ / plan.starts : 1),
        lanes_(problem.kernel, n_, problem.dim(), problem.closed ? n_ : 0, spacing_) {}

  /// The selected candidates, best first.
  std::vector<Candidate<Dim>> run() {
    found_.reserve(plan_.after_seeds.most * problem_.variants.size());
    if (problem_.rotation) {
      turns_ = seed_turns<Dim>(problem_.a.q(), plan_.circle_turns, plan_.sphere_turns);
    }
    for (const Variant variant : problem_.variants) {
      problem_.closed ? try_starts(variant) : try_rotations(variant);
    }
    select(found_, plan_.after_seeds);
    return std::move(found_);
  }

 private:
  void load(Variant variant, int start) {
    lanes_.load(problem_.a.at(n_), problem_.b.at(n_, variant.reversed), start);
  }

  // The best rotation for a loaded lane's rigid match.
  Square<Dim> rigid(Variant variant, int lane) {
    return allowed_rotation<Dim>(lane_matrix<Dim>(lanes_.matrices(), lane, problem_.dim()), variant,
                                 problem_.rotation);
  }

  // Closed curves: each start with its rigid rotation, and with that turned in every way.
  void try_starts(Variant variant) {
    const int starts = n_ / spacing_;
    std::array<Square<Dim>, kLanes> rotations;
    for (int first = 0; first < starts; first += kLanes) {
      const int used = std::min(kLanes, starts - first);
      load(variant, first * spacing_);
      for (int lane = 0; lane < kLanes; ++lane) set(lane, rotations[lane] = rigid(variant, lane));
      take_best(used, variant);
      for (std::size_t k = 1; k < turns_.size(); ++k) {
        for (int lane = 0; lane < kLanes; ++lane) set(lane, turns_[k].lazyProduct(rotations[lane]));
        take_best(used, variant);
      }
    }
  }

  // Open curves: the rigid rotation turned in every way. Outside the plane that leaves wide gaps,
  // so the rigid rotations of b slid along a are tried as well.
  void try_rotations(Variant variant) {
    load(variant, 0);
    const Square<Dim> unslid = rigid(variant, kLanes / 2);
    if (Dim != 2 || !problem_.rotation) {
      for (int lane = 0; lane < kLanes; ++lane) set(lane, rigid(variant, lane));
      take_best(problem_.rotation ? kLanes : 1, variant);
    }
    for (std::size_t first = 0; first + kLanes <= turns_.size(); first += kLanes) {
      for (int lane = 0; lane < kLanes; ++lane) set(lane, turns_[first + lane].lazyProduct(unslid));
      take_best(kLanes, variant);
    }
  }

  void set(int lane, const Square<Dim>& rotation) {
    set_lane_matrix<Dim>(lanes_.matrices(), lane, rotation);
  }

  // Solves the lanes and traces those that could be selected.
  void take_best(int used, Variant variant) {
    const Selection& selection = plan_.after_seeds;
    const std::array<float, kLanes> scores = lanes_.solve(static_cast<int>(plan_.reach * n_));
    float& top = top_[variant.mirrored];
    top = std::max(top, *std::max_element(scores.begin(), scores.begin() + used));
    FloatSquare<Dim> covariance(problem_.dim(), problem_.dim());
    for (int lane = 0; lane < used; ++lane) {
      // Fitting the rotation raises a score, so each batch's best is always traced.
      const bool behind = scores[lane] < top - selection.margin * std::abs(1 - top);
      int rank = 0;
      for (int other = 0; other < used; ++other) {
        rank += other < lane ? scores[other] >= scores[lane] : scores[other] > scores[lane];
      }
      if (rank >= selection.most || (behind && rank > 0)) continue;
      Candidate<Dim>& candidate = found_.emplace_back();
      candidate.variant = variant;
      lanes_.trace(lane, candidate.path, covariance.data());
      candidate.fit(covariance.template cast<double>(), problem_.rotation);
    }
  }

  const Problem& problem_;
  const Plan& plan_;
  int n_, spacing_;
  Lanes lanes_;
  std::vector<Square<Dim>> turns_;
  // The best lane so far, among plain and among mirrored variants.
  std::array<float, 2> top_{-1, -1};
  std::vector<Candidate<Dim>> found_;
};

/// For each variant of closed curves, the `count` starts that match best with no warp at all.
/// A coarse grid cannot tell apart the starts of curves that differ by less than it blurs.
template <int Dim>
void add_rigid_starts(const Problem& problem, int count, std::vector<Candidate<Dim>>& candidates) {
  const int n = std::min(problem.segments(), kMostRigidSegments), dim = problem.dim();
  for (const Variant variant : problem.variants) {
    const Eigen::MatrixXf covariances =
        rigid_covariances(problem.kernel, problem.a.at(n), problem.b.at(n, variant.reversed), n, n);
    std::vector<Candidate<Dim>> starts(n);
    for (int start = 0; start < n; ++start) {
      starts[start].variant = variant;
      starts[start].fit(lane_matrix<Dim>(covariances, start, dim), problem.rotation);
    }
    for (int taken = 0; taken < std::min(count, n); ++taken) {
      const auto best = std::ranges::max_element(starts, {}, &Candidate<Dim>::score);
      candidates.emplace_back(*best).path = unwarped(n, static_cast<int>(best - starts.begin()));
      best->score = -2;
    }
  }
}

}  // namespace shapemetric::curves
