// The Procrustes metric and its learner.
#include "common.hpp"
#include "shapemetric/landmarks/handedness.hpp"
#include "shapemetric/landmarks/procrustes_metric.hpp"

namespace shapemetric::bindings {

void bind_landmarks(py::module_ module) {
  py::class_<ProcrustesMetric, Metric, std::shared_ptr<ProcrustesMetric>>(module,
                                                                          "ProcrustesMetric")
      .def(py::init([](Matrix weights, bool reflection) {
        const py::gil_scoped_release release;
        return ProcrustesMetric({std::move(weights), reflection});
      }))
      .def_property_readonly(
          "weights",
          [](const ProcrustesMetric& metric) -> const Matrix& { return metric.options().weights; })
      .def_property_readonly(
          "reflection", [](const ProcrustesMetric& metric) { return metric.options().reflection; })
      .def("align", &ProcrustesMetric::align, ReleaseGil());

  module.def("find_mirrored", py::overload_cast<const Shapes&, const Execution&>(&find_mirrored),
             ReleaseGil());
  module.def("find_mirrored",
             py::overload_cast<const Shapes&, const Shape&, const Execution&>(&find_mirrored),
             ReleaseGil());
}

}  // namespace shapemetric::bindings
