// Keeping the nearest of many candidates.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "shapemetric/search/neighbors.hpp"

namespace shapemetric::search {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Hit {
  double distance;
  Index index;

  /// Ties go to the lower index, so the order in which hits are found never matters.
  bool operator<(const Hit& other) const {
    return distance != other.distance ? distance < other.distance : index < other.index;
  }
};

using Hits = std::vector<Hit>;

/// The `capacity` least hits offered so far; `capacity` is at least 1.
class Shortlist {
 public:
  explicit Shortlist(Index capacity) : capacity_(capacity) {}

  /// No hit farther than this can enter.
  [[nodiscard]] double bound() const { return bound_; }

  /// Whether the hit entered.
  bool offer(Hit hit) {
    if (hit.distance > bound_) return false;
    if (std::isnan(hit.distance)) hit.distance = kInfinity;
    if (std::ssize(heap_) == capacity_) {
      if (!(hit < heap_.front())) return false;
      std::pop_heap(heap_.begin(), heap_.end());
      heap_.pop_back();
    }
    heap_.push_back(hit);
    std::push_heap(heap_.begin(), heap_.end());
    if (std::ssize(heap_) == capacity_) bound_ = heap_.front().distance;
    return true;
  }

  [[nodiscard]] Hits sorted() const {
    Hits hits = heap_;
    std::sort(hits.begin(), hits.end());
    return hits;
  }

 private:
  Index capacity_;
  double bound_ = kInfinity;
  Hits heap_;
};

/// A result in which no neighbour has been found yet. Checks k and the memory.
Neighbors no_neighbors(Index queries, Index k);

/// Fills a query's row with the first k of `hits`.
void set_row(Neighbors& neighbors, Index query, const Hits& hits);

}  // namespace shapemetric::search
