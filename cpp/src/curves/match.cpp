#include "match.hpp"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>

#include "grid.hpp"
#include "kernel/dispatch.hpp"
#include "shapemetric/core/rotation.hpp"
#include "srvf.hpp"

#define T(name, value)                                                                    \
  ([] {                                                                                   \
    static const double v = std::getenv(#name) ? std::atof(std::getenv(#name)) : (value); \
    return v;                                                                             \
  }())

namespace shapemetric::curves {
namespace {

constexpr double kDecisiveArea = 1e-3;

struct Variant {
  bool reversed, mirrored;
  bool operator==(const Variant&) const = default;
};

std::vector<Variant> variants(PreparedView a, PreparedView b, const ElasticOptions& options) {
  if (options.closed && a.cols() == 2 && signed_area(a) > kDecisiveArea &&
      signed_area(b) > kDecisiveArea) {
    if (options.reflection) return {{false, false}, {true, true}};
    return {{false, false}};
  }
  std::vector<Variant> all{{false, false}};
  if (options.reflection) all.push_back({false, true});
  if (options.closed || options.reversal) {
    all.push_back({true, false});
    if (options.reflection) all.push_back({true, true});
  }
  return all;
}

struct Level {
  int n;
  Strip a;
  std::array<Strip, 2> b;
};

template <int Dim>
class Search {
 public:
  using Square = Eigen::Matrix<double, Dim, Dim>;
  using Column = Eigen::Map<const Eigen::Matrix<double, Dim, 1>>;
  struct Candidate {
    Variant variant;
    Square rotation;
    Path path;
    double score = 0;
    bool settled = false;
    int rounds = 0;
  };

  Search(PreparedView a, PreparedView b, const ElasticOptions& options)
      : a_(a), b_(b), options_(options), variants_(variants(a, b, options)) {}

  int dim() const { return Dim > 0 ? Dim : static_cast<int>(a_.cols()); }

  Level level(int n) const {
    Level l{n, Strip(a_, n, options_.closed, false), {Strip(b_, n, options_.closed, false)}};
    if (variants_.back().reversed) l.b[1] = Strip(b_, n, options_.closed, true);
    return l;
  }

  Square rotation_for(const Square& covariance, Variant variant) const {
    if (options_.rotation)
      return best_rotation(covariance,
                           variant.mirrored ? Handedness::mirrored : Handedness::proper);
    Square fixed = Square::Identity(dim(), dim());
    if (variant.mirrored) fixed(0, 0) = -1;
    return fixed;
  }

  void fit(const Level& l, Candidate& c) const {
    const double *a = l.a.rows(), *b = l.b[c.variant.reversed].rows();
    const Index d = dim();
    Square covariance = Square::Zero(d, d);
    for_each_crossing(c.path, [&](int i, int j, const Step&, const Crossing& at) {
      covariance.noalias() +=
          (at.weight * Column(a + i * d, d)).lazyProduct(Column(b + j * d, d).transpose());
    });
    c.rotation = rotation_for(covariance, c.variant);
    c.score = c.rotation.cwiseProduct(covariance).sum();
  }

  double distance(const Level& l, const Candidate& c) const {
    if (c.score < 0.999) return std::acos(std::max(c.score, -1.0));
    const double *a = l.a.rows(), *b = l.b[c.variant.reversed].rows();
    const Index d = dim();
    double chord = 0;
    for (const Piece& p : pieces(c.path, l.n)) {
      chord += (std::sqrt(p.share_a) * Column(a + p.i * d, d) -
                std::sqrt(p.share_b) * c.rotation.lazyProduct(Column(b + p.j * d, d)))
                   .squaredNorm();
    }
    return 2 * std::asin(std::sqrt(chord) / 2);
  }

  static double shift(const Path& path) {
    // mean of j - i along the path
    int sum = 0;
    for (std::size_t k = 1; k < path.size(); ++k)
      sum += (path[k].j - path[k].i + path[k - 1].j - path[k - 1].i) *
             (path[k].i - path[k - 1].i + path[k].j - path[k - 1].j);
    const double n = path.back().i - path.front().i;
    return sum / (4 * n * n);
  }

  void select(std::vector<Candidate>& all, std::size_t most, double margin, double angle,
              double apart) const {
    std::stable_sort(all.begin(), all.end(),
                     [](const Candidate& x, const Candidate& y) { return x.score > y.score; });
    const double least = all[0].score - margin * (1 - all[0].score) - T(ABS, 0.0);
    std::size_t kept = 1;
    for (std::size_t k = 1; k < all.size() && kept < most && all[k].score >= least; ++k) {
      const auto same = [&](const Candidate& o) {
        return o.variant == all[k].variant &&
               (o.rotation - all[k].rotation).squaredNorm() < 2 * angle * angle &&
               std::abs(std::remainder(shift(o.path) - shift(all[k].path), 1.0)) < apart;
      };
      if (std::none_of(all.begin(), all.begin() + kept, same)) std::swap(all[kept++], all[k]);
    }
    all.resize(kept);
  }

  std::vector<Candidate> seeds(const Level& l, int traced, double margin) const {
    const int n = l.n, d = dim();
    Eigen::VectorXf a = Eigen::Map<const Vector>(l.a.rows(), n * d).cast<float>();
    Eigen::VectorXf table((n + 3) * (n + 3) * kLanes), turned(3 * d * kLanes);
    Eigen::MatrixXf lanes(kLanes, d * d);
    std::vector<Candidate> found;
    found.reserve(32);
    const int batches = options_.closed ? (n + kLanes - 1) / kLanes : 1;
    const int passes = options_.rotation ? T(PASSES, 1) : 1;
    float top = -1;
    for (const Variant variant : variants_) {
      const Strip& b = l.b[variant.reversed];
      for (int batch = 0; batch < batches; ++batch)
        for (int pass = 0; pass < passes; ++pass) {
          const float* start = b.columns() + batch * kLanes;
          kernel_.shifts({n, d, a.data(), start - (options_.closed ? 0 : kLanes / 2), b.stride(),
                          lanes.data()});
          const auto rigid = [&](int lane) {
            Square c(d, d);
            for (int k = 0; k < d * d; ++k) c(k / d, k % d) = lanes(lane, k);
            return rotation_for(c, variant);
          };
          const Square centre = rigid(kLanes / 2);
          for (int lane = 0; lane < kLanes; ++lane) {
            Square r = rigid(lane);
            if constexpr (Dim == 2) {
              if (options_.rotation && !options_.closed && T(GRID, 1) + pass == 1)
                r = Eigen::Rotation2Dd((lane - 8) * T(SPREAD, 0.39)).toRotationMatrix() * centre;
              if (options_.closed && passes > 1)
                r = Eigen::Rotation2Dd((pass - (passes - 1) / 2.0) * T(SPREAD, 0.5))
                        .toRotationMatrix() *
                    r;
            }
            if constexpr (Dim == 3) {
              if (!options_.closed && pass == 1) {
                Eigen::Vector3d axis(0, 0, 0);
                for (int i = 0; i < n; ++i) axis += Column(l.a.rows() + 3 * i);
                r = Eigen::AngleAxisd((lane + 1) * 0.37, axis.normalized()).toRotationMatrix() *
                    centre;
              }
            }
            for (int k = 0; k < d * d; ++k) lanes(lane, k) = static_cast<float>(r(k / d, k % d));
          }
          kernel_.lanes({n, d, a.data(), start, b.stride(), options_.closed, lanes.data(),
                         turned.data(), table.data()});
          const float* scores = table.data() + table.size() - kLanes;
          const int used = options_.closed     ? std::min(kLanes, n - batch * kLanes)
                           : options_.rotation ? kLanes
                                               : 1;
          std::array<int, kLanes> order;
          for (int k = 0; k < kLanes; ++k) order[k] = k;
          std::stable_sort(order.begin(), order.begin() + used,
                           [&](int x, int y) { return scores[x] > scores[y]; });
          top = std::max(top, scores[order[0]] - kLaneOrigin);
          for (int k = 0, t = 0; k < used && t < traced; ++k) {
            const int lane = order[k];
            if (scores[lane] - kLaneOrigin < top - margin * std::abs(1 - top)) break;
            if (T(PEAKS, 0) && ((lane > 0 && scores[lane - 1] > scores[lane]) ||
                                (lane + 1 < used && scores[lane + 1] > scores[lane])))
              continue;
            ++t;
            found.push_back(
                {variant,
                 {},
                 trace_lane(table.data(), n, lane, options_.closed ? batch * kLanes + lane : 0)});
            fit(l, found.back());
          }
        }
    }
    return found;
  }

  void refine(const Level& l, Band& band, bool all_steps, Candidate& c) const {
    const int from = c.path.back().i - c.path.front().i;
    const Node start = band.follow(c.path, from, options_.closed ? T(CUT, 0.5) : 0);
    const int d = dim();
    const double* a = l.a.rows() + start.i * d;
    float* out = band.a();
    for (int i = 0; i < l.n; ++i) {
      for (int y = 0; y < d; ++y)
        out[i * d + y] = static_cast<float>(c.rotation.col(y).dot(Column(a + i * d, d)));
    }
    band.solve(kernel_, l.b[c.variant.reversed], all_steps, c.path);
    fit(l, c);
  }

  double rough() const {
    const Level coarse = level(std::min<int>(a_.rows(), T(MR, 16)));
    auto all = seeds(coarse, 1, 0);
    select(all, 1, 0, 0, 0);
    return distance(coarse, all[0]);
  }

  Match run() const {
    const int n = static_cast<int>(a_.rows());
    const Level coarse = level(std::min<int>(n, T(M, 32)));
    auto all = seeds(coarse, T(TRACED, 8), T(MT, 0.6));
    select(all, T(K0, 8), T(G0, 0.5), T(A0, 0.15), T(S0, 0.03));
    if (T(MID, 0) > 0) {
      const Level mid = level(std::min<int>(n, T(MID, 0)));
      Band band(mid.n, dim());
      for (auto& c : all)
        for (int r = 0; r < T(MIDR, 1); ++r) refine(mid, band, T(MIDALL, 0), c);
      select(all, T(KM, 4), T(GM, 0.3), T(A1, 0.05), T(S1, 0.02));
    }
    const Level fine = level(n);
    Band band(n, dim());
    if (T(SHORT, 1)) {
      for (auto& c : all)
        for (int r = 0; r < T(SHORT, 1); ++r) refine(fine, band, false, c);
      select(all, T(K1, 3), T(G1, 0.15), T(A1, 0.05), T(S1, 0.02));
    }
    for (int round = 0; round < T(ROUNDS, 6); ++round) {
      for (auto& c : all) {
        if (c.settled) continue;
        const double before = c.score;
        refine(fine, band, true, c);
        c.settled = round > 0 && c.score - before < T(TOL, 0.003) * (1 - c.score);
      }
      select(all, T(K2, 2), T(G2, 0.05) / (1 + round * T(DEC, 1)), T(A1, 0.05), T(S1, 0.02));
    }
    Candidate best = all[0];
    double least = distance(fine, best);
    if (least < 0.5)
      for (const Variant variant : variants_) {
        Candidate rigid{variant, {}, Path(n + 1)};
        for (int i = 0; i <= n; ++i) rigid.path[i] = {i, i};
        fit(fine, rigid);
        if (const double d = distance(fine, rigid); d < least) {
          least = d;
          best = rigid;
        }
      }
    return {least, best.rotation, best.variant.reversed, best.path};
  }

 private:
  PreparedView a_, b_;
  const ElasticOptions& options_;
  std::vector<Variant> variants_;
  const Kernel& kernel_ = active_kernel();
};

bool in_order(PreparedView a, PreparedView b) {
  const Index size = a.size() - a.cols();
  const auto smoothness = [&](PreparedView q) {
    return Eigen::Map<const Vector>(q.data(), size)
        .dot(Eigen::Map<const Vector>(q.data() + q.cols(), size));
  };
  const double x = smoothness(a), y = smoothness(b);
  if (x != y) return x < y;
  return !std::lexicographical_compare(b.data(), b.data() + b.size(), a.data(),
                                       a.data() + a.size());
}

template <class Task>
auto with_search(PreparedView a, PreparedView b, const ElasticOptions& options, const Task& task) {
  if (a.cols() == 2) return task(Search<2>(a, b, options));
  if (a.cols() == 3) return task(Search<3>(a, b, options));
  return task(Search<Eigen::Dynamic>(a, b, options));
}

}  // namespace

Match best_match(PreparedView a, PreparedView b, const ElasticOptions& options) {
  const auto run = [](const auto& search) { return search.run(); };
  if (in_order(a, b)) return with_search(a, b, options, run);
  Match match = with_search(b, a, options, run);
  match.rotation.transposeInPlace();
  match.path = swapped(match.path, static_cast<int>(a.rows()), match.reversed);
  return match;
}

double rough_match(PreparedView a, PreparedView b, const ElasticOptions& options) {
  const auto rough = [](const auto& search) { return search.rough(); };
  return in_order(a, b) ? with_search(a, b, options, rough) : with_search(b, a, options, rough);
}

}  // namespace shapemetric::curves
