// Reading saved files.
#include "shapemetric/storage/detail/container.hpp"

#include <cstring>
#include <memory>
#include <stdexcept>
#include <utility>

#include "shapemetric/core/checks.hpp"
#include "storage/checksum.hpp"
#include "storage/cursor.hpp"
#include "storage/files.hpp"
#include "storage/layout.hpp"
#include "storage/migrations.hpp"

namespace shapemetric::storage {
namespace {

// No version of this library could read the file, so a save over it loses nothing.
struct Unreadable : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

// Copies some bytes of an array, once the blocks that hold them have been checked.
void read_checked(const StoredArray& array, std::uint64_t begin, void* out, std::size_t size) {
  if (begin > array.bytes || size > array.bytes - begin) truncated();
  std::string blocks;
  for (std::size_t done = 0; done < size;) {
    const std::uint64_t first = (begin + done) / kBlockBytes,
                        skipped = (begin + done) % kBlockBytes;
    const std::size_t wanted = std::min<std::uint64_t>(size - done, kPieceBytes - skipped);
    const std::size_t count = (skipped + wanted + kBlockBytes - 1) / kBlockBytes;
    blocks.resize(std::min<std::uint64_t>(count * kBlockBytes, array.bytes - first * kBlockBytes));
    array.source(array.offset + first * kBlockBytes, blocks.data(), blocks.size());
    for (std::size_t i = 0; i < count; ++i) {
      const std::string_view block = std::string_view(blocks).substr(i * kBlockBytes, kBlockBytes);
      if (crc32(block) == array.checksums[first + i]) continue;
      damaged("its checksum does not match, or it was overwritten while it was open");
    }
    std::memcpy(static_cast<char*>(out) + done, blocks.data() + skipped, wanted);
    done += wanted;
  }
}

class Reader {
 public:
  // `start` is the file's header, as it was when the file had this size.
  Reader(Source source, std::string start, std::uint64_t size, Leave leave,
         const Execution& execution)
      : start_(std::move(start)),
        cursor_(std::move(source), size),
        leave_(std::move(leave)),
        execution_(execution) {}

  Record read() {
    Cursor header = cursor_over(start_);
    const std::uint32_t version = read_version(header);
    if (version == 1 || !leave_)
      check_memory(static_cast<double>(cursor_.left()), "loading the file");
    if (version == 1) {
      read_version(cursor_);
      return read_format_1(cursor_, execution_);
    }

    const auto records = header.number<std::uint32_t>(), appending = header.number<std::uint32_t>();
    header.verify();
    cursor_.skip(kHeaderBytes);
    Record record = read_record();
    while (record.appended.size() + 1 < records) record.appended.push_back(read_record());
    if (appending == 0) cursor_.check_end();
    record.version = version;
    record.state = {records, cursor_.offset()};
    record.fingerprint = fingerprint_;
    return record;
  }

  static Source source_of(std::string_view bytes) {
    return [bytes](std::uint64_t offset, char* data, std::size_t size) {
      bytes.copy(data, size, offset);
    };
  }

  static Cursor cursor_over(std::string_view bytes) { return {source_of(bytes), bytes.size()}; }

  static std::uint32_t read_version(Cursor& cursor) {
    if (!kMagic.starts_with(cursor.bytes(std::min<std::uint64_t>(cursor.left(), kMagic.size())))) {
      throw Unreadable("not a file saved by shapemetric, or its start is damaged");
    }
    const auto version = cursor.number<std::uint32_t>();
    if (version == 0) damaged("its format version is 0");
    if (version > kFormatVersion) {
      throw std::invalid_argument("the file has format version " + std::to_string(version) +
                                  ", newer than the version " + std::to_string(kFormatVersion) +
                                  " that this shapemetric reads: upgrade shapemetric");
    }
    return version;
  }

 private:
  Record read_record() {
    Record record{cursor_.text(), {}};
    for (std::string name = cursor_.text(); !name.empty(); name = cursor_.text()) {
      if (record.fields.contains(name) || record.stored.contains(name)) {
        damaged("a field is repeated");
      }
      StoredArray array = locate_array();
      if (leave_ && leave_(record.kind, name)) {
        record.stored.emplace(name, std::move(array));
      } else {
        record.fields.emplace(name, load(array));
      }
    }
    cursor_.verify();
    execution_.poll();
    return record;
  }

  StoredArray locate_array() {
    StoredArray array = cursor_.description();
    array.bytes = cursor_.number<std::uint64_t>();
    cursor_.bytes(padding_at(cursor_.offset()));
    cursor_.verify();
    const double least = value_count(array.sizes) * (array.type == type_number<float>() ? 4 : 8);
    const auto bytes = static_cast<double>(array.bytes);
    if (array.type == type_number<std::string>() ? bytes < least : bytes != least) truncated();
    array.source = cursor_.source();
    array.offset = cursor_.offset();
    cursor_.skip(array.bytes);

    array.checksums.resize((array.bytes + kBlockBytes - 1) / kBlockBytes);
    auto* table = reinterpret_cast<char*>(array.checksums.data());
    const std::size_t size = sizeof(std::uint32_t) * array.checksums.size();
    cursor_.skip(size);
    if (size > 0) array.source(array.offset + array.bytes, table, size);
    fingerprint_ = crc32({table, size}, fingerprint_);
    return array;
  }

  [[nodiscard]] Field load(const StoredArray& array) const {
    Field field{array.sizes, no_values(array.type)};
    const auto count = static_cast<Index>(value_count(array.sizes));
    const auto fill = [&]<class T>(std::vector<T>& values) {
      constexpr Index kStep = kPieceBytes / sizeof(T);
      values.reserve(count);
      std::vector<T> piece;
      for (Index begin = 0; begin < count; begin += kStep) {
        array.read({begin, std::min(count, begin + kStep)}, piece);
        values.insert(values.end(), std::move_iterator(piece.begin()),
                      std::move_iterator(piece.end()));
        execution_.poll();
      }
    };
    std::visit(fill, field.values);
    return field;
  }

  std::string start_;
  Cursor cursor_;
  Leave leave_;
  const Execution& execution_;
  std::uint32_t fingerprint_ = 0;
};

// A file's header and size at one moment, although another process may be appending to it.
std::pair<std::string, std::uint64_t> start_and_size(const OpenFile& file) {
  const auto look = [&] {
    std::string start(std::min<std::uint64_t>(file.size(), kHeaderBytes), '\0');
    file.read(0, start.data(), start.size());
    return std::pair(start, file.size());
  };
  for (auto seen = look();;) {
    const auto before = std::exchange(seen, look());
    if (before == seen) return seen;
  }
}

Record read_open_file(const std::shared_ptr<const OpenFile>& file, const Leave& leave,
                      const Execution& execution) {
  const auto source = [file](std::uint64_t offset, char* data, std::size_t size) {
    file->read(offset, data, size);
  };
  const auto [start, size] = start_and_size(*file);
  Record record = Reader(source, start, size, leave, execution).read();
  record.path = file->path();
  return record;
}

// Checks the sizes that were found against those `wanted`, in which -1 stands for any.
void check_form(const std::string& name, bool right_type, const Sizes& wanted, const Sizes& found) {
  const auto fits = [](Index one, Index other) { return one == -1 || one == other; };
  if (!right_type || !std::equal(wanted.begin(), wanted.end(), found.begin(), found.end(), fits)) {
    damaged("'" + name + "' has the wrong type or size");
  }
}

template <class Arrays>
void refuse_any(const Arrays& arrays, const std::string& prefix) {
  const auto found = arrays.lower_bound(prefix);
  if (found == arrays.end() || !found->first.starts_with(prefix)) return;
  throw std::invalid_argument("the file holds '" + found->first +
                              "', which this shapemetric does not know: upgrade shapemetric");
}

}  // namespace

void damaged(const std::string& cause) {
  throw Unreadable("the file is damaged: " + cause);
}

template <class T>
void StoredArray::read(Range range, std::vector<T>& values) const {
  values.resize(range.size());
  if constexpr (kIsText<T>) {
    // Text i runs from ends[i] to ends[i + 1].
    std::vector<std::uint64_t> ends(range.size() + 1);
    const Index first = range.begin == 0 ? 1 : 0;
    read_checked(*this, 8 * (range.begin - 1 + first), ends.data() + first,
                 8 * (ends.size() - first));
    if (!std::is_sorted(ends.begin(), ends.end()) || ends.back() > bytes) truncated();
    std::string all(ends.back() - ends[0], '\0');
    read_checked(*this, 8 * static_cast<std::uint64_t>(value_count(sizes)) + ends[0], all.data(),
                 all.size());
    for (Index i = 0; i < range.size(); ++i) {
      values[i].assign(all, ends[i] - ends[0], ends[i + 1] - ends[i]);
    }
  } else {
    read_checked(*this, sizeof(T) * range.begin, values.data(), sizeof(T) * values.size());
  }
}

template <class T>
std::vector<T> Record::take(const std::string& name, Sizes& sizes) {
  auto node = fields.extract(name);
  if (node.empty()) damaged("it lacks '" + name + "'");
  Field& field = node.mapped();
  check_form(name, field.holds<T>(), sizes, field.sizes);
  sizes = field.sizes;
  return std::get<std::vector<T>>(std::move(field.values));
}

template <class T>
StoredArray Record::take_stored(const std::string& name, Sizes sizes) {
  auto node = stored.extract(name);
  if (node.empty()) damaged("it lacks '" + name + "'");
  check_form(name, node.mapped().type == type_number<T>(), sizes, node.mapped().sizes);
  return std::move(node.mapped());
}

Index Record::take_integer(const std::string& name, Index least, Index most) {
  const auto value = take<std::int64_t>(name);
  if (value < least || value > most) damaged("'" + name + "' is out of range");
  return value;
}

void Record::refuse_unknown(const std::string& prefix) const {
  refuse_any(fields, prefix);
  refuse_any(stored, prefix);
  if (prefix.empty() && !appended.empty()) damaged("it goes on after its end");
}

Record open_file(const std::filesystem::path& path, const Leave& leave,
                 const Execution& execution) {
  return read_open_file(std::make_shared<const OpenFile>(path), leave, execution);
}

Record open_file(const WriteLock& lock, const Leave& leave, const Execution& execution) {
  if (!lock.file()) fail(lock.path(), std::errc::no_such_file_or_directory);
  return read_open_file(lock.file(), leave, execution);
}

Record read_file(const std::filesystem::path& path, const Execution& execution) {
  return open_file(path, {}, execution);
}

Record read_bytes(std::string_view bytes, const Execution& execution) {
  const std::string start(bytes.substr(0, kHeaderBytes));
  return Reader(Reader::source_of(bytes), start, bytes.size(), {}, execution).read();
}

std::optional<Record> inspect_file(const WriteLock& lock, const Leave& leave,
                                   const Execution& execution) {
  if (!lock.file()) return {};
  try {
    return open_file(lock, leave, execution);
  } catch (const Unreadable&) {
    return {};
  } catch (const std::invalid_argument&) {
    return Record();
  }
}

#define SHAPEMETRIC_FIELD_TYPE(T)                                      \
  template void StoredArray::read<T>(Range, std::vector<T>&) const;    \
  template std::vector<T> Record::take<T>(const std::string&, Sizes&); \
  template StoredArray Record::take_stored<T>(const std::string&, Sizes);
SHAPEMETRIC_FIELD_TYPE(double)
SHAPEMETRIC_FIELD_TYPE(float)
SHAPEMETRIC_FIELD_TYPE(std::int64_t)
SHAPEMETRIC_FIELD_TYPE(std::string)

}  // namespace shapemetric::storage
