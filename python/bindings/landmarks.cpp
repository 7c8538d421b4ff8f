// The Procrustes metric, its learner, and sliding.
#include <array>

#include "common.hpp"
#include "shapemetric/landmarks/fingerprints.hpp"
#include "shapemetric/landmarks/handedness.hpp"
#include "shapemetric/landmarks/metric_learner.hpp"
#include "shapemetric/landmarks/sliding.hpp"
#include "shapemetric/landmarks/thin_plate_spline.hpp"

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

SlidingCriterion criterion(bool bending) {
  return bending ? SlidingCriterion::bending : SlidingCriterion::procrustes;
}

void bind_sliding(py::module_& module) {
  py::class_<ThinPlateSpline>(module, "ThinPlateSpline")
      .def(py::init<const Points&, const Points&, double>())
      .def("__call__", &ThinPlateSpline::operator(), ReleaseGil());

  py::class_<Sliders>(module, "Sliders")
      .def(py::init<std::vector<std::array<Index, 3>>, std::vector<Index>>());
  py::class_<SlidShapes>(module, "SlidShapes")
      .def_readonly("shapes", &SlidShapes::shapes)
      .def_readonly("reference", &SlidShapes::reference)
      .def_readonly("iterations", &SlidShapes::iterations)
      .def_readonly("converged", &SlidShapes::converged)
      .def_readonly("reversed", &SlidShapes::reversed);
  module.def(
      "find_reversed_runs",
      [](const Shapes& shapes, const Runs& runs, Points reference, bool reflection,
         const Execution& execution) {
        return find_reversed_runs(
            shapes, runs, {.reference = std::move(reference), .reflection = reflection}, execution);
      },
      ReleaseGil());
  module.def(
      "slide_landmarks",
      [](const Shapes& shapes, const Sliders& sliders, bool bending, Points reference,
         bool reflection, int max_iterations, const Execution& execution) {
        return slide_landmarks(
            shapes, sliders, {criterion(bending), std::move(reference), reflection, max_iterations},
            execution);
      },
      ReleaseGil());
  module.def(
      "superimpose_as_geomorph",
      [](const Shapes& shapes, const Sliders& sliders, bool bending, int passes,
         const Execution& execution) {
        return superimpose_as_geomorph(shapes, sliders, criterion(bending), passes, execution);
      },
      ReleaseGil());
}

}  // namespace

void bind_landmarks(py::module_ module) {
  bind_procrustes(module);
  bind_learner(module);
  bind_sliding(module);
}

}  // namespace shapemetric::bindings
