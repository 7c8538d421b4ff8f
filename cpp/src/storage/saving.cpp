#include "shapemetric/storage/saving.hpp"

#include <limits>
#include <utility>

#include "storage/arrays.hpp"
#include "storage/migrations.hpp"

namespace shapemetric {
namespace storage {
namespace {

constexpr Index kMost = std::numeric_limits<Index>::max();

NystromProjection take_projection(Record& record, const Execution& execution) {
  Sizes single, length{-1}, sizes{-1, -1};
  const auto eigenvalues = take_numbers<double>(record, "eigenvalues", length, execution);
  const auto weights = take_numbers<double>(record, "projection", sizes, execution);
  if (weights.empty()) damaged("'projection' is empty");
  return {take_numbers<double>(record, "kernel_offset", single, execution)[0],
          Vector::Map(eigenvalues.data(), length[0]),
          Matrix::Map(weights.data(), sizes[0], sizes[1])};
}

Comparison take_comparison(Record& record, const EmbeddingOptions& options, const Metric& metric,
                           const PreparedShapes& references) {
  constexpr auto kLast = static_cast<Index>(Comparison::fine_estimate);
  if (record.fields.contains("comparison")) {
    return static_cast<Comparison>(record.take_integer("comparison", 0, kLast));
  }
  return derive_comparison(options, metric, references);
}

}  // namespace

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
  writer.put_integer("options.for_search", options.for_search);
  writer.put_integer("comparison", static_cast<Index>(embedding.comparison()));
  put_shapes(writer, "references", m, references, [&](const auto& emit) {
    for (Index r = 0; r < m; ++r) emit(references[r]);
  });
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
      .origin = record.take<std::string>("options.origin"),
      .for_search = record.take_flag("options.for_search"),
  };
  PreparedShapes references = take_shapes(record, "references", *metric, execution);
  const Comparison comparison = take_comparison(record, options, *metric, references);
  NystromEmbedding embedding(*metric, options, std::move(references),
                             record.take<std::int64_t>("reference_indices", {-1}),
                             take_projection(record, execution), comparison);
  record.refuse_unknown(record.kind == "ShapeIndex" ? "options." : "");
  return embedding;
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

std::shared_ptr<const Metric> load_metric(const std::filesystem::path& path,
                                          const Execution& execution) {
  storage::Record record = storage::read_file(path, execution);
  return storage::take_metric(record, "metric");
}

NystromEmbedding load_embedding(const std::filesystem::path& path, const Execution& execution) {
  storage::Record record = storage::read_file(path, execution);
  return storage::take_embedding(record, execution);
}

}  // namespace shapemetric
