#include "common.hpp"

namespace shapemetric::bindings {

void bind_search(py::module_) {}

}  // namespace shapemetric::bindings
