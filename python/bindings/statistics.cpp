// The core's statistics.
#include "common.hpp"

namespace shapemetric::bindings {

void bind_statistics(py::module_ /*module*/) {}

}  // namespace shapemetric::bindings
