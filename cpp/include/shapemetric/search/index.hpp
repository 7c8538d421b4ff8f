// Fast search for the nearest shapes of a large collection.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "shapemetric/search/embedding.hpp"
#include "shapemetric/search/neighbors.hpp"

namespace shapemetric {

namespace search {
class Entries;
}

/// One label a shape, or none at all. A shape without a label has the empty text.
struct Labels {
  /// What the texts spell, so that Python gets back the values that it gave.
  enum class Type { text, integer, real, boolean };

  std::vector<std::string> texts;
  Type type = Type::text;

  Labels() = default;
  Labels(std::vector<std::string> label_texts, Type label_type = Type::text)
      : texts(std::move(label_texts)), type(label_type) {}
};

/// Shapes that are ready to join an index, wherever they were prepared and embedded.
struct IndexChunk {
  PreparedShapes shapes;
  /// (shapes.size(), components), row-major.
  std::vector<float> coordinates;
  /// One a shape, or none at all.
  std::vector<std::string> names;
  Labels labels;
};

struct SearchOptions {
  static constexpr Index kAuto = -1;

  /// How many of the embedding's nearest are compared under the exact metric; never fewer than k.
  /// With 0 none is, and the distances returned are the embedding's estimates. kAuto takes at least
  /// 50, more as k and the collection grow, and more where near shapes keep turning up late.
  Index rerank = kAuto;
  /// Ranks by diffusion from the query over the collection's neighbour graph. The distances
  /// returned are still the metric's, so they no longer ascend.
  bool diffusion = false;
};

/// Finds candidates in a NystromEmbedding and re-ranks them under the exact metric.
///
/// Every method is safe from many threads, add() included: a search sees all of an add() or none of
/// it, and neither waits for the other. Copies share their storage, and then grow apart.
/// Bad input throws std::invalid_argument and leaves the index as it was.
class ShapeIndex {
 public:
  /// Fits the embedding on `shapes` and adds them. Shape::name is kept.
  ShapeIndex(const Metric& metric, const Shapes& shapes, const Labels& labels = {},
             const EmbeddingOptions& options = {}, const Execution& execution = {});
  /// An index of no shapes yet.
  explicit ShapeIndex(NystromEmbedding embedding);
  ShapeIndex(const ShapeIndex& other);
  ShapeIndex& operator=(const ShapeIndex&) = delete;

  /// The shapes take the next indices. The references stay as they are.
  void add(const Shapes& shapes, const Labels& labels = {}, const Execution& execution = {});
  void append(IndexChunk chunk);

  [[nodiscard]] Neighbors search(const Shapes& queries, Index k = 10,
                                 const SearchOptions& options = {},
                                 const Execution& execution = {}) const;

  [[nodiscard]] Index size() const;
  [[nodiscard]] const NystromEmbedding& embedding() const { return *embedding_; }
  [[nodiscard]] const Metric& metric() const { return embedding_->metric(); }

  // These throw std::out_of_range unless 0 <= i < size().

  /// The shape as the metric compares it: normalised, in its original pose, with its name.
  [[nodiscard]] Shape shape(Index i) const;
  [[nodiscard]] std::string name(Index i) const;
  [[nodiscard]] std::string label(Index i) const;

  /// All that the index holds at this moment, in order. Every chunk has its names and labels.
  [[nodiscard]] std::vector<std::shared_ptr<const IndexChunk>> chunks() const;
  /// The labels of all the shapes. Types that differ become text, or real if all are numbers.
  [[nodiscard]] Labels labels() const;

 private:
  [[nodiscard]] std::shared_ptr<const search::Entries> entries() const;

  std::shared_ptr<const NystromEmbedding> embedding_;
  /// Never changed, only replaced; the mutex guards the pointer.
  std::shared_ptr<const search::Entries> entries_;
  mutable std::mutex mutex_;
};

}  // namespace shapemetric
