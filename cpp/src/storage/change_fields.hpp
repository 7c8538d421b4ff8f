// A change of an index as the fields of a record: some shapes that take the next numbers, and the
// numbers of some that were removed.
#pragma once

#include "search/entries.hpp"
#include "shapemetric/storage/detail/records.hpp"

namespace shapemetric::storage {

/// The kind of an index's records.
inline constexpr const char* kIndexKind = "ShapeIndex";

/// The numbers that a file has given out, and those of them that it has removed, ascending.
struct Numbering {
  Index next_number = 0;
  std::vector<Index> removed;
};

/// All that has happened to `entries` since they were as in `before`.
void put_change(Writer& writer, const search::Entries& entries, const Numbering& before);

/// `entries` after the record's change. Arrays that were left in the file stay there.
search::Entries take_change(Record& record, const search::Entries& entries,
                            const Execution& execution);

/// From an index's first record and those appended to it, opened with grows_with_index.
Numbering take_numbering(Record& first);

}  // namespace shapemetric::storage
