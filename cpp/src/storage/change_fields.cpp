#include "storage/change_fields.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "storage/arrays.hpp"

namespace shapemetric::storage {
namespace {

using search::Column;
using search::Entries;
using search::Segment;

// Only a metric with an estimator has them, and only from format 3 on.
constexpr const char* kSketches = "sketches";
// As a label type: no shape has a label.
constexpr Index kNoLabels = -1;
constexpr auto kLastType = static_cast<Index>(Labels::Type::boolean);

// Rows that are read from the file, and checked, each time that they are needed.
class FileSegment final : public Segment {
 public:
  FileSegment(Record& record, const NystromEmbedding& embedding, std::vector<Column> columns)
      : metric_(embedding.metric().clone()),
        shapes_(record.take_stored<double>(
            "shapes", {-1, embedding.references().rows, embedding.references().dim})),
        coordinates_(
            record.take_stored<float>("coordinates", {shapes_.sizes[0], embedding.components()})),
        columns_(std::move(columns)) {
    if (embedding.estimator() != nullptr && record.stored.contains(kSketches)) {
      const Index width = search::Sketches(*embedding.estimator(), 0).width;
      sketches_ = record.take_stored<std::int64_t>(kSketches, {shapes_.sizes[0], width});
    }
    std::vector<std::string> keys{search::kNames, search::kLabels};
    for (const Column& column : columns_) {
      if (column.key != search::kLabels) keys.push_back(column.key);
    }
    for (const std::string& key : keys) {
      texts_.emplace(key, record.take_stored<std::string>(key, {shapes_.sizes[0]}));
    }
  }

  [[nodiscard]] Index size() const override { return shapes_.sizes[0]; }

  [[nodiscard]] PreparedView shape(Index row, std::vector<double>& buffer) const override {
    const Index rows = shapes_.sizes[1], dim = shapes_.sizes[2];
    shapes_.read({row * rows * dim, (row + 1) * rows * dim}, buffer);
    const PreparedView shape(buffer.data(), rows, dim);
    check_prepared(shape, *metric_);
    return shape;
  }

  [[nodiscard]] const float* coordinates(Range rows, std::vector<float>& buffer) const override {
    const Index components = coordinates_.sizes[1];
    coordinates_.read({rows.begin * components, rows.end * components}, buffer);
    check_finite<float>(buffer, "coordinates");
    return buffer.data();
  }

  [[nodiscard]] search::Sketches sketches(const DistanceEstimator& estimator,
                                          Range rows) const override {
    if (!sketches_) return Segment::sketches(estimator, rows);
    search::Sketches stored(estimator, rows.size());
    sketches_->read({rows.begin * stored.width, rows.end * stored.width}, stored.words);
    return stored;
  }

  [[nodiscard]] std::vector<std::string> texts(const std::string& key, Range rows) const override {
    std::vector<std::string> values(rows.size());
    if (const auto found = texts_.find(key); found != texts_.end())
      found->second.read(rows, values);
    return values;
  }

  [[nodiscard]] std::vector<Column> columns() const override { return columns_; }

 private:
  std::shared_ptr<const Metric> metric_;
  StoredArray shapes_, coordinates_;
  std::optional<StoredArray> sketches_;
  std::vector<Column> columns_;
  std::map<std::string, StoredArray> texts_;
};

std::vector<Column> take_columns(Record& record) {
  std::vector<Column> columns;
  const Index label_type = record.take_integer("label_type", kNoLabels, kLastType);
  if (label_type != kNoLabels)
    columns.push_back({search::kLabels, static_cast<Labels::Type>(label_type)});
  const auto names = record.take<std::string>("column_names", {-1});
  const auto types = record.take<std::int64_t>("column_types", {std::ssize(names)});
  for (std::size_t c = 0; c < names.size(); ++c) {
    if (types[c] < 0 || types[c] > kLastType) damaged("'column_types' is out of range");
    columns.push_back(
        {std::string(search::kMetadata) + names[c], static_cast<Labels::Type>(types[c])});
  }
  return columns;
}

std::shared_ptr<const Segment> take_segment(Record& record, const NystromEmbedding& embedding,
                                            const Execution& execution) {
  const std::vector<Column> columns = take_columns(record);
  if (record.stored.contains("shapes"))
    return std::make_shared<FileSegment>(record, embedding, columns);
  IndexChunk chunk;
  chunk.shapes = take_shapes(record, "shapes", embedding.metric(), execution);
  if (chunk.shapes.rows != embedding.references().rows ||
      chunk.shapes.dim != embedding.references().dim) {
    damaged("its shapes do not fit its references");
  }
  const Index n = chunk.shapes.size();
  Sizes sizes{n, embedding.components()};
  chunk.coordinates = take_numbers<float>(record, "coordinates", sizes, execution);
  // With the shapes at hand, their sketches are soon made again.
  record.fields.erase(kSketches);
  chunk.names = record.take<std::string>(search::kNames, {n});
  chunk.labels.texts = record.take<std::string>(search::kLabels, {n});
  for (const auto& [key, type] : columns) {
    if (key == search::kLabels) {
      chunk.labels.type = type;
    } else {
      chunk.metadata.emplace_back(key.substr(search::kMetadata.size()),
                                  Labels(record.take<std::string>(key, {n}), type));
    }
  }
  return search::in_memory(std::move(chunk));
}

}  // namespace

void put_change(Writer& writer, const Entries& entries, const Numbering& before) {
  const PreparedShapes& like = entries.embedding().references();
  const Index from = before.next_number;
  Index count = 0;
  entries.for_each([&](const Segment&, Range rows, Index) { count += rows.size(); }, from);

  put_shapes(writer, "shapes", count, like, [&](const auto& emit) {
    std::vector<double> buffer;
    const auto each = [&](const Segment& segment, Range rows, Index) {
      for (Index row = rows.begin; row < rows.end; ++row) emit(segment.shape(row, buffer));
    };
    entries.for_each(each, from);
  });
  writer.put_pieces<float>("coordinates", {count, entries.components()}, [&](const auto& emit) {
    std::vector<float> buffer;
    const auto each = [&](const Segment& segment, Range rows, Index) {
      const auto size = static_cast<std::size_t>(rows.size() * entries.components());
      emit({segment.coordinates(rows, buffer), size});
    };
    entries.for_each(each, from);
  });
  if (const DistanceEstimator* estimator = entries.embedding().estimator()) {
    const Sizes sizes{count, search::Sketches(*estimator, 0).width};
    writer.put_pieces<std::int64_t>(kSketches, sizes, [&](const auto& emit) {
      const auto each = [&](const Segment& segment, Range rows, Index) {
        emit(segment.sketches(*estimator, rows).words);
      };
      entries.for_each(each, from);
    });
  }
  const auto put_texts = [&](const std::string& key) {
    writer.put_pieces<std::string>(key, {count}, [&](const auto& emit) {
      entries.for_each(
          [&](const Segment& segment, Range rows, Index) { emit(segment.texts(key, rows)); }, from);
    });
  };
  put_texts(search::kNames);
  put_texts(search::kLabels);

  Index label_type = kNoLabels;
  std::vector<std::string> names;
  std::vector<std::int64_t> types, removed;
  for (const auto& [key, type] : entries.columns(from)) {
    if (key == search::kLabels) {
      label_type = static_cast<Index>(type);
      continue;
    }
    put_texts(key);
    names.push_back(key.substr(search::kMetadata.size()));
    types.push_back(static_cast<Index>(type));
  }
  std::set_difference(entries.removed().begin(), entries.removed().end(), before.removed.begin(),
                      before.removed.end(), std::back_inserter(removed));
  writer.put_integer("label_type", label_type);
  writer.put("column_names", {std::ssize(names)}, names.data(), std::ssize(names));
  writer.put("column_types", {std::ssize(types)}, types.data(), std::ssize(types));
  writer.put("removed", {std::ssize(removed)}, removed.data(), std::ssize(removed));
}

Entries take_change(Record& record, const Entries& entries, const Execution& execution) {
  const auto segment = take_segment(record, entries.embedding(), execution);
  const auto removed = record.take<std::int64_t>("removed", {-1});
  record.refuse_unknown();
  // A shape that was added and removed within the change has a number, but no row.
  const auto absent =
      std::ranges::find_if(removed, [&](Index i) { return i >= entries.next_number(); });
  const Index end = entries.next_number() + segment->size() + (removed.end() - absent);
  const auto was_removed = [&](Index i) {
    return std::ranges::binary_search(entries.removed(), i);
  };
  if (std::ranges::adjacent_find(removed, std::greater_equal()) != removed.end() ||
      (!removed.empty() && (removed.front() < 0 || removed.back() >= end)) ||
      std::ranges::any_of(removed, was_removed)) {
    damaged("'removed' is out of range");
  }
  return entries.without({removed.begin(), absent})
      .with(segment->size() > 0 ? segment : nullptr, {absent, removed.end()});
}

Numbering take_numbering(Record& first) {
  Numbering numbering;
  const auto add = [&](Record& record) {
    const auto removed = record.take<std::int64_t>("removed", {-1});
    const auto is_absent = [&](Index i) { return i >= numbering.next_number; };
    numbering.next_number += record.take_stored<std::string>(search::kNames, {-1}).sizes[0] +
                             std::ranges::count_if(removed, is_absent);
    numbering.removed.insert(numbering.removed.end(), removed.begin(), removed.end());
  };
  add(first);
  for (Record& later : first.appended) add(later);
  std::ranges::sort(numbering.removed);
  return numbering;
}

bool grows_with_index(const std::string& kind, const std::string& name) {
  return kind == kIndexKind &&
         (name == "shapes" || name == "coordinates" || name == kSketches ||
          name == search::kNames || name == search::kLabels || name.starts_with(search::kMetadata));
}

}  // namespace shapemetric::storage
