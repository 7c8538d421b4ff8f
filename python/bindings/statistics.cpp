// Linear models, their shuffles, phylogenies, and estimates of missing landmarks.
#include <utility>
#include <vector>

#include "common.hpp"
#include "shapemetric/statistics/groups.hpp"
#include "shapemetric/statistics/missing.hpp"
#include "shapemetric/statistics/model_fit.hpp"
#include "shapemetric/statistics/permanova.hpp"
#include "shapemetric/statistics/phylogeny.hpp"

namespace shapemetric::bindings {
namespace {

void bind_missing(py::module_& module) {
  py::class_<Completion>(module, "Completion")
      .def_readonly("shapes", &Completion::shapes)
      .def_readonly("by_class", &Completion::by_class);
  module.def("complete_shapes", &complete_shapes, ReleaseGil());
}

void bind_shuffles(py::module_& module) {
  py::class_<Shuffles>(module, "Shuffles")
      .def(py::init<Index, std::uint64_t, Indices, std::vector<Indices>>())
      .def_readonly("count", &Shuffles::count)
      .def("__reduce__", [](const Shuffles& self) {
        return py::make_tuple(py::type::of<Shuffles>(),
                              py::make_tuple(self.count, self.seed, self.strata, self.given));
      });
  py::class_<TestResult>(module, "TestResult")
      .def_readonly("statistic", &TestResult::statistic)
      .def_readonly("z", &TestResult::z)
      .def_readonly("p", &TestResult::p)
      .def_readonly("shuffled", &TestResult::shuffled);
  module.def("summarise_shuffles", [](const Vector& values) { return summarise_shuffles(values); });
}

void bind_design(py::module_& module) {
  py::class_<Factor>(module, "Factor")
      .def(py::init<std::string, Indices, std::vector<std::string>>())
      .def_readonly("levels", &Factor::levels);
  module.def("cross_factors", &cross_factors, ReleaseGil());
  py::class_<Covariate>(module, "Covariate").def(py::init<std::string, Matrix>());
  py::class_<Design>(module, "Design")
      .def(py::init<std::vector<Factor>, std::vector<Covariate>, std::vector<Term>>());
  py::class_<NewCases>(module, "NewCases")
      .def(py::init<Index, std::vector<Factor>, std::vector<Covariate>>());
  py::class_<ModelOptions>(module, "ModelOptions")
      .def(py::init<int, std::optional<Factor>, std::optional<Phylogeny>, std::map<Term, Term>,
                    bool, bool, std::optional<double>, Indices>());
  py::enum_<Spread>(module, "Spread")
      .value("unequal", Spread::unequal)
      .value("equal", Spread::equal);
  py::class_<PairwiseOptions>(module, "PairwiseOptions")
      .def(py::init<std::optional<Index>, std::optional<std::vector<Term>>>());
  module.def("check_model", &check_model, ReleaseGil());
}

void bind_model_results(py::module_& module) {
  py::class_<AnovaRow>(module, "AnovaRow")
      .def_readonly("term", &AnovaRow::term)
      .def_readonly("df", &AnovaRow::df)
      .def_readonly("ss", &AnovaRow::ss)
      .def_readonly("test", &AnovaRow::test)
      .def_readonly("error", &AnovaRow::error)
      .def_readonly("error_df", &AnovaRow::error_df);
  py::class_<AnovaTable>(module, "AnovaTable")
      .def_readonly("terms", &AnovaTable::terms)
      .def_readonly("residual_df", &AnovaTable::residual_df)
      .def_readonly("residual_ss", &AnovaTable::residual_ss)
      .def_readonly("total_ss", &AnovaTable::total_ss)
      .def_readonly("notices", &AnovaTable::notices);
  py::class_<PairTests>(module, "PairTests")
      .def_readonly("pairs", &PairTests::pairs)
      .def_readonly("z", &PairTests::z)
      .def_readonly("p", &PairTests::p)
      .def_readonly("p_adjusted", &PairTests::p_adjusted)
      .def_readonly("notices", &PairTests::notices);
  py::class_<MeanComparisons, PairTests>(module, "MeanComparisons")
      .def_readonly("distance", &MeanComparisons::distance)
      .def_readonly("adjusted_distance", &MeanComparisons::adjusted_distance)
      .def_readonly("between_halves", &MeanComparisons::between_halves);
  py::class_<DisparityComparisons, PairTests>(module, "DisparityComparisons")
      .def_readonly("difference", &DisparityComparisons::difference)
      .def_readonly("adjusted_difference", &DisparityComparisons::adjusted_difference);
  py::class_<Disparities>(module, "Disparities")
      .def_readonly("count", &Disparities::count)
      .def_readonly("variance", &Disparities::variance)
      .def_readonly("partial", &Disparities::partial)
      .def_readonly("adjusted_variance", &Disparities::adjusted_variance);
  py::class_<RegressionScores>(module, "RegressionScores")
      .def_readonly("observed", &RegressionScores::observed)
      .def_readonly("predicted", &RegressionScores::predicted);
}

void bind_model_fit(py::module_& module) {
  py::class_<ModelFit>(module, "ModelFit")
      .def(py::init([](Matrix responses, const Design& design, const ModelOptions& options,
                       const Execution& execution) {
        const py::gil_scoped_release release;
        return ModelFit(std::move(responses), design, options, execution);
      }))
      .def("tree_lambda", &ModelFit::tree_lambda)
      .def("anova", &ModelFit::anova, ReleaseGil())
      .def("compare_means", &ModelFit::compare_means, ReleaseGil())
      .def("disparities", &ModelFit::disparities, ReleaseGil())
      .def("compare_disparities", &ModelFit::compare_disparities, ReleaseGil())
      .def("coefficients", &ModelFit::coefficients, ReleaseGil())
      .def("coefficient_names", &ModelFit::coefficient_names, ReleaseGil())
      .def("residuals", &ModelFit::residuals, ReleaseGil())
      .def("predict", &ModelFit::predict, ReleaseGil())
      .def("regression_scores", &ModelFit::regression_scores, ReleaseGil());
}

void bind_groups(py::module_& module) {
  module.def("group_means", &group_means, ReleaseGil());
  py::class_<Permanova>(module, "Permanova")
      .def_readonly("test", &Permanova::test)
      .def_readonly("r_squared", &Permanova::r_squared)
      .def_readonly("notices", &Permanova::notices);
  module.def("check_groups", &check_groups, ReleaseGil());
  module.def("permanova", &permanova, ReleaseGil());
  module.def("permanova_of_vectors", &permanova_of_vectors, ReleaseGil());
}

void bind_phylogeny(py::module_& module) {
  py::class_<Phylogeny>(module, "Phylogeny")
      .def(py::init<Indices, Vector, Indices>())
      .def("with_lambda", &Phylogeny::with_lambda)
      .def("with_order", &Phylogeny::with_order)
      .def("ancestors", &Phylogeny::ancestors, ReleaseGil());
  module.def("likeliest_lambda", &likeliest_lambda, ReleaseGil());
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
  bind_missing(module);
  bind_shuffles(module);
  bind_design(module);
  bind_model_results(module);
  bind_model_fit(module);
  bind_groups(module);
  bind_phylogeny(module);
}

}  // namespace shapemetric::bindings
