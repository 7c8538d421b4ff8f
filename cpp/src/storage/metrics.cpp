// The one place that lists every metric.
#include <limits>
#include <stdexcept>

#include "shapemetric/curves/elastic_metric.hpp"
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

}  // namespace

void put(Writer& writer, const std::string& name, const Metric& metric) {
  if (const auto* elastic = dynamic_cast<const ElasticMetric*>(&metric)) {
    return put_elastic(writer, name, elastic->options());
  }
  throw std::invalid_argument("only the library's own metrics can be saved");
}

std::shared_ptr<const Metric> take_metric(Record& record, const std::string& name) {
  const auto kind = record.take<std::string>(name);
  if (kind == "ElasticMetric") return take_elastic(record, name).clone();
  throw std::invalid_argument("the file holds a metric that this shapemetric does not know");
}

}  // namespace shapemetric::storage
