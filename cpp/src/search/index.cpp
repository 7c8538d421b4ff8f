#include "shapemetric/search/index.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "search/entries.hpp"
#include "search/query.hpp"
#include "shapemetric/core/checks.hpp"

namespace shapemetric {
namespace {

void check_one_each(const std::vector<std::string>& texts, Index shapes, const char* what) {
  if (texts.empty() || std::ssize(texts) == shapes) return;
  throw std::invalid_argument("there are " + std::to_string(texts.size()) + " " + what + " for " +
                              std::to_string(shapes) + " shapes");
}

// All of a chunk but its coordinates.
IndexChunk start_chunk(const Shapes& shapes, PreparedShapes prepared, const Labels& labels) {
  check_one_each(labels.texts, std::ssize(shapes), "labels");
  IndexChunk chunk{std::move(prepared), {}, {}, labels};
  chunk.names.reserve(shapes.size());
  for (const Shape& shape : shapes) chunk.names.push_back(shape.name);
  return chunk;
}

NystromEmbedding::Receiver into(IndexChunk& chunk, Index components) {
  check_memory(4.0 * static_cast<double>(chunk.shapes.size()) * static_cast<double>(components),
               "embedding " + std::to_string(chunk.shapes.size()) + " shapes");
  chunk.coordinates.resize(chunk.shapes.size() * components);
  return [&chunk, components](Index i, const Vector& row) {
    Eigen::VectorXf::Map(chunk.coordinates.data() + i * components, components) = row.cast<float>();
  };
}

Labels::Type common_type(Labels::Type a, Labels::Type b) {
  using Type = Labels::Type;
  const auto is_number = [](Type type) { return type == Type::integer || type == Type::real; };
  return a == b ? a : is_number(a) && is_number(b) ? Type::real : Type::text;
}

}  // namespace

ShapeIndex::ShapeIndex(const Metric& metric, const Shapes& shapes, const Labels& labels,
                       const EmbeddingOptions& options, const Execution& execution) {
  IndexChunk chunk = start_chunk(shapes, metric.prepare(shapes, execution), labels);
  embedding_ =
      std::make_shared<NystromEmbedding>(metric, chunk.shapes, options, execution,
                                         [&](Index components) { return into(chunk, components); });
  entries_ = std::make_shared<search::Entries>(embedding_->components());
  append(std::move(chunk));
}

ShapeIndex::ShapeIndex(NystromEmbedding embedding)
    : embedding_(std::make_shared<NystromEmbedding>(std::move(embedding))),
      entries_(std::make_shared<search::Entries>(embedding_->components())) {}

ShapeIndex::ShapeIndex(const ShapeIndex& other)
    : embedding_(other.embedding_), entries_(other.entries()) {}

void ShapeIndex::add(const Shapes& shapes, const Labels& labels, const Execution& execution) {
  IndexChunk chunk = start_chunk(shapes, embedding_->prepare(shapes, execution), labels);
  embedding_->transform(chunk.shapes, into(chunk, embedding_->components()), execution);
  append(std::move(chunk));
}

void ShapeIndex::append(IndexChunk chunk) {
  if (chunk.shapes.values.empty()) return;
  const PreparedShapes& references = embedding_->references();
  if (chunk.shapes.rows != references.rows || chunk.shapes.dim != references.dim ||
      std::ssize(chunk.shapes.values) % (std::max<Index>(references.rows, 1) * references.dim) !=
          0 ||
      std::ssize(chunk.coordinates) != chunk.shapes.size() * embedding_->components()) {
    throw std::invalid_argument("the chunk's shapes or coordinates do not fit the embedding");
  }
  check_one_each(chunk.names, chunk.shapes.size(), "names");
  check_one_each(chunk.labels.texts, chunk.shapes.size(), "labels");
  chunk.names.resize(chunk.shapes.size());
  chunk.labels.texts.resize(chunk.shapes.size());

  auto block = std::make_shared<search::Block>(std::move(chunk), embedding_->components());
  const std::lock_guard lock(mutex_);
  entries_ = std::make_shared<search::Entries>(entries_->with(std::move(block)));
}

Neighbors ShapeIndex::search(const Shapes& queries, Index k, const SearchOptions& options,
                             const Execution& execution) const {
  return search::answer(*embedding_, *entries(), embedding_->prepare(queries, execution), k,
                        options, execution);
}

Index ShapeIndex::size() const {
  return entries()->size();
}

Shape ShapeIndex::shape(Index i) const {
  Shape restored = metric().restore(entries()->shape(i));
  restored.name = name(i);
  return restored;
}

std::string ShapeIndex::name(Index i) const {
  const auto held = entries();
  const auto [chunk, row] = held->locate(i);
  return chunk->names[row];
}

std::string ShapeIndex::label(Index i) const {
  const auto held = entries();
  const auto [chunk, row] = held->locate(i);
  return chunk->labels.texts[row];
}

std::vector<std::shared_ptr<const IndexChunk>> ShapeIndex::chunks() const {
  const auto held = entries();
  std::vector<std::shared_ptr<const IndexChunk>> all;
  for (const auto& block : held->blocks()) all.emplace_back(block, &block->chunk);
  return all;
}

Labels ShapeIndex::labels() const {
  std::vector<std::string> texts;
  std::optional<Labels::Type> type;
  for (const auto& chunk : chunks()) {
    const Labels& part = chunk->labels;
    texts.insert(texts.end(), part.texts.begin(), part.texts.end());
    const auto is_missing = [](const std::string& text) { return text.empty(); };
    if (std::all_of(part.texts.begin(), part.texts.end(), is_missing)) continue;
    type = common_type(type.value_or(part.type), part.type);
  }
  return {std::move(texts), type.value_or(Labels::Type::text)};
}

std::shared_ptr<const search::Entries> ShapeIndex::entries() const {
  const std::lock_guard lock(mutex_);
  return entries_;
}

}  // namespace shapemetric
