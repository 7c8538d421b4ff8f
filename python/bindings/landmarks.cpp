// The Procrustes metric and its learner.
#include "common.hpp"
#include "shapemetric/landmarks/fingerprints.hpp"
#include "shapemetric/landmarks/handedness.hpp"
#include "shapemetric/landmarks/metric_learner.hpp"

namespace shapemetric::bindings {
namespace {

void bind_procrustes(py::module_& module) {
  const py::class_<ProcrustesMetric, Metric, std::shared_ptr<ProcrustesMetric>> metric(
      module, "ProcrustesMetric");

  py::class_<Hand>(module, "Hand")
      .def(py::init<Points, double, double>(), py::arg("form"), py::arg("reach") = Hand().reach,
           py::arg("sure_thickness") = Hand().sure_thickness)
      .def_readonly("form", &Hand::form)
      .def_readonly("reach", &Hand::reach)
      .def_readonly("sure_thickness", &Hand::sure_thickness);
  py::class_<Mirrored>(module, "Mirrored")
      .def_readonly("indices", &Mirrored::indices)
      .def_readonly("sure", &Mirrored::sure);
  module.def("hand_of", &hand_of, ReleaseGil());
  module.def(
      "check_hands",
      [](const Shapes& shapes, const std::optional<Hand>& hand, const Execution& execution) {
        return hand ? check_hands(shapes, *hand, execution) : check_hands(shapes, execution);
      },
      ReleaseGil());
  module.def("fingerprints_of", &fingerprints_of, ReleaseGil());
  module.def("match_fingerprints", &match_fingerprints, ReleaseGil());
}

void bind_learner(py::module_& module) {
  py::class_<LearnedMetric>(module, "LearnedMetric")
      .def_property_readonly(
          "weights", [](const LearnedMetric& learned) { return learned.metric.options().weights; })
      .def_property_readonly(
          "learned_from",
          [](const LearnedMetric& learned) { return learned.metric.options().learned_from; })
      .def_readonly("eigenvalues", &LearnedMetric::eigenvalues)
      .def_readonly("eigenvectors", &LearnedMetric::eigenvectors)
      .def_readonly("importance", &LearnedMetric::importance)
      .def_readonly("mean", &LearnedMetric::mean)
      .def_readonly("cost_history", &LearnedMetric::cost_history)
      .def_readonly("iterations", &LearnedMetric::iterations)
      .def_readonly("converged", &LearnedMetric::converged);

  module.def(
      "transformed_landmarks",
      [](const ProcrustesMetric& metric, Matrix eigenvectors, Points mean, const Shapes& shapes,
         const Execution& execution) {
        const LearnedMetric learned{metric, {}, std::move(eigenvectors), {}, std::move(mean), {}};
        return learned.transformed_landmarks(shapes, execution);
      },
      ReleaseGil());

  py::class_<LearningCost>(module, "LearningCost")
      .def_readonly("value", &LearningCost::value)
      .def_readonly("gradient", &LearningCost::gradient);

  py::class_<ProcrustesMetricLearner>(module, "ProcrustesMetricLearner")
      .def(py::init([](double regularization, bool whitening, bool reflection, int max_iterations,
                       double tolerance) {
        const auto method = whitening ? LearningMethod::whitening : LearningMethod::ratio;
        return ProcrustesMetricLearner(
            {regularization, method, reflection, max_iterations, tolerance});
      }))
      .def("fit", &ProcrustesMetricLearner::fit, ReleaseGil())
      .def("cost", &ProcrustesMetricLearner::cost, ReleaseGil());
}

}  // namespace

void bind_landmarks(py::module_ module) {
  bind_procrustes(module);
  bind_learner(module);
}

}  // namespace shapemetric::bindings
