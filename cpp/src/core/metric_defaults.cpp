// What a metric gets unless it says otherwise.
#include "core/outline_area.hpp"
#include "shapemetric/core/geometry.hpp"
#include "shapemetric/core/metric.hpp"

namespace shapemetric {

void Metric::not_supported(const std::string& what) const {
  const std::string name = class_name();
  throw NotSupported(what + " are not supported by " + (name.empty() ? "this metric" : name));
}

std::shared_ptr<const Metric> Metric::clone() const {
  if (auto shared = weak_from_this().lock()) return shared;
  throw NotSupported("this metric cannot be copied: override clone(), or own it by a shared_ptr");
}

bool Metric::accepts_prepared(Index rows, Index dim) const {
  return (rows > 0 || is_ragged()) && dim > 0;
}

bool Metric::is_prepared(PreparedView shape) const {
  return shape.allFinite();
}

std::string Metric::describe_prepared(Index rows, Index dim) const {
  return (is_ragged() ? "" : std::to_string(rows) + " points in ") + std::to_string(dim) +
         " dimensions";
}

double Metric::seconds_per_distance(Index /*rows*/, Index /*dim*/) const {
  return 1e-4;
}

Alignment Metric::align(const Shape& /*a*/, const Shape& /*b*/) const {
  not_supported("alignments");
}

double Metric::size(const Shape& shape) const {
  const ShapeKind kind = shape_kind();
  const bool family = !shape.offsets.empty();
  const auto size_of_one = [&](const Eigen::Ref<const Points>& points) {
    if (kind == ShapeKind::outlines && points.cols() == 2) return root_of_area(points);
    if (kind == ShapeKind::outlines) return curve_length(points, true);
    if (kind == ShapeKind::curves || family) return curve_length(points, false);
    return centroid_size(points);
  };
  return family ? mean_over_curves(shape, size_of_one) : size_of_one(shape.points);
}

Shapes Metric::geodesic(const Shape& /*a*/, const Shape& /*b*/, int /*steps*/,
                        const Execution& /*execution*/) const {
  not_supported("geodesics");
}

MeanShape Metric::mean(const Shapes& /*shapes*/, const Execution& /*execution*/) const {
  not_supported("means");
}

Points Metric::prepare_part(const Shape& /*fragment*/) const {
  not_supported("fragments");
}

double Metric::part_distance(PreparedView /*part*/, PreparedView /*whole*/) const {
  not_supported("fragments");
}

Vector Metric::log_map(PreparedView /*base*/, PreparedView /*shape*/) const {
  not_supported("tangent spaces");
}

Shape Metric::exp_map(PreparedView /*base*/, const Vector& /*tangent*/) const {
  not_supported("tangent spaces");
}

}  // namespace shapemetric
