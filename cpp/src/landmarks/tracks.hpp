// Where a specimen's semilandmarks may go.
#pragma once

#include <array>
#include <vector>

#include "shapemetric/landmarks/sliding.hpp"

namespace shapemetric {

/// (points, 3). Shapes in the plane have zeros for their third coordinate.
using Cloud = Eigen::Matrix<double, Eigen::Dynamic, 3>;

/// Checked sliders. Each way in which a point can move is a freedom: first one for each slider on a
/// curve, and then two for each slider on a surface.
struct Freedoms {
  Freedoms(const Sliders& sliders, Index landmarks, Index dim);

  /// The landmark that each freedom moves.
  std::vector<Index> points;
  Index on_curves = 0;
  /// For each landmark, its two neighbours if it slides on a curve, and else -1.
  std::vector<std::array<Index, 2>> neighbours;

  [[nodiscard]] Index size() const { return std::ssize(points); }
};

/// One specimen, with its sliders somewhere on its original curves and surfaces.
class Tracks {
 public:
  /// `freedoms` must outlive this.
  Tracks(const Cloud& original, const Freedoms& freedoms);

  [[nodiscard]] const Cloud& original() const { return original_; }
  [[nodiscard]] const Cloud& points() const { return points_; }
  /// (freedoms, 3): the unit tangents where the sliders are. They turn smoothly along a curve.
  [[nodiscard]] const Cloud& directions() const { return directions_; }
  /// Whether a freedom has reached the end of its curve on the side of this sign.
  [[nodiscard]] bool blocked(Index freedom, double sign) const { return ends_(freedom) * sign > 0; }

  /// Moves each freedom on by its step, as far as its curve allows. Returns the moves.
  Vector advance(const Vector& steps);

 private:
  [[nodiscard]] Eigen::RowVector3d chord(Index from, Index to) const;
  void place_on_curve(Index freedom);

  const Freedoms* freedoms_;
  Cloud original_, points_, directions_;
  /// For each landmark, whether its curve turns sharply there.
  std::vector<bool> corners_;
  /// How far each freedom has gone, and -1 or 1 for those that have reached an end.
  Vector offsets_, ends_;
};

}  // namespace shapemetric
