// An index as a file. The first record holds the embedding, and every record holds a change.
#include <stdexcept>
#include <utility>

#include "storage/arrays.hpp"
#include "storage/change_fields.hpp"
#include "storage/files.hpp"
#include "storage/layout.hpp"
#include "storage/lineage_fields.hpp"

namespace shapemetric {
namespace storage {

/// The private parts of an index that saving and loading need.
struct IndexAccess {
  static ShapeIndex make(search::Entries entries, search::Lineage lineage) {
    return {std::move(entries), std::move(lineage)};
  }
  /// The two as they were at one moment.
  static std::pair<std::shared_ptr<const search::Entries>, search::Lineage> snapshot(
      const ShapeIndex& index) {
    const std::lock_guard lock(index.mutex_);
    return {index.entries_, *index.lineage_};
  }
  static void remember(const ShapeIndex& index, search::Stamp place) {
    const std::lock_guard lock(index.mutex_);
    if (!index.lineage_->has_been_at(place)) index.lineage_->places.push_back(place);
  }
};

namespace {

using search::Entries;
using search::Lineage;

void put_whole(Writer& writer, const Entries& entries, const Lineage& lineage) {
  put(writer, entries.embedding());
  put_lineage(writer, lineage);
  put_change(writer, entries, {});
}

// The lineage of the file that is in the way, if it holds an index. Throws if saving would undo
// another writer's change of this index's file, or their replacement of it.
std::optional<Lineage> check_not_stale(const Lineage& mine, Record& found, search::Stamp place) {
  if (found.kind == kIndexKind) {
    Lineage theirs = take_lineage(found);
    const bool is_stale = mine.knows(theirs.identity)
                              ? !mine.continues(theirs)
                              : mine.has_been_at(place) || mine.is_superseded_by(theirs);
    if (!is_stale) return theirs;
  } else if (!mine.has_been_at(place)) {
    return {};
  }
  throw std::invalid_argument(
      "another writer has changed the file since this index was loaded or saved, and saving "
      "would undo that: load it again and repeat the change, or save to another file");
}

// False, with nothing saved, if there was no file to lock and another writer has made one since.
bool try_save(const WriteLock& lock, const ShapeIndex& index, bool compact,
              const Execution& execution) {
  const auto snapshot = IndexAccess::snapshot(index);
  const Entries& entries = *snapshot.first;
  Lineage lineage = snapshot.second;
  const search::Stamp place = place_of(lock.path());
  std::optional<Record> found = inspect_file(lock, grows_with_index, execution);
  const auto earlier = found ? check_not_stale(lineage, *found, place) : std::nullopt;
  const bool is_own = earlier && lineage.knows(earlier->identity);

  // A file with a second name, such as a backup's, must not change under that name.
  if (found && earlier && is_own && lock.is_held() && !compact &&
      found->version == kFormatVersion && lineage.refitted_at <= earlier->generation() &&
      earlier->generation() < lineage.generation() && lock.file()->link_count() == 1) {
    const Numbering before = take_numbering(*found);
    const auto change = [&](Writer& writer) {
      put_later_changes(writer, lineage, earlier->generation());
      put_change(writer, entries, before);
    };
    append_record(*lock.file(), found->state, kIndexKind, change, execution);
  } else {
    if (earlier) {
      lineage.replaced = earlier->replaced;
      if (is_own) {
        lineage.identity = earlier->identity;
      } else {
        lineage.replaced.push_back(earlier->identity);
      }
    }
    std::erase(lineage.ancestors, lineage.identity);
    lineage.places.clear();
    const auto whole = [&](Writer& writer) { put_whole(writer, entries, lineage); };
    if (lock.file()) {
      write_file(lock.path(), kIndexKind, whole, execution);
    } else if (!create_file(lock.path(), kIndexKind, whole, execution)) {
      return false;
    }
  }
  IndexAccess::remember(index, place);
  return true;
}

}  // namespace

void save_index(const WriteLock& lock, const ShapeIndex& index, bool compact,
                const Execution& execution) {
  check_saveable(index.metric());
  // A command holds its lock for as long as it works, but `mv` does not wait for locks.
  const bool has_moved = lock.file() && !lock.file()->confirm_name();
  // Should the path lead to the same file after all, the next lock would wait for this one.
  if (has_moved) lock.file()->unlock();
  bool is_saved = !has_moved && try_save(lock, index, compact, execution);
  while (!is_saved)
    is_saved = try_save(WriteLock(lock.path(), execution), index, compact, execution);
}

void put(Writer& writer, const ShapeIndex& index) {
  const auto [entries, lineage] = IndexAccess::snapshot(index);
  put_whole(writer, *entries, lineage);
}

ShapeIndex take_index(Record& record, const Execution& execution, const Metric* own_metric) {
  expect(record, record.kind == kIndexKind, "an index");
  Lineage lineage = take_lineage(record);
  lineage.replaced.clear();
  // Bytes in memory are a copy of an index. What is loaded from a file descends from that file.
  if (!record.path.empty()) {
    lineage.ancestors.push_back(std::exchange(lineage.identity, search::new_stamp()));
    lineage.places = {place_of(record.path)};
  }
  const Entries empty(take_embedding(record, execution, own_metric));
  std::vector<Record> changes = std::exchange(record.appended, {});
  Entries entries = take_change(record, empty, execution);
  for (Record& change : changes) {
    expect(change, change.kind == kIndexKind, "an index");
    entries = take_change(change, entries, execution);
  }
  return IndexAccess::make(std::move(entries), std::move(lineage));
}

}  // namespace storage

void save(const std::filesystem::path& path, const ShapeIndex& index, const Execution& execution) {
  storage::save_index(storage::WriteLock(path, execution), index, false, execution);
}

void save_compact(const std::filesystem::path& path, const ShapeIndex& index,
                  const Execution& execution) {
  storage::save_index(storage::WriteLock(path, execution), index, true, execution);
}

ShapeIndex load_index(const std::filesystem::path& path, const Execution& execution) {
  storage::Record record = storage::read_file(path, execution);
  return storage::take_index(record, execution);
}

ShapeIndex open_index(const std::filesystem::path& path, const Execution& execution) {
  storage::Record record = storage::open_file(path, storage::grows_with_index, execution);
  return storage::take_index(record, execution);
}

}  // namespace shapemetric
