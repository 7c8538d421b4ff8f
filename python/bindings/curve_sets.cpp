#include "common.hpp"

namespace shapemetric::bindings {

void bind_curve_sets(py::module_) {}

}  // namespace shapemetric::bindings
