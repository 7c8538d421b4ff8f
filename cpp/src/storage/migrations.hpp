// What files and pickles of earlier releases need in order to mean what they meant.
#pragma once

#include "search/lineage.hpp"
#include "shapemetric/search/embedding.hpp"
#include "storage/cursor.hpp"

namespace shapemetric::storage {

/// A file of format 1, from after its version number on. The fields that format 2 added are filled
/// in, so that whoever takes from the record need not know its age. Only its shapes are still old.
Record read_format_1(Cursor& cursor, const Execution& execution);

/// Turns shapes that `metric` prepared for a file of format 1 into what it prepares now.
void upgrade_shapes(PreparedShapes& shapes, const Metric& metric, const Execution& execution);

/// How an embedding compared shapes before format 3, which is the first to say.
Comparison derive_comparison(const EmbeddingOptions& options, const Metric& metric,
                             const PreparedShapes& references);

/// For an index from before format 3, which has none: a lineage that all its readers agree on.
search::Lineage derive_lineage(const Record& record);

}  // namespace shapemetric::storage
