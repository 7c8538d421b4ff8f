// The file format that everything is saved in: named arrays between a header and a checksum.
// Most callers want saving.hpp instead. docs/saved-files.md gives the layout.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "shapemetric/core/parallel.hpp"

namespace shapemetric::storage {

/// The newest format that this library reads, and the one that it writes.
inline constexpr std::uint32_t kFormatVersion = 2;

using Sizes = std::vector<Index>;

/// A row-major array. One without sizes is a single value.
struct Field {
  Sizes sizes;
  std::variant<std::vector<double>, std::vector<float>, std::vector<std::int64_t>,
               std::vector<std::string>>
      values;

  template <class T>
  [[nodiscard]] bool holds() const {
    return std::holds_alternative<std::vector<T>>(values);
  }
};

/// Throws the std::invalid_argument of a file whose content makes no sense.
[[noreturn]] void damaged(const std::string& cause);

/// A file's content, once its checksum has been verified. T is an element type of Field.
struct Record {
  /// The class that was saved, such as "ShapeIndex".
  std::string kind;
  std::map<std::string, Field> fields;
  std::uint32_t version = kFormatVersion;

  /// Moves a field out. Each size must be as given; a size of -1 is set to the one found.
  template <class T>
  std::vector<T> take(const std::string& name, Sizes& sizes);
  template <class T>
  std::vector<T> take(const std::string& name, Sizes&& sizes) {
    return take<T>(name, sizes);
  }
  template <class T>
  T take(const std::string& name) {
    return std::move(take<T>(name, Sizes{}).front());
  }
  Index take_integer(const std::string& name, Index least, Index most);
  bool take_flag(const std::string& name) { return take_integer(name, 0, 1) == 1; }
  /// Refuses a field that was not taken and whose name starts with `prefix`: a newer library may
  /// have written it, and without it the answers could be wrong.
  void refuse_unknown(const std::string& prefix = {}) const;
};

/// Streams fields out, so that nothing is copied first. T is an element type of Field.
class Writer {
 public:
  using Sink = std::function<void(std::string_view bytes)>;

  Writer(Sink sink, std::string_view kind, Execution execution);

  /// The pieces, one after another, must hold as many values as the sizes call for.
  template <class T>
  void put(const std::string& name, const Sizes& sizes,
           const std::vector<std::span<const T>>& pieces);
  template <class T>
  void put(const std::string& name, const Sizes& sizes, const T* values, Index count) {
    put<T>(name, sizes, {std::span(values, static_cast<std::size_t>(count))});
  }
  void put_integer(const std::string& name, std::int64_t value) { put(name, {}, &value, 1); }
  void put_text(const std::string& name, const std::string& value) { put(name, {}, &value, 1); }

  /// Ends the fields and writes the checksum.
  void finish();

 private:
  void write(const void* data, std::size_t size);
  void write_count(std::size_t count);
  void write_text(std::string_view text);

  Sink sink_;
  Execution execution_;
  std::uint32_t checksum_ = 0;
  std::size_t since_poll_ = 0;
};

using Contents = std::function<void(Writer&)>;

/// Replaces `path` in one step, once the new file is whole and on the disk. On any failure the old
/// file stays. The system's errors throw std::filesystem::filesystem_error.
void write_file(const std::filesystem::path& path, std::string_view kind, const Contents& contents,
                const Execution& execution = {});
std::string write_bytes(std::string_view kind, const Contents& contents,
                        const Execution& execution = {});

/// A foreign, newer, truncated or changed file throws std::invalid_argument. Memory is taken only
/// for what the file really holds.
Record read_file(const std::filesystem::path& path, const Execution& execution = {});
Record read_bytes(std::string_view bytes, const Execution& execution = {});

}  // namespace shapemetric::storage
