#include "shapemetric/core/metric.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "shapemetric/core/checks.hpp"

namespace shapemetric {

double Metric::distance(const Shape& a, const Shape& b) const {
  const PreparedShapes pair = prepare({a, b});
  return prepared_distance(pair[0], pair[1]);
}

double Metric::distance_or_infinity(PreparedView a, PreparedView b) const {
  try {
    return prepared_distance(a, b);
  } catch (const Incomparable&) {
    return std::numeric_limits<double>::infinity();
  }
}

PreparedShapes Metric::prepare(const Shapes& shapes, const Execution& execution,
                               const PreparedShapes* like) const {
  const auto prepare_named = [&](Index i) {
    try {
      return prepare_one(shapes[i]);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(describe(shapes[i], i) + ": " + error.what());
    }
  };
  if (shapes.empty()) return {};

  const bool given = like != nullptr && like->size() > 0;
  const Points first = prepare_named(0);
  const Index rows = is_ragged() ? 0 : first.rows();
  PreparedShapes all{given ? like->rows : rows, given ? like->dim : first.cols(), {}};
  const auto prepare_alike = [&](Index i) {
    Points one = i == 0 ? first : prepare_named(i);
    if ((all.rows == 0 || one.rows() == all.rows) && one.cols() == all.dim) return one;
    throw std::invalid_argument(
        describe(shapes[i], i) + " has " + describe_prepared(one.rows(), one.cols()) + ", but " +
        (given ? "the shapes it is compared with have " : describe(shapes[0], 0) + " has ") +
        describe_prepared(all.rows, all.dim));
  };

  const Index count = std::ssize(shapes), stride = all.rows * all.dim;
  if (all.rows == 0) {
    for (Index i = 0; i < count; ++i) {
      all.push_back(view(prepare_alike(i)));
      execution.poll();
    }
    return all;
  }
  check_memory(8.0 * static_cast<double>(count) * static_cast<double>(stride),
               "preparing " + std::to_string(count) + " shapes");
  all.values.resize(count * stride);
  const double seconds = 2e-8 * static_cast<double>(stride + shapes[0].points.size());
  parallel_for(count, seconds, execution.quiet(), [&](Index i) {
    std::copy_n(prepare_alike(i).data(), stride, all.values.data() + i * stride);
  });
  return all;
}

Vector Metric::sizes(const Shapes& shapes, const Execution& execution) const {
  Vector all(std::ssize(shapes));
  if (shapes.empty()) return all;
  const double seconds = 3e-9 * static_cast<double>(shapes[0].points.size() + 10);
  parallel_for(all.size(), seconds, execution.quiet(), [&](Index i) { all[i] = size(shapes[i]); });
  return all;
}

Matrix Metric::to_tangent(const Shape& base, const Shapes& shapes,
                          const Execution& execution) const {
  const PreparedShapes origin = prepare({base});
  const PreparedShapes all = prepare(shapes, execution, &origin);
  const Index coordinates = log_map(origin[0], origin[0]).size();
  check_memory(8.0 * static_cast<double>(all.size() * coordinates), "the tangent vectors");
  Matrix vectors(all.size(), coordinates);
  parallel_for(all.size(), 1e-6 + seconds_per_distance(origin.rows, origin.dim), execution,
               [&](Index i) { vectors.row(i) = log_map(origin[0], all[i]); });
  return vectors;
}

Shapes Metric::from_tangent(const Shape& base, const Matrix& vectors,
                            const Execution& execution) const {
  const PreparedShapes origin = prepare({base});
  const Index coordinates = log_map(origin[0], origin[0]).size();
  if (vectors.cols() != coordinates || !vectors.allFinite()) {
    throw std::invalid_argument("a tangent vector must be " + std::to_string(coordinates) +
                                " finite numbers");
  }
  Shapes shapes(vectors.rows());
  parallel_for(vectors.rows(), 1e-6 + seconds_per_distance(origin.rows, origin.dim), execution,
               [&](Index i) { shapes[i] = exp_map(origin[0], vectors.row(i)); });
  return shapes;
}

void Metric::check_steps(int steps) {
  if (steps < 2 || steps > 10'000) {
    throw std::invalid_argument("steps must be from 2 to 10000, not " + std::to_string(steps));
  }
}

}  // namespace shapemetric
