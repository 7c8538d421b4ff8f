// Splines, sliding and the tests of statistics.
#include <array>
#include <utility>
#include <vector>

#include "common.hpp"
#include "shapemetric/landmarks/sliding.hpp"
#include "shapemetric/landmarks/thin_plate_spline.hpp"
#include "shapemetric/statistics/covariation.hpp"
#include "shapemetric/statistics/groups.hpp"
#include "shapemetric/statistics/linear_model.hpp"
#include "shapemetric/statistics/phylogeny.hpp"

namespace shapemetric::bindings {
namespace {

SlidingCriterion criterion(bool bending) {
  return bending ? SlidingCriterion::bending : SlidingCriterion::procrustes;
}

void bind_landmark_tools(py::module_& module) {
  py::class_<ThinPlateSpline>(module, "ThinPlateSpline")
      .def(py::init<const Points&, const Points&, double>())
      .def("__call__", &ThinPlateSpline::operator(), ReleaseGil());
  module.def("estimate_missing", &estimate_missing, ReleaseGil());

  py::class_<Sliders>(module, "Sliders")
      .def(py::init<std::vector<std::array<Index, 3>>, Indices>());
  py::class_<SlidShapes>(module, "SlidShapes")
      .def_readonly("shapes", &SlidShapes::shapes)
      .def_readonly("reference", &SlidShapes::reference)
      .def_readonly("iterations", &SlidShapes::iterations)
      .def_readonly("converged", &SlidShapes::converged);
  module.def(
      "slide_landmarks",
      [](const Shapes& shapes, const Sliders& sliders, bool bending, Points reference,
         bool reflection, int max_iterations, const Execution& execution) {
        return slide_landmarks(
            shapes, sliders, {criterion(bending), std::move(reference), reflection, max_iterations},
            execution);
      },
      ReleaseGil());
  module.def("slide_along_tangents", [](const Points& shape, const Points& reference,
                                        const Sliders& sliders, bool bending) {
    return slide_along_tangents(shape, reference, sliders, criterion(bending));
  });
}

void bind_shuffles(py::module_& module) {
  py::class_<Shuffles>(module, "Shuffles")
      .def(py::init<Index, std::uint64_t, Indices, std::vector<Indices>>())
      .def_readonly("count", &Shuffles::count);
  py::class_<TestResult>(module, "TestResult")
      .def_readonly("statistic", &TestResult::statistic)
      .def_readonly("z", &TestResult::z)
      .def_readonly("p", &TestResult::p)
      .def_readonly("shuffled", &TestResult::shuffled);
  module.def("holm_adjusted", &holm_adjusted);
}

void bind_linear_model(py::module_& module) {
  py::class_<Hypothesis>(module, "Hypothesis")
      .def(py::init<Indices, Indices, Index, bool>())
      .def_readonly("reduced", &Hypothesis::reduced)
      .def_readonly("tested", &Hypothesis::tested);
  py::class_<Effect>(module, "Effect")
      .def_readonly("df", &Effect::df)
      .def_readonly("ss", &Effect::ss);
  py::class_<LinearModel>(module, "LinearModel")
      .def(py::init([](const Matrix& responses, const Matrix& design, const Indices& cells,
                       const Execution& execution) {
        const py::gil_scoped_release release;
        return LinearModel(responses, design, cells, execution);
      }))
      .def_property_readonly("residual_df", &LinearModel::residual_df)
      .def_property_readonly("residual_ss", &LinearModel::residual_ss)
      .def_property_readonly("total_ss", &LinearModel::total_ss)
      .def("coefficients", &LinearModel::coefficients)
      .def("estimable", &LinearModel::estimable, ReleaseGil())
      .def("effect", &LinearModel::effect, ReleaseGil())
      .def("test", &LinearModel::test, ReleaseGil())
      .def("test_contrasts", &LinearModel::test_contrasts, ReleaseGil())
      .def("test_distances", &LinearModel::test_distances, ReleaseGil());
  py::class_<WithinUnitsTest>(module, "WithinUnitsTest")
      .def_readonly("test", &WithinUnitsTest::test)
      .def_readonly("df", &WithinUnitsTest::df)
      .def_readonly("units", &WithinUnitsTest::units);
  module.def("test_within_units", &test_within_units, ReleaseGil());
}

void bind_groups(py::module_& module) {
  module.def("group_means", &group_means, ReleaseGil());
  module.def("distance_between_halves", &distance_between_halves, ReleaseGil());
  module.def("test_differences", &test_differences, ReleaseGil());
  module.def("within_group_squares", &within_group_squares, ReleaseGil());
  py::class_<Symmetry>(module, "Symmetry")
      .def_readonly("symmetric", &Symmetry::symmetric)
      .def_readonly("asymmetric", &Symmetry::asymmetric)
      .def_readonly("side_means", &Symmetry::side_means)
      .def_readonly("df", &Symmetry::df)
      .def_readonly("ss", &Symmetry::ss)
      .def_readonly("tests", &Symmetry::tests);
  module.def("analyse_symmetry", &analyse_symmetry, ReleaseGil());
}

void bind_covariation(py::module_& module) {
  py::class_<PartialLeastSquares>(module, "PartialLeastSquares")
      .def_readonly("singular_values", &PartialLeastSquares::singular_values)
      .def_readonly("first_vectors", &PartialLeastSquares::first_vectors)
      .def_readonly("second_vectors", &PartialLeastSquares::second_vectors)
      .def_readonly("first_scores", &PartialLeastSquares::first_scores)
      .def_readonly("second_scores", &PartialLeastSquares::second_scores)
      .def_readonly("test", &PartialLeastSquares::test);
  module.def("two_block_pls", &two_block_pls, ReleaseGil());
  py::enum_<Orientation>(module, "Orientation")
      .value("as_given", Orientation::as_given)
      .value("average", Orientation::average);
  module.def("test_modularity", &test_modularity, ReleaseGil());
}

void bind_phylogeny(py::module_& module) {
  py::class_<Phylogeny>(module, "Phylogeny")
      .def(py::init<Indices, Vector, Indices, double>())
      .def("whiten", &Phylogeny::whiten, ReleaseGil())
      .def("ancestors", &Phylogeny::ancestors, ReleaseGil());
  module.def("phylogenetic_signal", &phylogenetic_signal, ReleaseGil());
  py::enum_<PhylogeneticAxes>(module, "PhylogeneticAxes")
      .value("ordinary", PhylogeneticAxes::ordinary)
      .value("gls", PhylogeneticAxes::gls)
      .value("whitened", PhylogeneticAxes::whitened)
      .value("aligned", PhylogeneticAxes::aligned);
  py::class_<PhylogeneticComponents>(module, "PhylogeneticComponents")
      .def_readonly("centre", &PhylogeneticComponents::centre)
      .def_readonly("axes", &PhylogeneticComponents::axes)
      .def_readonly("variances", &PhylogeneticComponents::variances)
      .def_readonly("scores", &PhylogeneticComponents::scores)
      .def_readonly("node_scores", &PhylogeneticComponents::node_scores);
  module.def("phylogenetic_pca", &phylogenetic_pca, ReleaseGil());
}

}  // namespace

void bind_statistics(py::module_ module) {
  bind_landmark_tools(module);
  bind_shuffles(module);
  bind_linear_model(module);
  bind_groups(module);
  bind_covariation(module);
  bind_phylogeny(module);
}

}  // namespace shapemetric::bindings
