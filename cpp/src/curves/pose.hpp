// A pose that a curve's shape alone fixes. The search rounds to float32, and near-ties would fall
// either way with the input's pose; in this one, every copy of a curve rounds to the same numbers.
#pragma once

#include <optional>

#include "grid.hpp"
#include "variants.hpp"

namespace shapemetric::curves {

/// All that a search needs to know of one curve, worked out once for many pairs.
///
/// q = (change.reversed ? reversed(original) : original) * frame. The pose is the same whether or
/// not the options admit reflection and reversal, so admitting them only adds variants to a search.
struct Posed {
  /// `prepared` must outlive this. Throws std::invalid_argument if it is damaged.
  Posed(PreparedView prepared, const ElasticOptions& options);
  // `strips` points into `q`, whose values a move leaves in place.
  Posed(Posed&&) = default;

  /// How nearly a closed curve repeats itself three or more times round, from 0 to 1.
  double repetition(const Kernel& kernel);

  PreparedView original;
  Points q;
  Eigen::MatrixXd frame;
  Variant change;
  /// sum_i q_i . q_(i+1), which no rotation changes.
  double smoothness;
  /// Whether the original is closed, and plainly runs anticlockwise.
  bool directed;
  Strips strips;

 private:
  std::optional<double> repetition_;
};

/// The variants between the posed curves that the options admit between the originals.
std::vector<Variant> posed_variants(const Posed& a, const Posed& b, const ElasticOptions& options);

/// As in Posed. Throws std::invalid_argument for a damaged curve.
double smoothness(PreparedView q);

}  // namespace shapemetric::curves
