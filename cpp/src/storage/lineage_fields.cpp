#include "storage/lineage_fields.hpp"

#include <string>

#include "storage/migrations.hpp"

namespace shapemetric::storage {
namespace {

using search::Lineage;
using search::Stamp;

constexpr const char* kReplaced = "lineage.replaced";

void put_stamps(Writer& writer, const std::string& name, std::span<const Stamp> stamps) {
  writer.put(name, {std::ssize(stamps)}, stamps.data(), std::ssize(stamps));
}

}  // namespace

// The hash is FNV-1a, which unlike std::hash is the same in every build that may unpickle it.
Stamp place_of(const std::filesystem::path& path) {
  std::uint64_t hash = 0xCBF29CE484222325;
  const auto canonical = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  for (auto letter : canonical.native()) {
#ifdef _WIN32
    if (letter >= L'A' && letter <= L'Z') letter += L'a' - L'A';
#endif
    hash = (hash ^ static_cast<std::uint64_t>(letter)) * 0x100000001B3;
  }
  return static_cast<Stamp>(hash);
}

void put_lineage(Writer& writer, const Lineage& lineage) {
  writer.put_integer("lineage.identity", lineage.identity);
  put_stamps(writer, "lineage.ancestors", lineage.ancestors);
  put_stamps(writer, "lineage.changes", lineage.changes);
  writer.put_integer("lineage.refitted_at", lineage.refitted_at);
  put_stamps(writer, "lineage.places", lineage.places);
  if (!lineage.replaced.empty()) put_stamps(writer, kReplaced, lineage.replaced);
}

void put_later_changes(Writer& writer, const Lineage& lineage, Index generation) {
  put_stamps(writer, "lineage.changes", std::span(lineage.changes).subspan(generation));
}

Lineage take_lineage(Record& record) {
  if (record.version < 3) return derive_lineage(record);
  Lineage lineage{.identity = record.take<Stamp>("lineage.identity"),
                  .ancestors = record.take<Stamp>("lineage.ancestors", {-1}),
                  .changes = record.take<Stamp>("lineage.changes", {-1}),
                  .places = record.take<Stamp>("lineage.places", {-1})};
  lineage.refitted_at = record.take_integer("lineage.refitted_at", 0, lineage.generation());
  if (record.fields.contains(kReplaced)) lineage.replaced = record.take<Stamp>(kReplaced, {-1});
  for (Record& later : record.appended) {
    const auto changes = later.take<Stamp>("lineage.changes", {-1});
    lineage.changes.insert(lineage.changes.end(), changes.begin(), changes.end());
  }
  return lineage;
}

}  // namespace shapemetric::storage
