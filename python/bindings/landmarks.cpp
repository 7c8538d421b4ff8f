#include "common.hpp"

namespace shapemetric::bindings {

void bind_landmarks(py::module_) {}

}  // namespace shapemetric::bindings
