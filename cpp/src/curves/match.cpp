#include "match.hpp"

#include <stdexcept>

#include "pose.hpp"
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

template <int Dim>
Match posed_match(PreparedView a, PreparedView b, const ElasticOptions& options,
                  const Kernel& kernel) {
  const std::vector<Variant> all = variants(a, b, options);
  const Evaluator<Dim> evaluator(a, b, options.rotation);
  Candidate<Dim> found = Search<Dim>(a, b, options, all, kernel).run();
  evaluator.fit(found);
  const double score = found.score;
  Match best = evaluator.match(std::move(found));

  // Float32 on a coarse grid cannot tell the starts of a nearly symmetric curve apart. The rigid
  // matches are candidates too, so that close copies come out close.
  for (const Variant variant : all) {
    Candidate<Dim> rigid = evaluator.rigid(variant);
    if (rigid.score < score - 1e-9) continue;
    for (int i = 0; i <= a.rows(); ++i) rigid.path.push_back({i, i});
    Match match = evaluator.match(std::move(rigid));
    if (match.distance <= best.distance) best = std::move(match);
  }
  return best;
}

template <int Dim>
Match ordered_match(PreparedView a, PreparedView b, const ElasticOptions& options,
                    const Kernel& kernel) {
  const Posed<Dim> first(a, options), second(b, options);
  Match match = posed_match<Dim>(view(first.q), view(second.q), options, kernel);
  const Square<Dim> turned = first.frame.lazyProduct(Square<Dim>(match.rotation));
  match.rotation = turned.lazyProduct(second.frame.transpose());
  match.reversed ^= first.reversed != second.reversed;
  if (first.reversed) reverse(match.path, static_cast<int>(a.rows()));
  return match;
}

template <int Dim>
double ordered_rough(PreparedView a, PreparedView b, const ElasticOptions& options) {
  const std::vector<Variant> all = variants(a, b, options);
  const double score = Search<Dim>(a, b, options, all, active_kernel()).rough_score();
  return std::acos(std::clamp(score, -1.0, 1.0));
}

// sum_i q_i . q_(i+1), which no rotation changes.
double smoothness(PreparedView q) {
  if (!(q.squaredNorm() < 1.01)) {
    throw std::invalid_argument("a prepared curve is damaged: it must be finite, with unit norm");
  }
  const Index size = q.size() - q.cols();
  return Vector::Map(q.data(), size).dot(Vector::Map(q.data() + q.cols(), size));
}

// The search treats its two curves differently, so every pair is put in one order first.
bool in_order(PreparedView a, PreparedView b) {
  const double of_a = smoothness(a), of_b = smoothness(b);
  if (of_a != of_b) return of_a < of_b;
  return !std::lexicographical_compare(b.data(), b.data() + b.size(), a.data(),
                                       a.data() + a.size());
}

}  // namespace

Match best_match(PreparedView a, PreparedView b, const ElasticOptions& options,
                 const Kernel& kernel) {
  const auto ordered = a.cols() == 2   ? ordered_match<2>
                       : a.cols() == 3 ? ordered_match<3>
                                       : ordered_match<Eigen::Dynamic>;
  if (in_order(a, b)) return ordered(a, b, options, kernel);
  Match match = ordered(b, a, options, kernel);
  match.rotation.transposeInPlace();
  transpose(match.path);
  if (match.reversed) reverse(match.path, static_cast<int>(a.rows()));
  return match;
}

double rough_match(PreparedView a, PreparedView b, const ElasticOptions& options) {
  const auto ordered = a.cols() == 2   ? ordered_rough<2>
                       : a.cols() == 3 ? ordered_rough<3>
                                       : ordered_rough<Eigen::Dynamic>;
  return in_order(a, b) ? ordered(a, b, options) : ordered(b, a, options);
}

}  // namespace shapemetric::curves
