// The smoothest deformation that carries one set of points onto another.
#pragma once

#include "shapemetric/core/parallel.hpp"

namespace shapemetric {

/// f(x) = x + affine(x) + sum_j w_j k(|x - source_j|), which minimises
///   sum_j |f(source_j) - target_j|^2 + smoothing * (bending energy of f).
/// k(r) is r^2 log r where the source spans a plane, and -r where it spans more, with r in units
/// of the source's longest side. A plane in space moves what lies off it as it moves its foot.
/// Fitting takes time cubic in the points. A source on a line throws std::invalid_argument.
class ThinPlateSpline {
 public:
  /// `source` and `target` are (points, dim).
  ThinPlateSpline(const Points& source, const Points& target, double smoothing = 0);

  /// Where the rows of `points` go.
  [[nodiscard]] Points operator()(const Points& points) const;

 private:
  Eigen::RowVectorXd origin_;
  Matrix axes_, knots_, weights_, affine_;
};

/// B, (points, points): tr(Y' B Y) is the bending energy of the spline from `source` to Y, up to
/// a constant factor.
Matrix bending_energy(const Points& source);

/// `shape`, with each row that holds a NaN estimated by the spline from `mean` to the other rows.
/// Returns it unchanged if those rows span fewer dimensions than `mean` does.
/// With over 1,000 known landmarks the spline goes through all that are near a gap, and through
/// ever fewer of those farther away, whose pull is slight.
Points estimate_missing(const Points& shape, const Points& mean, const Execution& execution = {});

}  // namespace shapemetric
