// The ways in which one curve may be laid against another before it is rotated and warped.
#pragma once

#include <vector>

#include "shapemetric/curves/elastic_metric.hpp"

namespace shapemetric::curves {

/// b run backwards or not, and mirrored or not.
struct Variant {
  bool reversed = false, mirrored = false;

  auto operator<=>(const Variant&) const = default;
  /// One change after the other.
  Variant operator^(Variant other) const {
    return {reversed != other.reversed, mirrored != other.mirrored};
  }
};

/// Whether a closed curve is planar and clearly encloses its area anticlockwise.
bool is_anticlockwise(PreparedView q);

/// Whether a closed planar curve crosses itself to run clockwise round a part of its area.
bool has_clockwise_lobe(PreparedView q);

/// The variants that the options admit, the plain one first. Closed curves that are both
/// `directed` are only matched in the same direction.
std::vector<Variant> variants(const ElasticOptions& options, bool directed);

}  // namespace shapemetric::curves
