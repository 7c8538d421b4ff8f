#include "storage/migrations.hpp"

#include <algorithm>

#include "shapemetric/core/interruptible.hpp"
#include "shapemetric/landmarks/procrustes_metric.hpp"
#include "shapemetric/storage/metrics.hpp"
#include "storage/checksum.hpp"
#include "storage/format_1_basis.hpp"

namespace shapemetric {

Parameters upgrade_parameters(const std::string& class_name, Parameters stored) {
  // For each parameter that came later than its metric, what the metric did before it existed.
  // These never change, whatever becomes of the options' defaults.
  static const std::map<std::string, Parameters> kBefore = {
      {"ElasticMetric", {{"effort", std::string("normal")}, {"sampling", std::string("farthest")}}},
      {"ProcrustesMetric", {{"point_names", std::vector<std::string>()}}},
  };
  if (const auto before = kBefore.find(class_name); before != kBefore.end()) {
    stored.insert(before->second.begin(), before->second.end());
  }
  return stored;
}

namespace storage {
namespace {

template <class T>
void read_in_line(Cursor& cursor, double wanted, std::vector<T>& values,
                  const Execution& execution) {
  cursor.require(wanted * (kIsText<T> ? sizeof(std::uint32_t) : sizeof(T)));
  const auto count = static_cast<std::size_t>(wanted);
  if (!kIsText<T>) values.reserve(count);
  for (std::size_t begin = 0; begin < count; begin = values.size()) {
    values.resize(std::min(count, begin + kPieceBytes / sizeof(T)));
    if constexpr (kIsText<T>) {
      for (T& text : std::span(values).subspan(begin)) text = cursor.text();
    } else {
      cursor.read(values.data() + begin, (values.size() - begin) * sizeof(T));
    }
    execution.poll();
  }
}

void add_field(Record& record, const std::string& name, Field field) {
  if (!record.fields.emplace(name, std::move(field)).second) damaged("a field is repeated");
}

void add_fields_of_format_2(Record& record) {
  using Texts = std::vector<std::string>;
  using Integers = std::vector<std::int64_t>;
  const bool is_index = record.kind == "ShapeIndex";
  if (is_index || record.kind == "NystromEmbedding") {
    // Version 0.1 did not smooth masks, and queries must go on being read as the shapes were.
    add_field(record, "options.origin", {{}, Texts{R"({"reading": {"smooth": 0}})"}});
    // Its indexes embedded by the exact distance, and compared fewer candidates.
    add_field(record, "options.for_search", {{}, Integers{0}});
  }
  if (is_index) {
    add_field(record, "column_names", {{0}, Texts()});
    add_field(record, "column_types", {{0}, Integers()});
    add_field(record, "removed", {{0}, Integers()});
  }
}

}  // namespace

// Each array follows its description at once, and one checksum covers the whole file.
Record read_format_1(Cursor& cursor, const Execution& execution) {
  Record record{cursor.text(), {}, 1};
  for (std::string name = cursor.text(); !name.empty(); name = cursor.text()) {
    const StoredArray array = cursor.description();
    Field field{array.sizes, no_values(array.type)};
    std::visit(
        [&](auto& values) { read_in_line(cursor, value_count(array.sizes), values, execution); },
        field.values);
    add_field(record, name, std::move(field));
  }
  record.fingerprint = cursor.checksum();
  cursor.verify();
  cursor.check_end();
  add_fields_of_format_2(record);
  return record;
}

// With weights, format 1 holds diag(values)^(1/2) V' z. V times that is the symmetric root times z.
void upgrade_shapes(PreparedShapes& shapes, const Metric& metric, const Execution& execution) {
  const auto* procrustes = dynamic_cast<const ProcrustesMetric*>(&metric);
  if (procrustes == nullptr || procrustes->options().weights.size() == 0) return;
  const Matrix basis = run_interruptibly(
      execution, [weights = procrustes->options().weights] { return format_1_basis(weights); });
  const Index stride = shapes.rows * shapes.dim;
  parallel_for(shapes.size(), 1e-9 * static_cast<double>(shapes.rows * stride), execution.quiet(),
               [&](Index i) {
                 const Points turned = basis * Points(shapes[i]);
                 std::copy_n(turned.data(), stride, shapes.values.data() + i * stride);
               });
}

// Format 2's indexes cut the search for a far reference short, which gave distances a little too
// high, as fine estimates are.
Comparison derive_comparison(const EmbeddingOptions& options, const Metric& metric,
                             const PreparedShapes& references) {
  if (options.rough) return Comparison::rough;
  const bool estimated = options.for_search && references.size() > 0 &&
                         metric.estimator(references.rows, references.dim);
  return estimated ? Comparison::fine_estimate : Comparison::exact;
}

// The embedding stands for the identity, and the whole content for a single change.
search::Lineage derive_lineage(const Record& record) {
  const auto checksum_of = [&](const std::string& name) -> search::Stamp {
    const auto found = record.fields.find(name);
    if (found == record.fields.end() || !found->second.holds<double>()) return 0;
    const auto& values = std::get<std::vector<double>>(found->second.values);
    return crc32({reinterpret_cast<const char*>(values.data()), sizeof(double) * values.size()});
  };
  return {.identity = (checksum_of("references") << 31) ^ checksum_of("projection"),
          .changes = {record.fingerprint}};
}

}  // namespace storage
}  // namespace shapemetric
