// The nearest rows of a table of coordinates.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "search/shortlist.hpp"

namespace shapemetric::search {

/// The rows that may be among the `count` nearest to a query.
struct Race {
  explicit Race(Index wanted) : count(wanted), most(wanted) {}

  /// The nearest, nearest first, by their true coordinates.
  [[nodiscard]] Hits winners(const float* query, Index components,
                             const std::function<const float*(Index index)>& coordinates) const;

  Index count;
  /// The greatest and the least distances that rows can have.
  Shortlist most;
  Hits least;
};

/// Rules out all but a few rows, from a copy of the coordinates with one byte for each. It knows
/// how far that rounding moved them, so it never rules out a row that is among the nearest.
///
/// Components come in order of variance, so the first few decide for most rows. Those are packed
/// together, and the rest are read only for rows that are still in the race.
class Scanner {
 public:
  /// Gives some rows, (rows, components), and may put them in the buffer.
  using Read = std::function<const float*(Range rows, std::vector<float>& buffer)>;

  Scanner(const Read& read, Index count, Index components, const Execution& execution);

  /// Enters the rows in the race, as index `first` + row. Unless `allowed` is null, it marks the
  /// rows to look at.
  void scan(const float* query, const std::uint8_t* allowed, Index first, Race& race) const;

 private:
  /// Rows that were rounded alike: component j is near centre[j] + step[j] * code.
  struct Tile {
    Range rows;
    std::vector<float> centre, step;
    std::vector<std::int8_t> heads, tails;
    /// No row is farther than this from its rounded self.
    double error = 0;
  };

  void round(const float* values, Tile& tile) const;

  /// `width_` is the components, padded to whole groups.
  Index components_, width_;
  std::vector<Tile> tiles_;
};

}  // namespace shapemetric::search
