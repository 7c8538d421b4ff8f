// The one place that lists every metric.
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

}  // namespace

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
