#include "match.hpp"

#include <algorithm>

#include "search.hpp"

namespace shapemetric::curves {
namespace {

// Evaluates paths in float64, on the curves themselves.
template <int Dim>
class Evaluator {
 public:
  Evaluator(PreparedView a, PreparedView b, bool rotation)
      : a_(a), b_(b), n_(static_cast<int>(a.rows())), rotation_(rotation) {}

  // Sets the candidate's rotation and score from its path.
  void fit(Candidate<Dim>& candidate) const {
    Square<Dim> covariance = Square<Dim>::Zero(a_.cols(), a_.cols());
    for_each_crossing(candidate.path, [&](int i, int j, const Step&, const Crossing& at) {
      covariance += (at.weight * a(i)).lazyProduct(b(j, candidate.variant).transpose());
    });
    candidate.fit(covariance, rotation_);
  }

  // The match with no warp, from both curves' first vertex. It has no path yet.
  [[nodiscard]] Candidate<Dim> rigid(Variant variant) const {
    Square<Dim> covariance = Square<Dim>::Zero(a_.cols(), a_.cols());
    for (int i = 0; i < n_; ++i) covariance += a(i).lazyProduct(b(i, variant).transpose());
    Candidate<Dim> candidate;
    candidate.variant = variant;
    candidate.fit(covariance, rotation_);
    return candidate;
  }

  [[nodiscard]] Match match(Candidate<Dim> candidate) const {
    return {distance(candidate), candidate.rotation, candidate.variant.reversed,
            std::move(candidate.path)};
  }

 private:
  using Column = Eigen::Map<const Eigen::Matrix<double, Dim, 1>>;

  [[nodiscard]] Column a(int i) const { return {a_.row(i < n_ ? i : i - n_).data(), a_.cols()}; }
  [[nodiscard]] auto b(int j, Variant variant) const {
    if (j >= n_) j -= n_;
    return (variant.reversed ? -1.0 : 1.0) *
           Column(b_.row(variant.reversed ? n_ - 1 - j : j).data(), b_.cols());
  }

  // Near zero the arc comes from the chord, since arccos loses half the digits there.
  [[nodiscard]] double distance(const Candidate<Dim>& candidate) const {
    if (candidate.score < 0.999) return std::acos(std::max(candidate.score, -1.0));
    double squared_chord = 0;
    for (const Piece& piece : pieces(candidate.path, n_)) {
      squared_chord +=
          (std::sqrt(piece.share_a) * a(piece.i) -
           candidate.rotation.lazyProduct(std::sqrt(piece.share_b) * b(piece.j, candidate.variant)))
              .squaredNorm();
    }
    return 2 * std::asin(std::sqrt(squared_chord) / 2);
  }

  PreparedView a_, b_;
  int n_;
  bool rotation_;
};

// Whether the quick plan, which ended at this cost, may have missed the best match by far.
bool in_doubt(Posed& a, Posed& b, const Problem& problem, double lost, double cost) {
  if (!problem.closed) return lost > Doubt::kLostPerCostOpen * cost || lost > Doubt::kMostLostOpen;
  return lost > Doubt::kLostPerCostClosed * cost ||
         (cost < Doubt::kMostRepeatingCost && a.repetition(problem.kernel) > Doubt::kRepetition &&
          b.repetition(problem.kernel) > Doubt::kRepetition);
}

// The best that any of the pair's plans finds.
template <int Dim>
Candidate<Dim> search(Posed& a, Posed& b, const Problem& problem, const ElasticOptions& options,
                      Goal goal) {
  const Evaluator<Dim> evaluator(view(a.q), view(b.q), options.rotation);
  Candidate<Dim> best;
  best.score = -2;
  const auto follow = [&](const Plan& plan) {
    Candidate<Dim> found = Search<Dim>(problem, plan).run();
    evaluator.fit(found);
    if (found.score > best.score) best = std::move(found);
  };

  const Plan first = (goal == Goal::exact ? quick_plan : reference_plan)(options, problem.dim());
  follow(first);
  const int grid = std::min(first.seed_segments, problem.segments());
  const double lost = std::min(a.strips.at(grid).lost(), b.strips.at(grid).lost());
  const bool doubtful = in_doubt(a, b, problem, lost, best.cost());
  const bool thorough = goal == Goal::exact && options.effort == Effort::thorough;
  if (doubtful || thorough) follow(wide_plan(options, lost));
  if (thorough && options.rotation) follow(spread_plan(options, problem.dim()));
  if (thorough && (doubtful || !options.rotation)) follow(deep_plan(options));
  return best;
}

template <int Dim>
Match posed_match(Posed& a, Posed& b, const ElasticOptions& options, const Kernel& kernel,
                  Goal goal) {
  const std::vector<Variant> all = posed_variants(a, b, options);
  const Evaluator<Dim> evaluator(view(a.q), view(b.q), options.rotation);
  // Float32 cannot tell the starts of a nearly symmetric curve apart. The rigid match from the
  // first vertices is a candidate too, so that close copies come out close. A true copy needs no
  // search.
  Candidate<Dim> rigid;
  rigid.score = -2;
  for (const Variant variant : all) {
    Candidate<Dim> next = evaluator.rigid(variant);
    if (next.score > rigid.score) rigid = std::move(next);
  }
  Candidate<Dim> best = rigid;
  if (rigid.cost() > 1e-14) {
    const Problem problem{a.strips, b.strips, all, options.closed, options.rotation, kernel};
    best = search<Dim>(a, b, problem, options, goal);
  }
  if (rigid.score >= best.score) {
    best = std::move(rigid);
    best.path = unwarped(static_cast<int>(a.q.rows()));
  }
  return evaluator.match(std::move(best));
}

// The search treats its two curves differently, so every pair is put in one order first.
bool in_order(PreparedView a, double smoothness_a, PreparedView b, double smoothness_b) {
  if (smoothness_a != smoothness_b) return smoothness_a < smoothness_b;
  return !std::lexicographical_compare(b.data(), b.data() + b.size(), a.data(),
                                       a.data() + a.size());
}

// The match between the posed curves.
Match match_of(Posed& a, Posed& b, const ElasticOptions& options, const Kernel& kernel, Goal goal) {
  const auto ordered = a.q.cols() == 2   ? posed_match<2>
                       : a.q.cols() == 3 ? posed_match<3>
                                         : posed_match<Eigen::Dynamic>;
  if (in_order(a.original, a.smoothness, b.original, b.smoothness)) {
    return ordered(a, b, options, kernel, goal);
  }
  Match match = ordered(b, a, options, kernel, goal);
  match.rotation.transposeInPlace();
  transpose(match.path);
  if (match.reversed) reverse(match.path, static_cast<int>(a.q.rows()));
  return match;
}

// Indexes keep these values, so they never change: no pose, and the area alone gives a direction.
template <int Dim>
double ordered_rough(PreparedView a, PreparedView b, const ElasticOptions& options) {
  const std::vector<Variant> all =
      variants(options, options.closed && is_anticlockwise(a) && is_anticlockwise(b));
  Strips first(a, options.closed), second(b, options.closed);
  const Problem problem{first, second, all, options.closed, options.rotation, kernel_for<Kernel>()};
  const Plan plan{.circle_turns = Dim == 2 && !options.closed ? kLanes : 0};
  return std::acos(std::clamp(Seeds<Dim>(problem, plan).run()[0].score, -1.0, 1.0));
}

}  // namespace

Match best_match(PreparedView a, PreparedView b, const ElasticOptions& options,
                 const Kernel& kernel) {
  Posed first(a, options), second(b, options);
  Match match = match_of(first, second, options, kernel, Goal::exact);
  const Eigen::MatrixXd turned = first.frame.lazyProduct(match.rotation);
  match.rotation = turned.lazyProduct(second.frame.transpose());
  match.reversed ^= (first.change ^ second.change).reversed;
  if (first.change.reversed) reverse(match.path, static_cast<int>(a.rows()));
  return match;
}

double best_distance(Posed& a, Posed& b, const ElasticOptions& options, Goal goal) {
  return match_of(a, b, options, kernel_for<Kernel>(), goal).distance;
}

double rough_match(PreparedView a, PreparedView b, const ElasticOptions& options) {
  const auto ordered = a.cols() == 2   ? ordered_rough<2>
                       : a.cols() == 3 ? ordered_rough<3>
                                       : ordered_rough<Eigen::Dynamic>;
  return in_order(a, smoothness(a), b, smoothness(b)) ? ordered(a, b, options)
                                                      : ordered(b, a, options);
}

}  // namespace shapemetric::curves
