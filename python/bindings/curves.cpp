// What the elastic metric offers beyond the Metric interface.
#include "common.hpp"
#include "shapemetric/core/interruptible.hpp"
#include "shapemetric/core/kernels.hpp"
#include "shapemetric/curves/elastic_metric.hpp"

namespace shapemetric::bindings {
namespace {

StraightenedPath straighten_path(const ElasticMetric& metric, const Shape& a, const Shape& b,
                                 int steps, const Execution& execution) {
  return run_interruptibly(execution, [=] { return metric.straighten_path(a, b, steps); });
}

}  // namespace

void bind_curves(py::module_ module) {
  py::class_<StraightenedPath>(module, "StraightenedPath")
      .def_readonly("shapes", &StraightenedPath::shapes)
      .def_readonly("length", &StraightenedPath::length)
      .def_readonly("iterations", &StraightenedPath::iterations)
      .def_readonly("converged", &StraightenedPath::converged);

  py::class_<ElasticMetric, Metric, std::shared_ptr<ElasticMetric>>(module, "ElasticMetric")
      .def("align", &ElasticMetric::align, ReleaseGil())
      .def("match_part", &ElasticMetric::match_part, ReleaseGil())
      .def("straighten_path", &straighten_path, ReleaseGil());

  module.def("kernel_name", &kernel_name);
  module.def("kernel_names", &kernel_names);
}

}  // namespace shapemetric::bindings
