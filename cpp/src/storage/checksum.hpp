// The checksum of saved files.
#pragma once

#include <cstdint>
#include <string_view>

namespace shapemetric::storage {

/// CRC-32 as in zlib, continued from `so_far`. It detects every change within four adjacent bytes.
std::uint32_t crc32(std::string_view bytes, std::uint32_t so_far = 0);

}  // namespace shapemetric::storage
