#include "search/query.hpp"

#include <numeric>
#include <optional>
#include <stdexcept>

#include "search/diffusion.hpp"

namespace shapemetric::search {
namespace {

// Diffusion starts from this many of a query's nearest shapes.
constexpr Index kSeeds = 5;
// A collection of up to twice this size is one graph. In a larger one the graph is built over this
// many entries around each query, so that neither building nor adding ever pays for it.
constexpr Index kNeighborhood = 1024;

// How many candidates, in the embedding's order, are compared exactly.
struct Depth {
  Index least, most;

  static Depth choose(Index rerank, Index k, Index size) {
    if (rerank == 0) return {0, 0};
    if (rerank > 0) return {std::max(rerank, k), std::max(rerank, k)};
    // The rivals of the k nearest grow with the density of the collection.
    const double rivals = std::sqrt(static_cast<double>(size) * static_cast<double>(k)) / 8;
    const Index least = std::max<Index>(50, 2 * k + static_cast<Index>(rivals));
    return {least, 4 * least};
  }

  // If one of the k nearest turned up late, the embedding is unsure here, and more may follow.
  [[nodiscard]] Index after(Index latest) const { return std::clamp(2 * latest + 40, least, most); }
};

// The k nearest of the first `count` hits.
Hits nearest_of(const Hits& hits, Index count, Index k) {
  Shortlist nearest(k);
  for (Index i = 0; i < count; ++i) nearest.offer(hits[i]);
  return nearest.sorted();
}

// Where the last of the k nearest stands among the first `count` hits.
Index latest_of_nearest(const Hits& hits, Index count, Index k) {
  const Hit farthest = nearest_of(hits, count, k).back();
  Index latest = count - 1;
  while (farthest < hits[latest]) --latest;
  return latest;
}

// Some queries, answered together stage by stage. The threads share out single distances, so one
// query uses them all, and no piece of work is long enough to delay an interrupt.
class Batch {
 public:
  Batch(const NystromEmbedding& embedding, const Entries& entries, PreparedShapes queries,
        const Execution& execution)
      : embedding_(embedding),
        entries_(entries),
        queries_(std::move(queries)),
        execution_(execution) {}

  // For each query, the `count` nearest in the embedding, with its estimates.
  [[nodiscard]] std::vector<Hits> candidates(Index count) const {
    const Matrix coordinates = embedding_.transform(queries_, execution_);
    std::vector<Hits> all(queries_.size());
    const double seconds = 4e-9 * static_cast<double>(entries_.size() + 50 * count);
    parallel_for(queries_.size(), seconds, execution_, [&](Index q) {
      const Eigen::VectorXf query = coordinates.row(q).cast<float>();
      all[q] = entries_.nearest(query.data(), count);
    });
    return all;
  }

  // For each query, the k nearest of its candidates: under the exact metric, unless depth is 0.
  [[nodiscard]] std::vector<Hits> rerank(std::vector<Hits> all, Index k, Depth depth) const {
    const Index available = std::ssize(all[0]);
    std::vector<Range> next(all.size(), {0, std::min(depth.least, available)});
    while (measure(all, next)) {
      for (std::size_t q = 0; q < all.size(); ++q) {
        if (next[q].size() == 0) continue;
        const Index done = next[q].end;
        const Index wanted = depth.after(latest_of_nearest(all[q], done, k));
        next[q] = {done, std::clamp(wanted, done, available)};
      }
    }
    for (std::size_t q = 0; q < all.size(); ++q) {
      all[q] = nearest_of(all[q], depth.least == 0 ? available : next[q].end, k);
    }
    return all;
  }

  // For each query, the k candidates that diffusion from its nearest shapes ranks first.
  [[nodiscard]] std::vector<Hits> diffuse(std::vector<Hits> all, Index k, Depth depth,
                                          const std::optional<NeighborGraph>& whole) const {
    const std::vector<Hits> seeds = rerank(all, kSeeds, depth);
    parallel_for(queries_.size(), 1e-3, execution_, [&](Index q) {
      if (whole) {
        whole->rank(seeds[q], all[q]);
      } else {
        NeighborGraph(entries_, neighborhood(all[q], seeds[q]), {.threads = 1})
            .rank(seeds[q], all[q]);
      }
      all[q].resize(k);
    });
    if (depth.least > 0) measure(all, std::vector<Range>(all.size(), {0, k}));
    return all;
  }

 private:
  // Puts the exact distance into the given hits of each query. Returns whether there were any.
  bool measure(std::vector<Hits>& all, const std::vector<Range>& ranges) const {
    std::vector<std::pair<Index, Hit*>> pairs;
    for (Index q = 0; q < queries_.size(); ++q) {
      for (Index i = ranges[q].begin; i < ranges[q].end; ++i) pairs.emplace_back(q, &all[q][i]);
    }
    const Metric& metric = embedding_.metric();
    const double seconds = 1e-7 + metric.seconds_per_distance(queries_.rows, queries_.dim);
    parallel_for(std::ssize(pairs), seconds, execution_, [&](Index p) {
      Hit& hit = *pairs[p].second;
      hit.distance = metric.prepared_distance(queries_[pairs[p].first], entries_.shape(hit.index));
    });
    return !pairs.empty();
  }

  static std::vector<Index> neighborhood(const Hits& candidates, const Hits& seeds) {
    std::vector<Index> members;
    for (Index i = 0; i < kNeighborhood; ++i) members.push_back(candidates[i].index);
    for (const Hit& seed : seeds) members.push_back(seed.index);
    std::sort(members.begin(), members.end());
    members.erase(std::unique(members.begin(), members.end()), members.end());
    return members;
  }

  const NystromEmbedding& embedding_;
  const Entries& entries_;
  PreparedShapes queries_;
  Execution execution_;
};

}  // namespace

Neighbors answer(const NystromEmbedding& embedding, const Entries& entries,
                 const PreparedShapes& queries, Index k, const SearchOptions& options,
                 const Execution& execution) {
  if (options.rerank < SearchOptions::kAuto) {
    throw std::invalid_argument("rerank must not be negative");
  }
  Neighbors neighbors = no_neighbors(queries.size(), k);
  const Index size = entries.size();
  if (size == 0 || queries.size() == 0) return neighbors;
  k = std::min(k, size);

  const Depth depth = Depth::choose(options.rerank, options.diffusion ? kSeeds : k, size);
  Index count = std::max(k, depth.most);
  std::optional<NeighborGraph> whole;
  if (options.diffusion && size <= 2 * kNeighborhood) {
    std::vector<Index> members(size);
    std::iota(members.begin(), members.end(), 0);
    whole.emplace(entries, std::move(members), execution.quiet());
    count = size;
  } else if (options.diffusion) {
    count = std::max(count, kNeighborhood);
  }
  count = std::min(count, size);

  // A batch holds a bounded number of candidates, and is short enough for progress to show.
  const double seconds = embedding.metric().seconds_per_distance(queries.rows, queries.dim);
  const Index step = std::clamp<Index>((1 << 18) / count, 1, seconds < 1e-6 ? 1024 : 64);
  for (Index begin = 0; begin < queries.size(); begin += step) {
    const Range range{begin, std::min(queries.size(), begin + step)};
    const Batch batch(embedding, entries, queries.slice(range), execution.quiet());
    const std::vector<Hits> hits = options.diffusion
                                       ? batch.diffuse(batch.candidates(count), k, depth, whole)
                                       : batch.rerank(batch.candidates(count), k, depth);
    for (Index q = 0; q < range.size(); ++q) set_row(neighbors, begin + q, hits[q]);
    if (execution.progress) execution.progress(range.end, queries.size());
  }
  return neighbors;
}

}  // namespace shapemetric::search
