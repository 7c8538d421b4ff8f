// The two errors that a caller may want to tell from other bad input.
#pragma once

#include <stdexcept>
#include <string>

#include "shapemetric/core/types.hpp"

namespace shapemetric {

/// The metric does not offer what was asked, such as a mean.
struct NotSupported : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// Two shapes that are each valid have no distance. Metric::pairwise names them.
struct Incomparable : std::invalid_argument {
  /// Completes "two shapes ...", such as "have no curve in common".
  std::string reason;
  /// The pair's places in the two collections, once Metric::distance_tile has seen the error.
  Index row = -1, column = -1;

  explicit Incomparable(const std::string& why)
      : std::invalid_argument("two shapes " + why + ", so they cannot be compared"), reason(why) {}
};

}  // namespace shapemetric
