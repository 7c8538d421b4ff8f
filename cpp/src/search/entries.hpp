// What an index holds at one moment.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "search/scan.hpp"
#include "shapemetric/search/index.hpp"

namespace shapemetric::search {

/// A chunk with its scanner.
struct Block {
  IndexChunk chunk;
  Scanner scanner;

  Block(IndexChunk entries, Index components)
      : chunk(std::move(entries)), scanner(chunk.coordinates, components) {}
  Block(const Block&) = delete;
};

/// An immutable list of blocks. Growing it shares them, so an add() neither copies a large index
/// nor disturbs a search.
class Entries {
 public:
  explicit Entries(Index components) : components_(components) {}

  [[nodiscard]] Entries with(std::shared_ptr<const Block> block) const;

  [[nodiscard]] Index size() const { return starts_.back(); }
  [[nodiscard]] Index components() const { return components_; }
  [[nodiscard]] const std::vector<std::shared_ptr<const Block>>& blocks() const { return blocks_; }

  /// The chunk that holds entry i, and its row there.
  [[nodiscard]] std::pair<const IndexChunk*, Index> locate(Index i) const;
  [[nodiscard]] PreparedView shape(Index i) const;
  [[nodiscard]] const float* coordinates(Index i) const;

  /// The `count` entries nearest to `query` in the embedding, nearest first.
  [[nodiscard]] Hits nearest(const float* query, Index count) const;

 private:
  Index components_;
  std::vector<std::shared_ptr<const Block>> blocks_;
  std::vector<Index> starts_{0};
};

}  // namespace shapemetric::search
