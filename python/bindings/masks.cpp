// The core's masks.
#include "common.hpp"

namespace shapemetric::bindings {

void bind_masks(py::module_ /*module*/) {}

}  // namespace shapemetric::bindings
