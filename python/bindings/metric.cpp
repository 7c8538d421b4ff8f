// The Metric interface, and metrics whose distance is written in Python.
#include <cmath>
#include <mutex>

#include "common.hpp"
#include "shapemetric/core/interruptible.hpp"
#include "shapemetric/storage/metrics.hpp"

namespace shapemetric::bindings {
namespace {

// Calls a Python function on the shapes as they were given. A prepared shape is one column:
// dim, the count of offsets, the offsets, and then the points.
class PythonMetric final : public Metric {
 public:
  PythonMetric(py::function distance, int kind)
      : distance_(std::move(distance)), kind_(static_cast<ShapeKind>(kind)) {}
  ~PythonMetric() override {
    const py::gil_scoped_acquire gil;
    distance_.release().dec_ref();
  }

  [[nodiscard]] ShapeKind shape_kind() const override { return kind_; }
  [[nodiscard]] bool is_ragged() const override { return true; }
  [[nodiscard]] bool is_prepared(PreparedView /*shape*/) const override { return true; }

  [[nodiscard]] Points prepare_one(const Shape& shape) const override {
    if (shape.points.size() == 0) throw std::invalid_argument("it has no points");
    const Index offsets = std::ssize(shape.offsets);
    Points column(2 + offsets + shape.points.size(), 1);
    column(0) = static_cast<double>(shape.points.cols());
    column(1) = static_cast<double>(offsets);
    double* points = std::copy_n(shape.offsets.data(), offsets, column.data() + 2);
    std::copy_n(shape.points.data(), shape.points.size(), points);
    return column;
  }

  [[nodiscard]] Shape restore(PreparedView column) const override {
    const auto dim = static_cast<Index>(column(0)), offsets = static_cast<Index>(column(1));
    Shape shape(
        PreparedView(column.data() + 2 + offsets, (column.rows() - 2 - offsets) / dim, dim));
    for (Index i = 0; i < offsets; ++i) shape.offsets.push_back(static_cast<Index>(column(2 + i)));
    return shape;
  }

  [[nodiscard]] double prepared_distance(PreparedView a, PreparedView b) const override {
    // One call at a time, since the user's function need not be safe from threads.
    const std::lock_guard lock(mutex_);
    const py::gil_scoped_acquire gil;
    const auto distance = distance_(restore(a), restore(b)).cast<double>();
    if (std::isfinite(distance) && distance >= 0) return distance;
    throw Incomparable("were given the distance " + std::string(py::str(py::float_(distance))));
  }

 private:
  py::function distance_;
  ShapeKind kind_;
  mutable std::recursive_mutex mutex_;
};

template <class... Collections>
auto pairwise_of() {
  return [](const Metric& metric, const Collections&... shapes, const Execution& execution,
            bool allow_incomparable) {
    return metric.pairwise(shapes..., execution,
                           allow_incomparable ? IfIncomparable::infinity : IfIncomparable::fail);
  };
}

// Weights take a large decomposition. Anything else is quicker than starting a thread.
std::shared_ptr<const Metric> make(const std::string& class_name, const Parameters& parameters,
                                   const Execution& execution) {
  const bool slow = std::ranges::any_of(
      parameters, [](const auto& one) { return std::holds_alternative<Matrix>(one.second); });
  return run_interruptibly(slow ? execution : Execution(),
                           [=] { return make_metric(class_name, parameters); });
}

}  // namespace

void bind_metric(py::module_& module) {
  py::register_local_exception<NotSupported>(
      module, "NotSupportedError",
      py::make_tuple(py::handle(PyExc_NotImplementedError), py::handle(PyExc_ValueError)));

  py::class_<Metric, std::shared_ptr<Metric>>(module, "Metric")
      .def_property_readonly("class_name", &Metric::class_name)
      .def("parameters", &Metric::parameters)
      .def_property_readonly("shape_kind",
                             [](const Metric& self) { return static_cast<int>(self.shape_kind()); })
      .def("distance", &Metric::distance, ReleaseGil())
      .def("pairwise", pairwise_of<Shapes>(), "x"_a, "execution"_a, "allow_incomparable"_a = false,
           ReleaseGil())
      .def("pairwise", pairwise_of<Shapes, Shapes>(), "x"_a, "y"_a, "execution"_a,
           "allow_incomparable"_a = false, ReleaseGil())
      .def("pairwise", pairwise_of<PreparedShapes>(), "x"_a, "execution"_a,
           "allow_incomparable"_a = false, ReleaseGil())
      .def("pairwise", pairwise_of<PreparedShapes, PreparedShapes>(), "x"_a, "y"_a, "execution"_a,
           "allow_incomparable"_a = false, ReleaseGil())
      .def("prepare", &Metric::prepare, "shapes"_a, "execution"_a, "like"_a = nullptr, ReleaseGil())
      .def("seconds_per_distance", &Metric::seconds_per_distance)
      .def("align", &Metric::align, ReleaseGil())
      .def("sizes", &Metric::sizes, ReleaseGil())
      .def("geodesic", &Metric::geodesic, ReleaseGil())
      .def("mean", &Metric::mean, ReleaseGil())
      .def("to_tangent", &Metric::to_tangent, ReleaseGil())
      .def("from_tangent", &Metric::from_tangent, ReleaseGil());

  py::class_<PythonMetric, Metric, std::shared_ptr<PythonMetric>>(module, "PythonMetric")
      .def(py::init<py::function, int>());
  module.def("make_metric", &make, ReleaseGil());
  module.def("upgrade_parameters", &upgrade_parameters);
}

}  // namespace shapemetric::bindings
