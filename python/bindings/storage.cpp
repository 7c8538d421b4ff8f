#include "common.hpp"

namespace shapemetric::bindings {

void bind_storage(py::module_) {}

}  // namespace shapemetric::bindings
