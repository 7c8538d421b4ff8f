#include <stdexcept>

#include "shapemetric/curves/elastic_metric.hpp"

namespace shapemetric {

Vector ElasticMetric::log_map(PreparedView, PreparedView) const {
  throw std::logic_error("not implemented");
}
Shape ElasticMetric::exp_map(PreparedView, const Vector&) const {
  throw std::logic_error("not implemented");
}

}  // namespace shapemetric
