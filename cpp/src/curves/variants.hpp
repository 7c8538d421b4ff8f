// The ways in which one curve may be laid against another before it is rotated and warped.
#pragma once

#include <vector>

#include "shapemetric/curves/elastic_metric.hpp"

namespace shapemetric::curves {

/// b run backwards or not, and mirrored or not.
struct Variant {
  bool reversed, mirrored;

  bool operator==(const Variant&) const = default;
};

/// The variants that the options admit, the plain one first and any reversed ones last.
std::vector<Variant> variants(PreparedView a, PreparedView b, const ElasticOptions& options);

}  // namespace shapemetric::curves
