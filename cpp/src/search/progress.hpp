// One progress bar for a call that runs many loops.
#pragma once

#include "shapemetric/core/parallel.hpp"
#include "shapemetric/core/prepared.hpp"

namespace shapemetric::search {

/// For a loop that does the items in `part`, of a job of `total` items.
inline Execution part_of(const Execution& whole, Range part, Index total) {
  Execution execution = whole.quiet();
  if (!whole.progress) return execution;
  execution.progress = [&whole, part, total](Index done, Index count) {
    const double share = static_cast<double>(done) / static_cast<double>(count);
    whole.progress(part.begin + static_cast<Index>(share * static_cast<double>(part.size())),
                   total);
  };
  return execution;
}

}  // namespace shapemetric::search
