#include <stdexcept>

#include "shapemetric/curves/elastic_metric.hpp"

namespace shapemetric {

MeanShape ElasticMetric::mean(const Shapes&, const Execution&) const {
  throw std::logic_error("not implemented");
}

}  // namespace shapemetric
