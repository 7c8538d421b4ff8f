// The metric on families of curves.
#include "common.hpp"
#include "shapemetric/curves/curve_set_metric.hpp"

namespace shapemetric::bindings {

void bind_curve_sets(py::module_ module) {
  module.def("curve_set", &curve_set);
  py::class_<CurveSetMetric, Metric, std::shared_ptr<CurveSetMetric>>(module, "CurveSetMetric")
      .def("align", &CurveSetMetric::align, ReleaseGil());
}

}  // namespace shapemetric::bindings
