#include "storage/files.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <random>
#include <stdexcept>
#include <string>
#include <utility>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace shapemetric::storage {
namespace {

namespace fs = std::filesystem;

// A sync cannot be interrupted, so none is left much to do.
constexpr std::size_t kSyncBytes = std::size_t{32} << 20;

#ifdef _WIN32
File open_file(const fs::path& path, bool create) {
  return File(_wfopen(path.c_str(), create ? L"wbx" : L"rb"));
}
int sync_file(std::FILE* file) {
  return _commit(_fileno(file));
}
std::int64_t size_of(std::FILE* file) {
  return _filelengthi64(_fileno(file));
}
#else
File open_file(const fs::path& path, bool create) {
  return File(std::fopen(path.c_str(), create ? "wbx" : "rb"));
}
int sync_file(std::FILE* file) {
  return fsync(fileno(file));
}
std::int64_t size_of(std::FILE* file) {
  struct stat status = {};
  return fstat(fileno(file), &status) == 0 ? status.st_size : -1;
}
#endif

[[noreturn]] void fail(const fs::path& path,
                       std::error_code code = {errno, std::generic_category()}) {
  throw fs::filesystem_error("cannot use the file", path, code);
}

// Renaming onto a device would replace it, and opening a pipe would wait for ever.
void check_regular(const fs::path& path) {
  const fs::file_status status = fs::status(path);
  if (fs::is_directory(status)) fail(path, std::make_error_code(std::errc::is_a_directory));
  if (fs::is_other(status)) throw std::invalid_argument("it is not a regular file");
}

}  // namespace

InputFile::InputFile(fs::path path) : path_(std::move(path)) {
  check_regular(path_);
  file_ = open_file(path_, false);
  const std::int64_t size = file_ ? size_of(file_.get()) : -1;
  if (size < 0) fail(path_);
  size_ = static_cast<std::uint64_t>(size);
}

void InputFile::read(char* data, std::size_t size) {
  if (std::fread(data, 1, size, file_.get()) == size) return;
  if (std::ferror(file_.get()) != 0) fail(path_);
  throw std::invalid_argument("the file was cut short while it was read");
}

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  check_regular(path_);
  // Through a symbolic link, the file that it points to is written. check_regular refused loops.
  target_ = path_;
  while (fs::is_symlink(target_)) target_ = target_.parent_path() / fs::read_symlink(target_);
  std::random_device random;
  temporary_ = target_.parent_path() /
               (".shapemetric-" + std::to_string(random()) + std::to_string(random()) + ".tmp");
  file_ = open_file(temporary_, true);
  if (!file_) fail(path_);
  std::error_code ignored;
  const fs::file_status old = fs::status(target_, ignored);
  if (fs::exists(old)) fs::permissions(temporary_, old.permissions(), ignored);
}

AtomicFile::~AtomicFile() {
  file_.reset();
  std::error_code ignored;
  fs::remove(temporary_, ignored);
}

void AtomicFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail(path_);
  unsynced_ += bytes.size();
  if (unsynced_ >= kSyncBytes) sync();
}

void AtomicFile::sync() {
  if (std::fflush(file_.get()) != 0 || sync_file(file_.get()) != 0) fail(path_);
  unsynced_ = 0;
}

void AtomicFile::commit() {
  sync();
  if (std::fclose(file_.release()) != 0) fail(path_);
  std::error_code code;
  fs::rename(temporary_, target_, code);
  if (code) fail(path_, code);
}

}  // namespace shapemetric::storage
