#include "common.hpp"

namespace shapemetric::bindings {

void bind_curves(py::module_) {}

}  // namespace shapemetric::bindings
