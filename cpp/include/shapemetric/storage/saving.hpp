// Saving and loading metrics, embeddings and indexes. Python reads and writes the same files.
//
// A save replaces the file in one step, so a failure or a kill leaves the old one whole. The
// system's errors throw std::filesystem::filesystem_error. A file that is damaged, newer or of
// another kind throws std::invalid_argument. What is loaded answers exactly as what was saved.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "shapemetric/search/index.hpp"
#include "shapemetric/storage/container.hpp"
#include "shapemetric/storage/metrics.hpp"

namespace shapemetric {

/// Only the library's own metrics can be saved.
void save(const std::filesystem::path& path, const Metric& metric, const Execution& execution = {});
void save(const std::filesystem::path& path, const NystromEmbedding& embedding,
          const Execution& execution = {});
/// To a file that `index` was loaded from or saved to, only what it has added and removed since is
/// appended. Writers take turns. If another has changed that file in between, this one throws
/// std::invalid_argument, since saving would undo the change.
void save(const std::filesystem::path& path, const ShapeIndex& index,
          const Execution& execution = {});
/// save, but always writes the file anew, and so without the shapes that were removed.
void save_compact(const std::filesystem::path& path, const ShapeIndex& index,
                  const Execution& execution = {});

/// A saved metric, or the metric of a saved embedding, index or model.
std::shared_ptr<const Metric> load_metric(const std::filesystem::path& path,
                                          const Execution& execution = {});
/// A saved embedding, or the embedding of a saved index.
NystromEmbedding load_embedding(const std::filesystem::path& path, const Execution& execution = {});
ShapeIndex load_index(const std::filesystem::path& path, const Execution& execution = {});
/// load_index, but the shapes stay in the file, and each block is checked whenever it is read. Any
/// later call may therefore find damage. A file of format 1 is loaded whole.
ShapeIndex open_index(const std::filesystem::path& path, const Execution& execution = {});

/// The same as fields, for files that hold more and for bytes in memory. `take` trusts nothing.
namespace storage {

/// As the field `name`, which holds the metric's class, and fields that start with "name.".
void put(Writer& writer, const std::string& name, const Metric& metric);
/// These leave out a metric that cannot be saved. Whoever takes them must then give `own_metric`.
void put(Writer& writer, const NystromEmbedding& embedding);
void put(Writer& writer, const ShapeIndex& index);

std::shared_ptr<const Metric> take_metric(Record& record, const std::string& name);
NystromEmbedding take_embedding(Record& record, const Execution& execution = {},
                                const Metric* own_metric = nullptr);
ShapeIndex take_index(Record& record, const Execution& execution = {},
                      const Metric* own_metric = nullptr);

/// For open_file: the arrays that take_index can leave in the file.
bool grows_with_index(const std::string& kind, const std::string& name);

/// Refuses shapes that `metric` cannot have prepared, since its distance trusts them, and brings
/// those of an older format `version` up to date.
PreparedShapes trusted(PreparedShapes shapes, const Metric& metric, std::uint32_t version,
                       const Execution& execution = {});

/// Throws NotSupported unless `metric` can be saved.
void check_saveable(const Metric& metric);

}  // namespace storage
}  // namespace shapemetric
