#include "shapemetric/search/neighbors.hpp"

#include <mutex>
#include <stdexcept>

#include "search/shortlist.hpp"

namespace shapemetric {

Neighbors nearest_neighbors(const Metric& metric, const Shapes& collection, const Shapes& queries,
                            Index k, const Execution& execution) {
  const PreparedShapes prepared = metric.prepare(collection, execution);
  return nearest_neighbors(metric, prepared, metric.prepare(queries, execution, &prepared), k,
                           execution);
}

Neighbors nearest_neighbors(const Metric& metric, const PreparedShapes& collection,
                            const PreparedShapes& queries, Index k, const Execution& execution) {
  Neighbors neighbors = search::no_neighbors(queries.size(), k);
  if (queries.size() == 0 || collection.size() == 0) return neighbors;
  if (queries.rows != collection.rows || queries.dim != collection.dim) {
    throw std::invalid_argument(
        "the queries have " + metric.describe_prepared(queries.rows, queries.dim) +
        ", but the collection has " + metric.describe_prepared(collection.rows, collection.dim));
  }

  // Tiles of about a millisecond: a band of queries against a stretch of the collection.
  const double seconds = metric.seconds_per_distance(queries.rows, queries.dim);
  const auto side = static_cast<Index>(std::clamp(std::sqrt(1e-3 / seconds), 1.0, 128.0));
  const Index height = std::min(side, queries.size()), width = side * side / height;
  const Index bands = (queries.size() + height - 1) / height;
  const Index tiles = bands * ((collection.size() + width - 1) / width);

  std::vector<search::Shortlist> nearest(queries.size(), search::Shortlist(k));
  std::vector<std::mutex> band_mutexes(bands);
  parallel_for(tiles, seconds * static_cast<double>(height * width), execution, [&](Index tile) {
    const Index band = tile % bands, stretch = tile / bands;
    const Range rows{band * height, std::min(queries.size(), (band + 1) * height)};
    const Range columns{stretch * width, std::min(collection.size(), (stretch + 1) * width)};
    Matrix distances(rows.size(), columns.size());
    metric.tile_or_infinity(queries, rows, collection, columns, distances);

    const std::lock_guard lock(band_mutexes[band]);
    for (Index i = 0; i < rows.size(); ++i) {
      for (Index j = 0; j < columns.size(); ++j) {
        nearest[rows.begin + i].offer({distances(i, j), columns.begin + j});
      }
    }
  });
  parallel_for(queries.size(), 5e-8 * static_cast<double>(k), execution.quiet(),
               [&](Index query) { search::set_row(neighbors, query, nearest[query].sorted()); });
  return neighbors;
}

}  // namespace shapemetric
