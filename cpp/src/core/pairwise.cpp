// Distance matrices under any metric, computed tile by tile.
#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "shapemetric/core/checks.hpp"
#include "shapemetric/core/metric.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace shapemetric {
namespace {

void check_distance_matrix(Index rows, Index columns) {
  check_memory(8.0 * static_cast<double>(rows) * static_cast<double>(columns),
               "a " + std::to_string(rows) + " x " + std::to_string(columns) + " distance matrix");
}

Matrix allocate_distances(Index rows, Index columns) {
  check_distance_matrix(rows, columns);
  Matrix out(rows, columns);
#ifdef MADV_HUGEPAGE
  // Faulting in small pages takes longer than a Procrustes distance does.
  constexpr std::size_t kHugePage = 2 << 20;
  void* begin = out.data();
  std::size_t bytes = sizeof(double) * out.size();
  if (std::align(kHugePage, kHugePage, begin, bytes) != nullptr)
    madvise(begin, bytes, MADV_HUGEPAGE);
#endif
  return out;
}

// Copies a tile on or below the diagonal across it, a cache line's width at a time.
void mirror(Matrix& out, Range rows, Range columns) {
  for (Index first = rows.begin; first < rows.end; first += 8) {
    const Index last = std::min(first + 8, rows.end);
    for (Index j = columns.begin; j < std::min(columns.end, last); ++j) {
      for (Index i = std::max(first, j + 1); i < last; ++i) out(j, i) = out(i, j);
      if (j >= first) out(j, j) = 0;
    }
  }
}

// Cuts a matrix into square tiles of about a millisecond's work.
struct Tiling {
  static constexpr Index kLargest = 128;
  Index side;
  double seconds;

  explicit Tiling(double seconds_per_distance)
      : side(std::clamp<Index>(static_cast<Index>(std::sqrt(1e-3 / seconds_per_distance)), 1,
                               kLargest)),
        seconds(seconds_per_distance * static_cast<double>(side * side)) {}

  [[nodiscard]] Index count(Index size) const { return (size + side - 1) / side; }
  [[nodiscard]] Range range(Index tile, Index size) const {
    return {tile * side, std::min(size, (tile + 1) * side)};
  }
};

auto block(Matrix& matrix, Range rows, Range columns) {
  return matrix.block(rows.begin, columns.begin, rows.size(), columns.size());
}

void fill_tile(const Metric& metric, const PreparedShapes& x, Range rows, const PreparedShapes& y,
               Range columns, IfIncomparable incomparable, Matrix& out) {
  const auto fill =
      incomparable == IfIncomparable::fail ? &Metric::distance_tile : &Metric::tile_or_infinity;
  (metric.*fill)(x, rows, y, columns, block(out, rows, columns));
}

// The row of entry `index` when a lower triangle, diagonal included, is read row by row.
Index triangle_row(Index index) {
  auto row = static_cast<Index>((std::sqrt(8.0 * static_cast<double>(index) + 1) - 1) / 2);
  while (row * (row + 1) / 2 > index) --row;
  return row;
}

}  // namespace

Matrix Metric::pairwise(const Shapes& x, const Execution& execution,
                        IfIncomparable incomparable) const {
  check_distance_matrix(std::ssize(x), std::ssize(x));
  try {
    return pairwise(prepare(x, execution), execution, incomparable);
  } catch (const Incomparable& error) {
    if (error.row < 0) throw;
    const auto [i, j] = std::minmax(error.row, error.column);
    throw std::invalid_argument(describe(x[i], i) + " and " + describe(x[j], j) + " " +
                                error.reason);
  }
}

Matrix Metric::pairwise(const Shapes& x, const Shapes& y, const Execution& execution,
                        IfIncomparable incomparable) const {
  check_distance_matrix(std::ssize(x), std::ssize(y));
  const PreparedShapes rows = prepare(x, execution);
  PreparedShapes columns;
  try {
    columns = prepare(y, execution, &rows);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(std::string("in the second collection, ") + error.what());
  }
  try {
    return pairwise(rows, columns, execution, incomparable);
  } catch (const Incomparable& error) {
    if (error.row < 0) throw;
    throw std::invalid_argument(describe(x[error.row], error.row) + " and " +
                                describe(y[error.column], error.column) +
                                " of the second collection " + error.reason);
  }
}

Matrix Metric::pairwise(const PreparedShapes& x, const Execution& execution,
                        IfIncomparable incomparable) const {
  const Index n = x.size();
  Matrix out = allocate_distances(n, n);
  if (n == 0) return out;
  const Tiling tiling(seconds_per_distance(x.rows, x.dim));
  const Index tiles = tiling.count(n);
  parallel_for(tiles * (tiles + 1) / 2, tiling.seconds, execution, [&](Index tile) {
    const Index row = triangle_row(tile), column = tile - row * (row + 1) / 2;
    const Range rows = tiling.range(row, n), columns = tiling.range(column, n);
    if (row != column || tiling.side == Tiling::kLargest) {
      // Cheap distances are faster by the whole tile than by the half.
      fill_tile(*this, x, rows, x, columns, incomparable, out);
    } else {
      for (Index i = rows.begin + 1; i < rows.end; ++i) {
        const Range one{i, i + 1}, before{rows.begin, i};
        fill_tile(*this, x, one, x, before, incomparable, out);
      }
    }
    mirror(out, rows, columns);
  });
  return out;
}

Matrix Metric::pairwise(const PreparedShapes& x, const PreparedShapes& y,
                        const Execution& execution, IfIncomparable incomparable) const {
  Matrix out = allocate_distances(x.size(), y.size());
  if (out.size() == 0) return out;
  if (x.rows != y.rows || x.dim != y.dim) {
    throw std::invalid_argument("shapes with " + describe_prepared(x.rows, x.dim) +
                                " cannot be compared with shapes with " +
                                describe_prepared(y.rows, y.dim));
  }
  const Tiling tiling(seconds_per_distance(x.rows, x.dim));
  const Index across = tiling.count(y.size());
  parallel_for(tiling.count(x.size()) * across, tiling.seconds, execution, [&](Index tile) {
    const Range rows = tiling.range(tile / across, x.size());
    const Range columns = tiling.range(tile % across, y.size());
    fill_tile(*this, x, rows, y, columns, incomparable, out);
  });
  return out;
}

void Metric::distance_tile(const PreparedShapes& x, Range rows, const PreparedShapes& y,
                           Range columns, Eigen::Ref<Matrix> out) const {
  for (Index i = 0; i < rows.size(); ++i) {
    for (Index j = 0; j < columns.size(); ++j) {
      try {
        out(i, j) = prepared_distance(x[rows.begin + i], y[columns.begin + j]);
      } catch (Incomparable& error) {
        error.row = rows.begin + i;
        error.column = columns.begin + j;
        throw;
      }
    }
  }
}

void Metric::tile_or_infinity(const PreparedShapes& x, Range rows, const PreparedShapes& y,
                              Range columns, Eigen::Ref<Matrix> out) const {
  try {
    distance_tile(x, rows, y, columns, out);
  } catch (const Incomparable&) {
    for (Index i = 0; i < rows.size(); ++i) {
      for (Index j = 0; j < columns.size(); ++j) {
        out(i, j) = distance_or_infinity(x[rows.begin + i], y[columns.begin + j]);
      }
    }
  }
}

}  // namespace shapemetric
