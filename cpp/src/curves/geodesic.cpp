#include <stdexcept>

#include "shapemetric/curves/elastic_metric.hpp"

namespace shapemetric {

Shapes ElasticMetric::geodesic(const Shape&, const Shape&, int) const {
  throw std::logic_error("not implemented");
}

}  // namespace shapemetric
