// How the parts of a shape vary together: its modules, and its two sides.
#include "shapemetric/statistics/covariation.hpp"

#include "common.hpp"
#include "shapemetric/statistics/manova.hpp"
#include "shapemetric/statistics/symmetry.hpp"

namespace shapemetric::bindings {
namespace {

void bind_superimposition(py::module_& module) {
  using Curves = std::vector<std::array<Index, 3>>;
  py::class_<Superimposition>(module, "Superimposition")
      .def(py::init<>())
      .def(py::init([](Points mean, int kind, std::optional<std::pair<Curves, Indices>> sliders) {
        Superimposition result{std::move(mean), static_cast<ShapeKind>(kind)};
        if (sliders) result.sliders = Sliders{sliders->first, sliders->second};
        return result;
      }));
  module.def("has_sliders", &has_sliders, ReleaseGil());
}

void bind_modules(py::module_& module) {
  py::class_<PartialLeastSquares>(module, "PartialLeastSquares")
      .def_readonly("singular_values", &PartialLeastSquares::singular_values)
      .def_readonly("first_vectors", &PartialLeastSquares::first_vectors)
      .def_readonly("second_vectors", &PartialLeastSquares::second_vectors)
      .def_readonly("first_scores", &PartialLeastSquares::first_scores)
      .def_readonly("second_scores", &PartialLeastSquares::second_scores)
      .def_readonly("test", &PartialLeastSquares::test);
  module.def("two_block_pls", &two_block_pls, ReleaseGil());

  py::class_<CovariationOptions>(module, "CovariationOptions")
      .def(py::init<bool, Superimposition, Indices>());
  py::class_<Integration>(module, "Integration")
      .def_readonly("correlations", &Integration::correlations)
      .def_readonly("test", &Integration::test);
  module.def("test_integration", &test_integration, ReleaseGil());
  py::enum_<Orientation>(module, "Orientation")
      .value("as_given", Orientation::as_given)
      .value("average", Orientation::average);
  module.def("test_modularity", &test_modularity, ReleaseGil());
}

void bind_symmetry(py::module_& module) {
  py::class_<SymmetryOptions>(module, "SymmetryOptions")
      .def(py::init<std::vector<Indices>, bool, LandmarkPairs, Superimposition>());
  py::class_<Symmetry>(module, "Symmetry")
      .def_readonly("symmetric", &Symmetry::symmetric)
      .def_readonly("asymmetric", &Symmetry::asymmetric)
      .def_readonly("side_means", &Symmetry::side_means)
      .def_readonly("df", &Symmetry::df)
      .def_readonly("ss", &Symmetry::ss)
      .def_readonly("tests", &Symmetry::tests);
  module.def("analyse_symmetry", &analyse_symmetry, ReleaseGil());
  module.def("mirror_images", &mirror_images, ReleaseGil());
}

void bind_manova(py::module_& module) {
  py::class_<Manova>(module, "Manova")
      .def_readonly("test", &Manova::test)
      .def_readonly("pillai", &Manova::pillai)
      .def_readonly("wilks", &Manova::wilks)
      .def_readonly("f", &Manova::f);
  module.def("one_way_manova", &one_way_manova, ReleaseGil());
}

}  // namespace

void bind_covariation(py::module_ module) {
  bind_superimposition(module);
  bind_modules(module);
  bind_symmetry(module);
  bind_manova(module);
}

}  // namespace shapemetric::bindings
