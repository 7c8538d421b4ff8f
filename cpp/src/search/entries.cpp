#include "search/entries.hpp"

#include <stdexcept>

namespace shapemetric::search {
namespace {

// Blocks are joined up to this many prepared values, so that single adds leave few blocks.
constexpr std::size_t kSmallBlock = std::size_t{1} << 16;

template <class T>
void extend(std::vector<T>& values, const std::vector<T>& more) {
  values.reserve(values.size() + more.size());
  values.insert(values.end(), more.begin(), more.end());
}

bool joinable(const IndexChunk& a, const IndexChunk& b) {
  return a.shapes.values.size() + b.shapes.values.size() <= kSmallBlock &&
         a.labels.type == b.labels.type;
}

IndexChunk joined(IndexChunk a, const IndexChunk& b) {
  a.shapes.append(b.shapes, {0, b.shapes.size()});
  extend(a.coordinates, b.coordinates);
  extend(a.names, b.names);
  extend(a.labels.texts, b.labels.texts);
  return a;
}

}  // namespace

Entries Entries::with(std::shared_ptr<const Block> block) const {
  Entries grown = *this;
  const Index end = size() + block->chunk.shapes.size();
  if (!blocks_.empty() && joinable(blocks_.back()->chunk, block->chunk)) {
    grown.blocks_.back() =
        std::make_shared<Block>(joined(blocks_.back()->chunk, block->chunk), components_);
    grown.starts_.back() = end;
  } else {
    grown.blocks_.push_back(std::move(block));
    grown.starts_.push_back(end);
  }
  return grown;
}

std::pair<const IndexChunk*, Index> Entries::locate(Index i) const {
  if (i < 0 || i >= size()) {
    throw std::out_of_range("an index of " + std::to_string(size()) + " shapes has no shape " +
                            std::to_string(i));
  }
  const Index block = std::upper_bound(starts_.begin(), starts_.end(), i) - starts_.begin() - 1;
  return {&blocks_[block]->chunk, i - starts_[block]};
}

PreparedView Entries::shape(Index i) const {
  const auto [chunk, row] = locate(i);
  return chunk->shapes[row];
}

const float* Entries::coordinates(Index i) const {
  const auto [chunk, row] = locate(i);
  return chunk->coordinates.data() + row * components_;
}

Hits Entries::nearest(const float* query, Index count) const {
  Shortlist shortlist(count);
  for (std::size_t b = 0; b < blocks_.size(); ++b) {
    blocks_[b]->scanner.scan(query, starts_[b], shortlist);
  }
  Hits hits = shortlist.sorted();
  for (Hit& hit : hits) hit.distance = std::sqrt(hit.distance);
  return hits;
}

}  // namespace shapemetric::search
