#include "shapemetric/storage/container.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "shapemetric/core/checks.hpp"
#include "storage/checksum.hpp"
#include "storage/files.hpp"

namespace shapemetric::storage {
namespace {

static_assert(std::endian::native == std::endian::little, "saved files are little-endian");

constexpr std::string_view kMagic = "\x89SHAPES\n";
constexpr std::uint32_t kMostAxes = 32;
// Small enough to be still in the cache when it is checksummed.
constexpr std::size_t kPieceBytes = std::size_t{1} << 18;

using Values = decltype(Field::values);

template <class T>
constexpr bool kIsText = std::is_same_v<T, std::string>;

// How many values an array of these sizes holds, as a double so that it cannot overflow.
double value_count(const Sizes& sizes) {
  double count = 1;
  for (const Index size : sizes) count = std::min(count * static_cast<double>(size), 1e30);
  return count;
}

class Reader {
 public:
  using Source = std::function<void(char* data, std::size_t size)>;

  Reader(Source source, std::uint64_t size, const Execution& execution)
      : source_(std::move(source)), left_(size), execution_(execution) {}

  Record read_record() {
    const std::uint32_t version = read_header();
    Record record{read_text(), {}, version};
    for (std::string name = read_text(); !name.empty(); name = read_text()) {
      if (!record.fields.emplace(name, read_field()).second) damaged("a field is repeated");
    }
    const std::uint32_t expected = checksum_;
    if (read_number<std::uint32_t>() != expected) damaged("its checksum does not match");
    if (left_ != 0) damaged("it goes on after its end");
    return record;
  }

 private:
  std::uint32_t read_header() {
    std::string magic(std::min<std::uint64_t>(left_, kMagic.size()), '\0');
    read(magic.data(), magic.size());
    if (!kMagic.starts_with(magic)) {
      throw std::invalid_argument("not a file saved by shapemetric, or its start is damaged");
    }
    const auto version = read_number<std::uint32_t>();
    if (version == 0) damaged("its format version is 0");
    if (version > kFormatVersion) {
      throw std::invalid_argument("the file has format version " + std::to_string(version) +
                                  ", newer than the version " + std::to_string(kFormatVersion) +
                                  " that this shapemetric reads: upgrade shapemetric");
    }
    check_memory(static_cast<double>(left_), "loading the file");
    return version;
  }

  Field read_field() {
    const auto type = read_number<std::uint32_t>(), axes = read_number<std::uint32_t>();
    if (axes > kMostAxes) damaged("an array has too many axes");
    Field field{Sizes(axes), {}};
    for (Index& size : field.sizes) {
      size = read_number<std::int64_t>();
      if (size < 0) damaged("an array has a negative size");
    }
    const double count = value_count(field.sizes);
    switch (type) {
      case 0:
        field.values = read_values<double>(count);
        break;
      case 1:
        field.values = read_values<float>(count);
        break;
      case 2:
        field.values = read_values<std::int64_t>(count);
        break;
      case 3:
        field.values = read_values<std::string>(count);
        break;
      default:
        damaged("an array has an unknown type");
    }
    return field;
  }

  template <class T>
  std::vector<T> read_values(double wanted) {
    require(wanted * (kIsText<T> ? sizeof(std::uint32_t) : sizeof(T)));
    const auto count = static_cast<std::size_t>(wanted);
    std::vector<T> values;
    if constexpr (kIsText<T>) {
      while (values.size() < count) values.push_back(read_text());
    } else {
      values.reserve(count);
      while (values.size() < count) {
        const std::size_t begin = values.size();
        values.resize(std::min(count, begin + kPieceBytes / sizeof(T)));
        read(values.data() + begin, (values.size() - begin) * sizeof(T));
      }
    }
    return values;
  }

  std::string read_text() {
    const auto size = read_number<std::uint32_t>();
    require(size);
    std::string text(size, '\0');
    read(text.data(), size);
    return text;
  }

  template <class T>
  T read_number() {
    T number{};
    read(&number, sizeof(T));
    return number;
  }

  void require(double bytes) const {
    if (bytes > static_cast<double>(left_)) damaged("it is truncated, or a size in it is wrong");
  }

  void read(void* data, std::size_t size) {
    require(static_cast<double>(size));
    source_(static_cast<char*>(data), size);
    checksum_ = crc32({static_cast<char*>(data), size}, checksum_);
    if (left_ / kPieceBytes != (left_ - size) / kPieceBytes) execution_.poll();
    left_ -= size;
  }

  Source source_;
  std::uint64_t left_;
  const Execution& execution_;
  std::uint32_t checksum_ = 0;
};

void write_record(Writer::Sink sink, std::string_view kind, const Contents& contents,
                  const Execution& execution) {
  Writer writer(std::move(sink), kind, execution);
  contents(writer);
  writer.finish();
}

}  // namespace

void damaged(const std::string& cause) {
  throw std::invalid_argument("the file is damaged: " + cause);
}

template <class T>
std::vector<T> Record::take(const std::string& name, Sizes& sizes) {
  auto node = fields.extract(name);
  if (node.empty()) damaged("it lacks '" + name + "'");
  Field& field = node.mapped();
  auto* values = std::get_if<std::vector<T>>(&field.values);
  const auto fits = [](Index wanted, Index found) { return wanted == -1 || wanted == found; };
  if (values == nullptr ||
      !std::equal(sizes.begin(), sizes.end(), field.sizes.begin(), field.sizes.end(), fits)) {
    damaged("'" + name + "' has the wrong type or size");
  }
  sizes = field.sizes;
  return std::move(*values);
}

Index Record::take_integer(const std::string& name, Index least, Index most) {
  const auto value = take<std::int64_t>(name);
  if (value < least || value > most) damaged("'" + name + "' is out of range");
  return value;
}

void Record::refuse_unknown(const std::string& prefix) const {
  const auto found = fields.lower_bound(prefix);
  if (found == fields.end() || !found->first.starts_with(prefix)) return;
  throw std::invalid_argument("the file holds '" + found->first +
                              "', which this shapemetric does not know: upgrade shapemetric");
}

Writer::Writer(Sink sink, std::string_view kind, Execution execution)
    : sink_(std::move(sink)), execution_(std::move(execution)) {
  write(kMagic.data(), kMagic.size());
  write_count(kFormatVersion);
  write_text(kind);
}

template <class T>
void Writer::put(const std::string& name, const Sizes& sizes,
                 const std::vector<std::span<const T>>& pieces) {
  double count = 0;
  for (const auto& piece : pieces) count += static_cast<double>(piece.size());
  if (name.empty() || sizes.size() > kMostAxes || count != value_count(sizes)) {
    throw std::invalid_argument("field '" + name + "' needs a name, and values that fit its sizes");
  }
  write_text(name);
  write_count(Values(std::vector<T>()).index());
  write_count(sizes.size());
  for (const std::int64_t size : sizes) write(&size, sizeof(size));
  for (const auto& piece : pieces) {
    if constexpr (kIsText<T>) {
      for (const std::string& text : piece) write_text(text);
    } else {
      write(piece.data(), piece.size_bytes());
    }
  }
}

void Writer::finish() {
  write_text("");
  write_count(checksum_);
}

void Writer::write(const void* data, std::size_t size) {
  for (std::size_t begin = 0; begin < size; begin += kPieceBytes) {
    const std::string_view piece(static_cast<const char*>(data) + begin,
                                 std::min(kPieceBytes, size - begin));
    checksum_ = crc32(piece, checksum_);
    sink_(piece);
    since_poll_ += piece.size();
    if (since_poll_ < kPieceBytes) continue;
    since_poll_ = 0;
    execution_.poll();
  }
}

void Writer::write_count(std::size_t count) {
  if (count > std::numeric_limits<std::uint32_t>::max()) {
    throw std::invalid_argument("a text of 4 GB or more cannot be saved");
  }
  const auto number = static_cast<std::uint32_t>(count);
  write(&number, sizeof(number));
}

void Writer::write_text(std::string_view text) {
  write_count(text.size());
  write(text.data(), text.size());
}

void write_file(const std::filesystem::path& path, std::string_view kind, const Contents& contents,
                const Execution& execution) {
  AtomicFile file(path);
  write_record([&](std::string_view bytes) { file.write(bytes); }, kind, contents, execution);
  file.commit();
}

std::string write_bytes(std::string_view kind, const Contents& contents,
                        const Execution& execution) {
  std::string all;
  write_record([&](std::string_view bytes) { all += bytes; }, kind, contents, execution);
  return all;
}

Record read_file(const std::filesystem::path& path, const Execution& execution) {
  InputFile file(path);
  const auto source = [&](char* data, std::size_t size) { file.read(data, size); };
  return Reader(source, file.size(), execution).read_record();
}

Record read_bytes(std::string_view bytes, const Execution& execution) {
  const auto source = [&](char* data, std::size_t size) {
    bytes.remove_prefix(bytes.copy(data, size));
  };
  return Reader(source, bytes.size(), execution).read_record();
}

#define SHAPEMETRIC_FIELD_TYPE(T)                                      \
  template std::vector<T> Record::take<T>(const std::string&, Sizes&); \
  template void Writer::put<T>(const std::string&, const Sizes&,       \
                               const std::vector<std::span<const T>>&);
SHAPEMETRIC_FIELD_TYPE(double)
SHAPEMETRIC_FIELD_TYPE(float)
SHAPEMETRIC_FIELD_TYPE(std::int64_t)
SHAPEMETRIC_FIELD_TYPE(std::string)

}  // namespace shapemetric::storage
