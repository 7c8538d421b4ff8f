// What saving needs from the operating system. Its errors throw std::filesystem::filesystem_error.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

#include "shapemetric/core/parallel.hpp"

namespace shapemetric::storage {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

/// A sync cannot be interrupted, so none is left more than this to do.
inline constexpr std::size_t kSyncBytes = std::size_t{32} << 20;

/// A file that is read and written by position. It stays the file that was opened, even if another
/// takes its name. Reading is safe from many threads.
///
/// It is not mapped into memory, since touching a map of a file that was cut short kills the
/// process.
class OpenFile {
 public:
  explicit OpenFile(std::filesystem::path path, bool writable = false);

  /// The file at `path`, once no other writer has it; it is theirs again when this is destroyed.
  /// Null if there is no such file, if it cannot be written, or if the system has no locks for it.
  static std::shared_ptr<OpenFile> locked(const std::filesystem::path& path,
                                          const Execution& execution);

  [[nodiscard]] std::uint64_t size() const;
  void read(std::uint64_t offset, char* data, std::size_t size) const;
  void write(std::uint64_t offset, std::string_view bytes);
  void truncate(std::uint64_t size);
  void sync();

 private:
  std::filesystem::path path_;
  File file_;
};

/// A temporary file beside `path` that takes its place on commit(), and is removed otherwise.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  void commit();

 private:
  void sync();

  std::filesystem::path path_, target_, temporary_;
  File file_;
  std::size_t unsynced_ = 0;
};

}  // namespace shapemetric::storage
