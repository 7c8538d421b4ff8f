// The one place that lists every metric.
#include "storage/metrics.hpp"

#include <cmath>
#include <limits>
#include <stdexcept>

#include "shapemetric/curves/curve_set_metric.hpp"
#include "shapemetric/curves/elastic_metric.hpp"
#include "shapemetric/landmarks/procrustes_metric.hpp"
#include "shapemetric/storage/saving.hpp"

namespace shapemetric::storage {
namespace {

void put_elastic(Writer& writer, const std::string& name, const ElasticOptions& options) {
  writer.put_text(name, "ElasticMetric");
  writer.put_integer(name + ".closed", options.closed);
  writer.put_integer(name + ".resolution", options.resolution);
  writer.put_integer(name + ".rotation", options.rotation);
  writer.put_integer(name + ".reflection", options.reflection);
  writer.put_integer(name + ".reversal", options.reversal);
}

ElasticMetric take_elastic(Record& record, const std::string& name) {
  return ElasticMetric({
      .closed = record.take_flag(name + ".closed"),
      .resolution = static_cast<int>(
          record.take_integer(name + ".resolution", 0, std::numeric_limits<int>::max())),
      .rotation = record.take_flag(name + ".rotation"),
      .reflection = record.take_flag(name + ".reflection"),
      .reversal = record.take_flag(name + ".reversal"),
  });
}

void put_procrustes(Writer& writer, const std::string& name, const ProcrustesOptions& options) {
  const Matrix& weights = options.weights;
  writer.put_text(name, "ProcrustesMetric");
  writer.put(name + ".weights", {weights.rows(), weights.cols()}, weights.data(), weights.size());
  writer.put_integer(name + ".reflection", options.reflection);
}

ProcrustesMetric take_procrustes(Record& record, const std::string& name) {
  Sizes sizes{-1, -1};
  const auto weights = record.take<double>(name + ".weights", sizes);
  if (sizes[0] != sizes[1]) damaged("the metric's weights are not square");
  return ProcrustesMetric({.weights = Matrix::Map(weights.data(), sizes[0], sizes[1]),
                           .reflection = record.take_flag(name + ".reflection")});
}

// A prepared curve has norm 1.
bool is_curve(const Eigen::Ref<const Points>& rows) {
  return std::abs(rows.squaredNorm() - 1) < 1e-6;
}

bool is_prepared(const Metric& metric, PreparedView shape) {
  if (dynamic_cast<const ElasticMetric*>(&metric) != nullptr) return is_curve(shape);
  if (const auto* curve_sets = dynamic_cast<const CurveSetMetric*>(&metric)) {
    const Index rows = curve_sets->metric().options().resolution;
    for (Index first = 0; first < shape.rows(); first += rows) {
      const auto curve = shape.middleRows(first, rows);
      if (!is_curve(curve) && !curve.isZero(0)) return false;
    }
  }
  return std::isnormal(shape.squaredNorm());
}

}  // namespace

void check_prepared(const Metric& metric, const PreparedShapes& shapes,
                    const Execution& execution) {
  if (shapes.size() == 0) return;
  const double seconds = 1e-9 * static_cast<double>(shapes[0].size());
  parallel_for(shapes.size(), seconds, execution.quiet(), [&](Index i) {
    if (!is_prepared(metric, shapes[i])) damaged("a shape in it is not one that its metric makes");
  });
}

void put(Writer& writer, const std::string& name, const Metric& metric) {
  if (const auto* elastic = dynamic_cast<const ElasticMetric*>(&metric)) {
    return put_elastic(writer, name, elastic->options());
  }
  if (const auto* procrustes = dynamic_cast<const ProcrustesMetric*>(&metric)) {
    return put_procrustes(writer, name, procrustes->options());
  }
  if (const auto* curve_sets = dynamic_cast<const CurveSetMetric*>(&metric)) {
    writer.put_text(name, "CurveSetMetric");
    return put_elastic(writer, name + ".metric", curve_sets->metric().options());
  }
  throw std::invalid_argument("only the library's own metrics can be saved");
}

std::shared_ptr<const Metric> take_metric(Record& record, const std::string& name) {
  const auto kind = record.take<std::string>(name);
  if (kind == "ElasticMetric") return take_elastic(record, name).clone();
  if (kind == "ProcrustesMetric") return take_procrustes(record, name).clone();
  if (kind == "CurveSetMetric") {
    return CurveSetMetric(take_elastic(record, name + ".metric")).clone();
  }
  throw std::invalid_argument("the file holds a metric that this shapemetric does not know");
}

}  // namespace shapemetric::storage
