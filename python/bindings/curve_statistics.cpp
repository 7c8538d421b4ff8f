// What the elastic metric offers beyond the Metric interface: path straightening.
#include "common.hpp"
#include "shapemetric/curves/elastic_metric.hpp"

namespace shapemetric::bindings {

void bind_curve_statistics(py::module_& module) {
  py::class_<StraightenedPath>(module, "StraightenedPath")
      .def_readonly("shapes", &StraightenedPath::shapes)
      .def_readonly("length", &StraightenedPath::length)
      .def_readonly("iterations", &StraightenedPath::iterations)
      .def_readonly("converged", &StraightenedPath::converged);

  module.def("straighten_path", &ElasticMetric::straighten_path, ReleaseGil());
}

}  // namespace shapemetric::bindings
