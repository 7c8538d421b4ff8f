// The interface that embedding, search, classification and statistics are written against.
#pragma once

#include <memory>
#include <string>

#include "shapemetric/core/parallel.hpp"
#include "shapemetric/core/prepared.hpp"
#include "shapemetric/core/types.hpp"

namespace shapemetric {

/// A distance between shapes. Metrics are immutable, and every method is safe from many threads.
/// Bad input throws std::invalid_argument, which names the shape.
class Metric {
 public:
  virtual ~Metric() = default;

  [[nodiscard]] double distance(const Shape& a, const Shape& b) const;

  /// (n, n), symmetric, with a zero diagonal.
  [[nodiscard]] Matrix pairwise(const Shapes& x, const Execution& execution = {}) const;
  /// (x.size(), y.size()).
  [[nodiscard]] Matrix pairwise(const Shapes& x, const Shapes& y,
                                const Execution& execution = {}) const;

  /// `steps` (2 to 10,000) evenly spaced shapes along the shortest path, both ends included.
  [[nodiscard]] virtual Shapes geodesic(const Shape& a, const Shape& b, int steps = 7) const = 0;

  /// The shape that minimises sum_i d(mean, shape_i)^2.
  [[nodiscard]] virtual MeanShape mean(const Shapes& shapes,
                                       const Execution& execution = {}) const = 0;

  /// (shapes.size(), coordinates): each shape as a vector in the tangent space at `base`.
  /// Euclidean distances between the rows approximate the metric near `base`.
  [[nodiscard]] Matrix to_tangent(const Shape& base, const Shapes& shapes,
                                  const Execution& execution = {}) const;
  /// The shapes that the rows of `vectors` lead to from `base`: the inverse of to_tangent.
  [[nodiscard]] Shapes from_tangent(const Shape& base, const Matrix& vectors,
                                    const Execution& execution = {}) const;

  // Work on prepared shapes, for callers that compare a shape many times.

  /// Checks and prepares every shape, and checks that they can be compared with each other and
  /// with `like`, where that is given and not empty.
  [[nodiscard]] PreparedShapes prepare(const Shapes& shapes, const Execution& execution = {},
                                       const PreparedShapes* like = nullptr) const;
  [[nodiscard]] Matrix pairwise(const PreparedShapes& x, const Execution& execution = {}) const;
  [[nodiscard]] Matrix pairwise(const PreparedShapes& x, const PreparedShapes& y,
                                const Execution& execution = {}) const;

  // What a metric implements. Two prepared shapes passed together have the same size.

  [[nodiscard]] virtual std::shared_ptr<const Metric> clone() const = 0;

  /// Checks and normalises one shape. Its errors do not name the shape: prepare() adds that.
  [[nodiscard]] virtual Points prepare_one(const Shape& shape) const = 0;
  /// Whether prepare_one can return this size. Loaders ask before they trust a file.
  [[nodiscard]] virtual bool accepts_prepared(Index rows, Index dim) const = 0;
  /// A prepared size in a user's words, such as "12 landmarks in 2 dimensions".
  [[nodiscard]] virtual std::string describe_prepared(Index rows, Index dim) const = 0;
  /// A prepared shape as points that can be drawn: normalised, in its original pose.
  [[nodiscard]] virtual Shape restore(PreparedView shape) const = 0;

  /// Symmetric in a and b, to the last bit.
  [[nodiscard]] virtual double prepared_distance(PreparedView a, PreparedView b) const = 0;
  /// A cheaper distance that ranks shapes much as the exact one does. By default, the exact one.
  [[nodiscard]] virtual double rough_distance(PreparedView a, PreparedView b) const {
    return prepared_distance(a, b);
  }
  /// out(i, j) = prepared_distance(x[rows.begin + i], y[columns.begin + j]), on one thread.
  virtual void distance_tile(const PreparedShapes& x, Range rows, const PreparedShapes& y,
                             Range columns, Eigen::Ref<Matrix> out) const;
  /// The order of magnitude of one distance's time, which sizes the pieces of parallel work.
  [[nodiscard]] virtual double seconds_per_distance(Index rows, Index dim) const = 0;

  /// The Riemannian logarithm and exponential behind to_tangent and from_tangent.
  [[nodiscard]] virtual Vector log_map(PreparedView base, PreparedView shape) const = 0;
  [[nodiscard]] virtual Shape exp_map(PreparedView base, const Vector& tangent) const = 0;

 protected:
  /// Refuses a count of geodesic steps outside the limits.
  static void check_steps(int steps);
};

}  // namespace shapemetric
