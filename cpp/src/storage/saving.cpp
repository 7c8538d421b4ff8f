#include "shapemetric/storage/saving.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

#include "storage/metrics.hpp"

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

PreparedShapes take_shapes(Record& record, const std::string& name, const Metric& metric,
                           const Execution& execution) {
  Sizes sizes{-1, -1, -1};
  auto values = record.take<double>(name, sizes);
  if (sizes[0] > 0 && (values.empty() || !metric.accepts_prepared(sizes[1], sizes[2]))) {
    damaged("'" + name + "' does not fit the metric");
  }
  PreparedShapes shapes{sizes[1], sizes[2], std::move(values)};
  check_prepared(metric, shapes, execution);
  return shapes;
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

void put(Writer& writer, const NystromEmbedding& embedding) {
  const EmbeddingOptions& options = embedding.options();
  const PreparedShapes& references = embedding.references();
  const NystromProjection& projection = embedding.projection();
  const Index m = references.size();
  put(writer, "metric", embedding.metric());
  writer.put_integer("options.references", options.references);
  writer.put_integer("options.components", options.components);
  writer.put_integer("options.seed", options.seed);
  writer.put_integer("options.rough", options.rough);
  writer.put("references", {m, references.rows, references.dim}, references.values.data(),
             std::ssize(references.values));
  writer.put("reference_indices", {m}, embedding.reference_indices().data(), m);
  writer.put("kernel_offset", {}, &projection.offset, 1);
  writer.put("eigenvalues", {m}, projection.eigenvalues.data(), m);
  writer.put("projection", {m, embedding.components()}, projection.weights.data(),
             projection.weights.size());
}

NystromEmbedding take_embedding(Record& record, const Execution& execution) {
  expect(record, record.kind == "NystromEmbedding" || record.kind == "ShapeIndex", "an embedding");
  const auto metric = take_metric(record, "metric");
  const EmbeddingOptions options{
      .references = record.take_integer("options.references", 1, kMost),
      .components = record.take_integer("options.components", 0, kMost),
      .seed = record.take_integer("options.seed", 0, kMost),
      .rough = record.take_flag("options.rough"),
  };
  return {*metric, options, take_shapes(record, "references", *metric, execution),
          record.take<std::int64_t>("reference_indices", {-1}), take_projection(record, execution)};
}

void put(Writer& writer, const ShapeIndex& index) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): another thread may be adding.
  const ShapeIndex moment = index;
  const auto chunks = moment.chunks();
  std::vector<std::span<const double>> shapes;
  std::vector<std::span<const float>> coordinates;
  std::vector<std::span<const std::string>> names;
  for (const auto& chunk : chunks) {
    shapes.emplace_back(chunk->shapes.values);
    coordinates.emplace_back(chunk->coordinates);
    names.emplace_back(chunk->names);
  }
  const NystromEmbedding& embedding = moment.embedding();
  const Labels labels = moment.labels();
  const Index n = moment.size();
  put(writer, embedding);
  writer.put("shapes", {n, embedding.references().rows, embedding.references().dim}, shapes);
  writer.put("coordinates", {n, embedding.components()}, coordinates);
  writer.put("names", {n}, names);
  writer.put("labels", {n}, labels.texts.data(), n);
  writer.put_integer("label_type", static_cast<int>(labels.type));
}

ShapeIndex take_index(Record& record, const Execution& execution) {
  expect(record, record.kind == "ShapeIndex", "an index");
  ShapeIndex index(take_embedding(record, execution));
  IndexChunk chunk;
  chunk.shapes = take_shapes(record, "shapes", index.metric(), execution);
  const Index n = chunk.shapes.size();
  Sizes sizes{n, index.embedding().components()};
  chunk.coordinates = take_numbers<float>(record, "coordinates", sizes, execution);
  chunk.names = record.take<std::string>("names", {n});
  chunk.labels.texts = record.take<std::string>("labels", {n});
  chunk.labels.type = static_cast<Labels::Type>(
      record.take_integer("label_type", 0, static_cast<int>(Labels::Type::boolean)));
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
  const auto contents = [&](storage::Writer& writer) { storage::put(writer, embedding); };
  storage::write_file(path, "NystromEmbedding", contents, execution);
}

void save(const std::filesystem::path& path, const ShapeIndex& index, const Execution& execution) {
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
