// The nearest rows of a table of coordinates.
#pragma once

#include <vector>

#include "search/shortlist.hpp"

namespace shapemetric::search {

/// An exact scan that reads little. Components come in order of variance, so the first few rule out
/// most rows; a packed copy of those is read through, and the rest only for rows still in the race.
class Scanner {
 public:
  /// `rows` is (count, components), row-major, and must outlive the scanner.
  Scanner(const std::vector<float>& rows, Index components);

  /// Offers each row with its squared distance from `query`, as index `first` + row.
  void scan(const float* query, Index first, Shortlist& nearest) const;

 private:
  const float* rows_;
  Index count_, components_;
  std::vector<float> heads_;
};

float squared_distance(const float* a, const float* b, Index components);

}  // namespace shapemetric::search
