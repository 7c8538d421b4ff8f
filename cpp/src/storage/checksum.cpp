#include "storage/checksum.hpp"

#include <array>

namespace shapemetric::storage {
namespace {

// Sixteen bytes a step, since a byte at a time would take most of a large index's load time.
constexpr int kStep = 16;

// tables[z][b] is the remainder of byte b followed by z zero bytes.
auto make_tables() {
  std::array<std::array<std::uint32_t, 256>, kStep> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t remainder = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) remainder = (remainder >> 1) ^ (remainder & 1) * 0xEDB88320;
      table[byte] = remainder;
    }
  }
  return tables;
}

}  // namespace

std::uint32_t crc32(std::string_view bytes, std::uint32_t so_far) {
  static const auto tables = make_tables();
  const auto byte = [&](int i) { return static_cast<std::uint8_t>(bytes[i]); };
  std::uint32_t crc = ~so_far;
  for (; bytes.size() >= kStep; bytes.remove_prefix(kStep)) {
    std::uint32_t next = 0;
    for (int i = 4; i < kStep; ++i) next ^= tables[kStep - 1 - i][byte(i)];
    for (int i = 0; i < 4; ++i) next ^= tables[kStep - 1 - i][(byte(i) ^ (crc >> 8 * i)) & 0xFF];
    crc = next;
  }
  for (; !bytes.empty(); bytes.remove_prefix(1)) {
    crc = (crc >> 8) ^ tables[0][(byte(0) ^ crc) & 0xFF];
  }
  return ~crc;
}

}  // namespace shapemetric::storage
