// What the loader must know about each metric, beyond the fields in saving.hpp.
#pragma once

#include "shapemetric/core/metric.hpp"

namespace shapemetric::storage {

/// Refuses values that `metric` cannot have prepared, since its distance trusts them.
void check_prepared(const Metric& metric, const PreparedShapes& shapes, const Execution& execution);

}  // namespace shapemetric::storage
