// Splines, sliding and the tests of statistics.
#include "common.hpp"
#include "shapemetric/landmarks/thin_plate_spline.hpp"

namespace shapemetric::bindings {
namespace {

void bind_splines(py::module_& module) {
  py::class_<ThinPlateSpline>(module, "ThinPlateSpline")
      .def(py::init<const Points&, const Points&, double>())
      .def("__call__", &ThinPlateSpline::operator(), ReleaseGil());
  module.def("estimate_missing", &estimate_missing, ReleaseGil());
}

}  // namespace

void bind_statistics(py::module_ module) {
  bind_splines(module);
}

}  // namespace shapemetric::bindings
