// The elastic metric.
#include "common.hpp"
#include "shapemetric/curves/elastic_metric.hpp"
#include "shapemetric/curves/kernels.hpp"

namespace shapemetric::bindings {

void bind_curves(py::module_ module) {
  py::class_<ElasticOptions>(module, "ElasticOptions")
      .def_readonly("closed", &ElasticOptions::closed)
      .def_readonly("resolution", &ElasticOptions::resolution)
      .def_readonly("rotation", &ElasticOptions::rotation)
      .def_readonly("reflection", &ElasticOptions::reflection)
      .def_readonly("reversal", &ElasticOptions::reversal);

  py::class_<ElasticMetric, Metric, std::shared_ptr<ElasticMetric>>(module, "ElasticMetric")
      .def(py::init([](bool closed, int resolution, bool rotation, bool reflection, bool reversal) {
        return ElasticMetric({closed, resolution, rotation, reflection, reversal});
      }))
      .def_property_readonly("options", &ElasticMetric::options)
      .def("align", &ElasticMetric::align, ReleaseGil());

  module.def("kernel_name", &kernel_name);
  module.def("kernel_names", &kernel_names);
  bind_curve_statistics(module);
}

}  // namespace shapemetric::bindings
