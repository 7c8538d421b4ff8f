#include "common.hpp"

namespace shapemetric::bindings {

void bind_curve_statistics(py::module_&) {}

}  // namespace shapemetric::bindings
