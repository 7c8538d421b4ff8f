#include "storage/arrays.hpp"

#include <stdexcept>
#include <utility>

#include "storage/migrations.hpp"

namespace shapemetric::storage {

void expect(const Record& record, bool is_wanted, const std::string& wanted) {
  if (is_wanted) return;
  throw std::invalid_argument("the file holds a " + record.kind + ", not " + wanted);
}

// Shapes of unequal rows go end to end, as (rows, dim), with their `ends` beside them.
void put_shapes(Writer& writer, const std::string& name, Index count, const PreparedShapes& like,
                const EachShape& each) {
  const auto values = [&](const auto& emit) {
    each([&](PreparedView shape) { emit({shape.data(), static_cast<std::size_t>(shape.size())}); });
  };
  if (like.rows > 0) return writer.put_pieces<double>(name, {count, like.rows, like.dim}, values);
  std::vector<std::int64_t> ends;
  Index rows = 0;
  each([&](PreparedView shape) { ends.push_back(rows += shape.rows()); });
  writer.put_pieces<double>(name, {rows, like.dim}, values);
  writer.put(name + ".ends", {count}, ends.data(), count);
}

PreparedShapes take_shapes(Record& record, const std::string& name, const Metric& metric,
                           const Execution& execution) {
  Sizes sizes(metric.is_ragged() ? 2 : 3, -1);
  auto values = record.take<double>(name, sizes);
  if (sizes[0] > 0 && values.empty()) damaged("'" + name + "' does not fit the metric");
  PreparedShapes shapes{metric.is_ragged() ? 0 : sizes[1], sizes.back(), std::move(values)};
  if (metric.is_ragged()) {
    const auto ends = record.take<std::int64_t>(name + ".ends", {-1});
    shapes.ends.assign(ends.begin(), ends.end());
  }
  return admit_shapes(std::move(shapes), metric, record.version, execution);
}

void check_prepared(PreparedView shape, const Metric& metric) {
  if (!metric.is_prepared(shape)) damaged("a shape in it is not one that its metric makes");
}

PreparedShapes admit_shapes(PreparedShapes shapes, const Metric& metric, std::uint32_t version,
                            const Execution& execution) {
  if (shapes.size() == 0) return shapes;
  const std::vector<Index>& ends = shapes.ends;
  const bool ends_fit =
      ends.empty() || (ends.front() >= 0 && std::ranges::is_sorted(ends) && shapes.dim > 0 &&
                       ends.back() == std::ssize(shapes.values) / shapes.dim);
  if (!ends_fit || !metric.accepts_prepared(shapes.rows, shapes.dim)) {
    damaged("its shapes do not fit the metric");
  }
  const double seconds = 1e-9 * static_cast<double>(shapes[0].size());
  parallel_for(shapes.size(), seconds, execution.quiet(),
               [&](Index i) { check_prepared(shapes[i], metric); });
  if (version == 1) upgrade_shapes(shapes, metric, execution);
  return shapes;
}

}  // namespace shapemetric::storage
