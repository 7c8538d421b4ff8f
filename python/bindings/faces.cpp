// The core's faces.
#include "common.hpp"

namespace shapemetric::bindings {

void bind_faces(py::module_ /*module*/) {}

}  // namespace shapemetric::bindings
