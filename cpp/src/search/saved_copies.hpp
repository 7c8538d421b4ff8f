// What an index remembers of the files that it was loaded from or saved to.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "shapemetric/core/types.hpp"

namespace shapemetric::search {

/// With this, a save can append only what is new, and can tell that another writer came between.
struct SavedCopy {
  std::uint32_t fingerprint = 0;
  /// What the file held.
  Index next_number = 0;
  std::vector<Index> removed;
  bool was_loaded = false;
  /// False once the index has been refitted.
  bool same_embedding = true;
};

class SavedCopies {
 public:
  /// By canonical path.
  using All = std::map<std::filesystem::path, SavedCopy>;

  explicit SavedCopies(All all = {}) : all_(std::move(all)) {}

  [[nodiscard]] All all() const {
    const std::lock_guard lock(mutex_);
    return all_;
  }
  void set(const std::filesystem::path& path, SavedCopy copy) {
    const std::lock_guard lock(mutex_);
    all_[path] = std::move(copy);
  }

  /// Held for the whole of a save.
  std::mutex saving;

 private:
  mutable std::mutex mutex_;
  All all_;
};

}  // namespace shapemetric::search
