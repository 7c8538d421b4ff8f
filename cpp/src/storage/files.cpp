#include "storage/files.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <mutex>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

#ifdef _WIN32
#include <io.h>
#else
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#endif

namespace shapemetric::storage {
namespace {

namespace fs = std::filesystem;

#ifdef _WIN32
File open_stream(const fs::path& path, const char* mode) {
  return File(_wfopen(path.c_str(), fs::path(mode).c_str()));
}
int sync_file(std::FILE* file) {
  return _commit(_fileno(file));
}
std::int64_t size_of(std::FILE* file) {
  return _filelengthi64(_fileno(file));
}
std::int64_t read_at(std::FILE* file, std::int64_t offset, char* data, std::size_t size) {
  static std::mutex position;
  const std::lock_guard lock(position);
  if (_lseeki64(_fileno(file), offset, SEEK_SET) < 0) return -1;
  return _read(_fileno(file), data, static_cast<unsigned>(std::min(size, kSyncBytes)));
}
std::int64_t write_at(std::FILE* file, std::int64_t offset, std::string_view bytes) {
  if (_lseeki64(_fileno(file), offset, SEEK_SET) < 0) return -1;
  return _write(_fileno(file), bytes.data(), static_cast<unsigned>(bytes.size()));
}
int resize(std::FILE* file, std::int64_t size) {
  return _chsize_s(_fileno(file), size);
}
#else
File open_stream(const fs::path& path, const char* mode) {
  File file(std::fopen(path.c_str(), mode));
  if (file) fcntl(fileno(file.get()), F_SETFD, FD_CLOEXEC);
  return file;
}
int sync_file(std::FILE* file) {
  return fsync(fileno(file));
}
std::int64_t size_of(std::FILE* file) {
  struct stat status = {};
  return fstat(fileno(file), &status) == 0 ? status.st_size : -1;
}
std::int64_t read_at(std::FILE* file, std::int64_t offset, char* data, std::size_t size) {
  return pread(fileno(file), data, size, offset);
}
std::int64_t write_at(std::FILE* file, std::int64_t offset, std::string_view bytes) {
  return pwrite(fileno(file), bytes.data(), bytes.size(), offset);
}
int resize(std::FILE* file, std::int64_t size) {
  return ftruncate(fileno(file), size);
}
bool has_name(std::FILE* file, const fs::path& path) {
  struct stat opened = {}, named = {};
  return fstat(fileno(file), &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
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

OpenFile::OpenFile(fs::path path, bool writable) : path_(std::move(path)) {
  check_regular(path_);
  file_ = open_stream(path_, writable ? "r+b" : "rb");
  if (!file_) fail(path_);
}

std::shared_ptr<OpenFile> OpenFile::locked([[maybe_unused]] const fs::path& path,
                                           [[maybe_unused]] const Execution& execution) {
#ifndef _WIN32
  while (access(path.c_str(), R_OK | W_OK) == 0) {
    // A forked child shares the lock, so closing the file may not be enough to give it back.
    const std::shared_ptr<OpenFile> open(new OpenFile(path, true), [](OpenFile* done) {
      flock(fileno(done->file_.get()), LOCK_UN);
      delete done;
    });
    while (flock(fileno(open->file_.get()), LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK && errno != EINTR) return nullptr;
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      execution.poll();
    }
    // The writer before may have replaced the file.
    if (has_name(open->file_.get(), path)) return open;
  }
#endif
  return nullptr;
}

std::uint64_t OpenFile::size() const {
  const std::int64_t size = size_of(file_.get());
  if (size < 0) fail(path_);
  return static_cast<std::uint64_t>(size);
}

void OpenFile::read(std::uint64_t offset, char* data, std::size_t size) const {
  for (std::size_t done = 0; done < size;) {
    const auto count =
        read_at(file_.get(), static_cast<std::int64_t>(offset + done), data + done, size - done);
    if (count == 0) throw std::invalid_argument("the file was cut short while it was read");
    if (count < 0 && errno != EINTR) fail(path_);
    if (count > 0) done += count;
  }
}

void OpenFile::write(std::uint64_t offset, std::string_view bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const auto count =
        write_at(file_.get(), static_cast<std::int64_t>(offset + done), bytes.substr(done));
    if (count < 0 && errno != EINTR) fail(path_);
    if (count > 0) done += count;
  }
}

void OpenFile::truncate(std::uint64_t size) {
  if (resize(file_.get(), static_cast<std::int64_t>(size)) != 0) fail(path_);
}

void OpenFile::sync() {
  if (sync_file(file_.get()) != 0) fail(path_);
}

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  check_regular(path_);
  // Through a symbolic link, the file that it points to is written. check_regular refused loops.
  target_ = path_;
  while (fs::is_symlink(target_)) target_ = target_.parent_path() / fs::read_symlink(target_);
  std::random_device random;
  temporary_ = target_.parent_path() /
               (".shapemetric-" + std::to_string(random()) + std::to_string(random()) + ".tmp");
  file_ = open_stream(temporary_, "wbx");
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
