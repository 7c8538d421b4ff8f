// 1. Seed: for each of a ladder of lengths, one whole programme per lane, each from another start.
// 2. Refine: the ends of the best few arcs move by ever smaller steps, while fewer and fewer arcs
//    stay in. Each trial is one band around the last path.
#include "arc.hpp"

#include <algorithm>
#include <cmath>

#include "core/dispatch.hpp"
#include "pose.hpp"
#include "seeds.hpp"
#include "srvf.hpp"

namespace shapemetric::curves {
namespace {

// The segments of an arc among the seeds, and while it is refined.
constexpr int kSeedSegments = 24, kTrialSegments = 50;

// An arc of kSeedSegments out of `round`, tried from every `spacing`th. These fill the lanes well.
struct Rung {
  int round, spacing;
};
constexpr Rung kLadder[] = {{26, 2}, {32, 2}, {38, 3}, {46, 3}, {54, 2}, {64, 2}, {76, 3}};
static_assert(kSeedSegments >= ElasticMetric::kLeastArc * kLadder[std::size(kLadder) - 1].round);

// The arcs that stay in, and the share of its length by which each one's ends then move. A warp
// can hide an error of a whole segment from the small steps, so one late round steps by just that.
struct Round {
  std::size_t arcs;
  double step;
};
constexpr std::size_t kSeeds = 24;
constexpr Round kRounds[] = {
    {8, 1.0 / 20},  {4, 1.0 / 40}, {2, 1.0 / 80}, {1, 1.0 / 160}, {1, 1.0 / kTrialSegments},
    {1, 1.0 / 200}, {1, 1.0 / 400}};

double wrapped(double position) {
  return position - std::floor(position);
}

// Calls visit(k, vertex, share): point k of the arc lies that share of the way to the next vertex.
template <class Visit>
void for_each_point(int n, Arc arc, int segments, const Visit& visit) {
  const double first = arc.start * n, step = arc.length * n / segments;
  for (int k = 0; k <= segments; ++k) {
    const double at = first + k * step;
    const int vertex = static_cast<int>(at);
    visit(k, vertex < n ? vertex : vertex % n, at - vertex);
  }
}

template <int Dim>
class ArcSearch {
 public:
  ArcSearch(Posed& part, const Posed& whole, const ElasticOptions& options)
      : part_(part),
        vertices_(from_srvf(whole.q)),
        variants_(posed_variants(part, whole, options)),
        rotation_(options.rotation),
        band_(kernel_for<Kernel>(), kTrialSegments, dim(), false) {}

  Arc run() {
    for (const Rung rung : kLadder) seed(rung);
    keep(kSeeds);
    for (Trial& trial : trials_) {
      trial.match.path = unwarped(kTrialSegments);
      solve(trial, {.all_steps = false});
    }
    for (const Round round : kRounds) {
      keep(round.arcs);
      // The band has to hold the path when an end has moved.
      const Pass pass{.all_steps = true,
                      .width = round.step * kTrialSegments > 2 ? kLanes : kNarrowBand};
      for (Trial& trial : trials_) {
        solve(trial, pass);
        move(trial, round.step, 0, pass);
        move(trial, 0, round.step, pass);
        move(trial, round.step, round.step, pass);
      }
    }
    keep(1);
    return trials_[0].arc;
  }

 private:
  struct Trial {
    Arc arc;
    // Against the part, which is the one that is reversed where the variant says so.
    Candidate<Dim> match;
  };

  [[nodiscard]] int dim() const { return Dim > 0 ? Dim : static_cast<int>(vertices_.cols()); }

  [[nodiscard]] Strip strip(Arc arc, int segments, bool closed) const {
    Eigen::ArrayXXf points(segments + 1, dim());
    const auto visit = [&](int k, int vertex, double share) {
      const double* from = vertices_.row(vertex).data();
      for (int axis = 0; axis < dim(); ++axis) {
        points(k, axis) =
            static_cast<float>(from[axis] + share * (from[dim() + axis] - from[axis]));
      }
    };
    for_each_point(static_cast<int>(vertices_.rows()) - 1, arc, segments, visit);
    return {points.bottomRows(segments) - points.topRows(segments), closed};
  }

  // Adds the starts that beat both their neighbours.
  void seed(Rung rung) {
    const Strip whole = strip({}, rung.round, true);
    const int starts = (rung.round + rung.spacing - 1) / rung.spacing;
    Lanes lanes(kernel_for<Kernel>(), kSeedSegments, dim(), rung.round, rung.spacing);
    std::vector<Trial> found(starts);
    std::vector<float> norms(starts);
    for (int k = 0; k < starts; ++k) {
      found[k].arc = {1.0 * k * rung.spacing / rung.round, 1.0 * kSeedSegments / rung.round};
      norms[k] = std::max(whole.norm(k * rung.spacing, kSeedSegments), 1e-6F);
    }
    for (const Variant variant : variants_) {
      for (int first = 0; first < starts; first += kLanes) {
        const int used = std::min(kLanes, starts - first);
        lanes.load(part_.strips.at(kSeedSegments, variant.reversed), whole, first * rung.spacing);
        for (int lane = 0; lane < used; ++lane) {
          Candidate<Dim>& match = found[first + lane].match;
          match.variant = variant;
          match.fit(lane_matrix<Dim>(lanes.matrices(), lane, dim()), rotation_);
          set_lane_matrix<Dim>(lanes.matrices(), lane, match.rotation);
        }
        const std::array<float, kLanes> scores = lanes.solve();
        for (int k = 0; k < used; ++k) found[first + k].match.score = scores[k] / norms[first + k];
      }
      for (int k = 0; k < starts; ++k) {
        const auto score = [&](int at) { return found[(at + starts) % starts].match.score; };
        if (score(k) >= std::max(score(k - 1), score(k + 1))) trials_.push_back(found[k]);
      }
    }
  }

  void keep(std::size_t count) {
    std::ranges::stable_sort(trials_, std::greater{}, [](const Trial& x) { return x.match.score; });
    trials_.resize(std::min(count, trials_.size()));
  }

  void solve(Trial& trial, Pass pass) {
    trial.match.improve(band_, pass, part_.strips.at(kTrialSegments, trial.match.variant.reversed),
                        strip(trial.arc, kTrialSegments, false), rotation_);
  }

  // Moves the arc's first and last point by these shares of its length, forwards or else
  // backwards, for as long as that gains.
  void move(Trial& trial, double first, double last, Pass pass) {
    constexpr int kMostMoves = 3;
    for (const double sign : {1, -1}) {
      int moves = 0;
      for (; moves < kMostMoves; ++moves) {
        const Arc arc = trial.arc;
        const double length = arc.length * (1 + sign * (last - first));
        if (length < ElasticMetric::kLeastArc || length > 1) break;
        Trial next{{wrapped(arc.start + sign * first * arc.length), length}, trial.match};
        solve(next, pass);
        if (next.match.score <= trial.match.score) break;
        trial = std::move(next);
      }
      if (moves > 0) return;
    }
  }

  Posed& part_;
  Points vertices_;
  std::vector<Variant> variants_;
  bool rotation_;
  Band band_;
  std::vector<Trial> trials_;
};

template <int Dim>
Arc posed_arc(Posed& part, const Posed& whole, const ElasticOptions& options) {
  return ArcSearch<Dim>(part, whole, options).run();
}

}  // namespace

Arc best_arc(PreparedView part, PreparedView whole, const ElasticOptions& options) {
  ElasticOptions open = options;
  open.closed = false;
  open.reversal = true;
  Posed first(part, open);
  const Posed second(whole, open);
  const auto search = part.cols() == 2 ? posed_arc<2> : posed_arc<Eigen::Dynamic>;
  Arc arc = search(first, second, open);
  if (second.change.reversed) arc.start = wrapped(-arc.start - arc.length);
  return arc;
}

Points points_along(const Points& vertices, Arc arc, int segments) {
  Points points(segments + 1, vertices.cols());
  for_each_point(
      static_cast<int>(vertices.rows()) - 1, arc, segments, [&](int k, int i, double share) {
        points.row(k) = vertices.row(i) + share * (vertices.row(i + 1) - vertices.row(i));
      });
  return points;
}

}  // namespace shapemetric::curves
