#include "shapemetric/storage/saving.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

namespace shapemetric {
namespace storage {
namespace {

constexpr Index kMost = std::numeric_limits<Index>::max();

template <class T>
std::vector<T> take_numbers(Record& record, const std::string& name, Sizes& sizes,
                            const Execution& execution) {
  constexpr std::size_t kPiece = std::size_t{1} << 20;
  std::vector<T> values = record.take<T>(name, sizes);
  for (std::size_t begin = 0; begin < values.size(); begin += kPiece) {
    const auto piece = std::span(values).subspan(begin, std::min(kPiece, values.size() - begin));
    if (!std::all_of(piece.begin(), piece.end(), [](T value) { return std::isfinite(value); })) {
      damaged("'" + name + "' holds a number that is not finite");
    }
    execution.poll();
  }
  return values;
}

// Shapes of unequal rows go end to end, as (rows, dim), with their `ends` beside them.
void put_shapes(Writer& writer, const std::string& name,
                const std::vector<const PreparedShapes*>& parts, const PreparedShapes& like) {
  std::vector<std::span<const double>> values;
  std::vector<std::int64_t> ends;
  Index count = 0, rows = 0;
  for (const PreparedShapes* part : parts) {
    values.emplace_back(part->values);
    for (const Index end : part->ends) ends.push_back(rows + end);
    count += part->size();
    rows += std::ssize(part->values) / like.dim;
  }
  if (like.rows > 0) return writer.put(name, {count, like.rows, like.dim}, values);
  writer.put(name, {rows, like.dim}, values);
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
  return trusted(std::move(shapes), metric, record.version, execution);
}

NystromProjection take_projection(Record& record, const Execution& execution) {
  Sizes single, length{-1}, sizes{-1, -1};
  const auto eigenvalues = take_numbers<double>(record, "eigenvalues", length, execution);
  const auto weights = take_numbers<double>(record, "projection", sizes, execution);
  if (weights.empty()) damaged("'projection' is empty");
  return {take_numbers<double>(record, "kernel_offset", single, execution)[0],
          Vector::Map(eigenvalues.data(), length[0]),
          Matrix::Map(weights.data(), sizes[0], sizes[1])};
}

void expect(const Record& record, bool is_wanted, const std::string& wanted) {
  if (!is_wanted)
    throw std::invalid_argument("the file holds a " + record.kind + ", not " + wanted);
}

}  // namespace

PreparedShapes trusted(PreparedShapes shapes, const Metric& metric, std::uint32_t version,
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
  parallel_for(shapes.size(), seconds, execution.quiet(), [&](Index i) {
    if (!metric.is_prepared(shapes[i])) damaged("a shape in it is not one that its metric makes");
  });
  if (version == 1) metric.upgrade_from_format_1(shapes, execution);
  return shapes;
}

void put(Writer& writer, const NystromEmbedding& embedding) {
  const EmbeddingOptions& options = embedding.options();
  const PreparedShapes& references = embedding.references();
  const NystromProjection& projection = embedding.projection();
  const Index m = references.size();
  if (!embedding.metric().class_name().empty()) put(writer, "metric", embedding.metric());
  writer.put_integer("options.references", options.references);
  writer.put_integer("options.components", options.components);
  writer.put_integer("options.seed", options.seed);
  writer.put_integer("options.rough", options.rough);
  writer.put_text("options.origin", options.origin);
  put_shapes(writer, "references", {&references}, references);
  writer.put("reference_indices", {m}, embedding.reference_indices().data(), m);
  writer.put("kernel_offset", {}, &projection.offset, 1);
  writer.put("eigenvalues", {m}, projection.eigenvalues.data(), m);
  writer.put("projection", {m, embedding.components()}, projection.weights.data(),
             projection.weights.size());
}

NystromEmbedding take_embedding(Record& record, const Execution& execution,
                                const Metric* own_metric) {
  expect(record, record.kind == "NystromEmbedding" || record.kind == "ShapeIndex", "an embedding");
  const bool given = own_metric != nullptr && !record.fields.contains("metric");
  const auto metric = given ? own_metric->clone() : take_metric(record, "metric");
  const EmbeddingOptions options{
      .references = record.take_integer("options.references", 1, kMost),
      .components = record.take_integer("options.components", 0, kMost),
      .seed = record.take_integer("options.seed", 0, kMost),
      .rough = record.take_flag("options.rough"),
      // Version 0.1 did not smooth masks, and queries must go on being read as the shapes were.
      .origin = record.version == 1 ? R"({"reading": {"smooth": 0}})"
                                    : record.take<std::string>("options.origin"),
  };
  NystromEmbedding embedding(
      *metric, options, take_shapes(record, "references", *metric, execution),
      record.take<std::int64_t>("reference_indices", {-1}), take_projection(record, execution));
  record.refuse_unknown(record.kind == "ShapeIndex" ? "options." : "");
  return embedding;
}

void put(Writer& writer, const ShapeIndex& index) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): another thread may be adding.
  const ShapeIndex moment = index;
  const auto chunks = moment.chunks();
  std::vector<const PreparedShapes*> shapes;
  std::vector<std::span<const float>> coordinates;
  std::vector<std::span<const std::string>> names;
  for (const auto& chunk : chunks) {
    shapes.push_back(&chunk->shapes);
    coordinates.emplace_back(chunk->coordinates);
    names.emplace_back(chunk->names);
  }
  const NystromEmbedding& embedding = moment.embedding();
  const Labels labels = moment.labels();
  const Index n = moment.size();
  put(writer, embedding);
  put_shapes(writer, "shapes", shapes, embedding.references());
  writer.put("coordinates", {n, embedding.components()}, coordinates);
  writer.put("names", {n}, names);
  writer.put("labels", {n}, labels.texts.data(), n);
  writer.put_integer("label_type", static_cast<int>(labels.type));
}

ShapeIndex take_index(Record& record, const Execution& execution, const Metric* own_metric) {
  expect(record, record.kind == "ShapeIndex", "an index");
  ShapeIndex index(take_embedding(record, execution, own_metric));
  IndexChunk chunk;
  chunk.shapes = take_shapes(record, "shapes", index.metric(), execution);
  const Index n = chunk.shapes.size();
  Sizes sizes{n, index.embedding().components()};
  chunk.coordinates = take_numbers<float>(record, "coordinates", sizes, execution);
  chunk.names = record.take<std::string>("names", {n});
  chunk.labels.texts = record.take<std::string>("labels", {n});
  chunk.labels.type = static_cast<Labels::Type>(
      record.take_integer("label_type", 0, static_cast<int>(Labels::Type::boolean)));
  record.refuse_unknown();
  index.append(std::move(chunk));
  return index;
}

}  // namespace storage

void save(const std::filesystem::path& path, const Metric& metric, const Execution& execution) {
  const auto contents = [&](storage::Writer& writer) { storage::put(writer, "metric", metric); };
  storage::write_file(path, "Metric", contents, execution);
}

void save(const std::filesystem::path& path, const NystromEmbedding& embedding,
          const Execution& execution) {
  storage::check_saveable(embedding.metric());
  const auto contents = [&](storage::Writer& writer) { storage::put(writer, embedding); };
  storage::write_file(path, "NystromEmbedding", contents, execution);
}

void save(const std::filesystem::path& path, const ShapeIndex& index, const Execution& execution) {
  storage::check_saveable(index.metric());
  const auto contents = [&](storage::Writer& writer) { storage::put(writer, index); };
  storage::write_file(path, "ShapeIndex", contents, execution);
}

std::shared_ptr<const Metric> load_metric(const std::filesystem::path& path,
                                          const Execution& execution) {
  storage::Record record = storage::read_file(path, execution);
  return storage::take_metric(record, "metric");
}

NystromEmbedding load_embedding(const std::filesystem::path& path, const Execution& execution) {
  storage::Record record = storage::read_file(path, execution);
  return storage::take_embedding(record, execution);
}

ShapeIndex load_index(const std::filesystem::path& path, const Execution& execution) {
  storage::Record record = storage::read_file(path, execution);
  return storage::take_index(record, execution);
}

}  // namespace shapemetric
