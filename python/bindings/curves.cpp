// The geometry of curves, and what their metrics offer beyond the Metric interface.
#include "common.hpp"
#include "shapemetric/core/geometry.hpp"
#include "shapemetric/core/kernels.hpp"
#include "shapemetric/curves/curve_set_metric.hpp"
#include "shapemetric/curves/elastic_metric.hpp"
#include "shapemetric/curves/resampling.hpp"
#include "shapemetric/fourier/fourier_metric.hpp"

namespace shapemetric::bindings {
namespace {

// (polygons, 3): the area, and the centroid's x and y.
Matrix areas_and_centroids(const std::vector<Points>& polygons) {
  Matrix table(std::ssize(polygons), 3);
  for (Index i = 0; i < table.rows(); ++i) {
    const PolygonMoments region = polygon_moments(polygons[i]);
    table.row(i) << region.signed_area, region.centroid;
  }
  return table;
}

}  // namespace

void bind_curves(py::module_ module) {
  py::class_<StraightenedPath>(module, "StraightenedPath")
      .def_readonly("shapes", &StraightenedPath::shapes)
      .def_readonly("length", &StraightenedPath::length)
      .def_readonly("iterations", &StraightenedPath::iterations)
      .def_readonly("converged", &StraightenedPath::converged);

  py::class_<ElasticMetric, Metric, std::shared_ptr<ElasticMetric>>(module, "ElasticMetric")
      .def("match_part", &ElasticMetric::match_part, ReleaseGil())
      .def("straighten_path", &ElasticMetric::straighten_path, ReleaseGil());

  py::class_<FourierMetric, Metric, std::shared_ptr<FourierMetric>>(module, "FourierMetric")
      .def("coefficients", &FourierMetric::coefficients, ReleaseGil())
      .def("first_ellipse_coefficients", &FourierMetric::first_ellipse_coefficients, ReleaseGil())
      .def("harmonic_power", &FourierMetric::harmonic_power, ReleaseGil());

  module.def("curve_set", &curve_set);
  module.def("resample", &resample_evenly, "points"_a, "count"_a, "closed"_a);
  module.def("curve_length", &curve_length, "points"_a, "closed"_a);
  module.def("areas_and_centroids", &areas_and_centroids, ReleaseGil());
  module.def("kernel_name", &kernel_name);
  module.def("kernel_names", &kernel_names);
}

}  // namespace shapemetric::bindings
