// What saving needs from the operating system. Its errors throw std::filesystem::filesystem_error.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace shapemetric::storage {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  /// That of the file that was opened, even if another has taken its name since.
  [[nodiscard]] std::uint64_t size() const { return size_; }
  void read(char* data, std::size_t size);

 private:
  std::filesystem::path path_;
  File file_;
  std::uint64_t size_ = 0;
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
