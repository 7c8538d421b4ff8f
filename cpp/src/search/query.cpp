#include "search/query.hpp"

#include <stdexcept>

namespace shapemetric::search {

Neighbors answer(const NystromEmbedding& embedding, const Entries& entries,
                 const PreparedShapes& queries, Index k, const SearchOptions& options,
                 const Execution& execution) {
  if (options.diffusion) throw std::invalid_argument("diffusion is not available");
  Neighbors neighbors = no_neighbors(queries.size(), k);
  const Matrix coordinates = embedding.transform(queries, execution);
  const Index rerank = options.rerank < 0 ? 50 + 5 * k : options.rerank;
  parallel_for(queries.size(), 1e-3, execution, [&](Index q) {
    const Eigen::VectorXf query = coordinates.row(q).cast<float>();
    Hits hits = entries.nearest(query.data(), std::max(k, rerank));
    if (rerank > 0) {
      for (Hit& hit : hits) {
        hit.distance = embedding.metric().prepared_distance(queries[q], entries.shape(hit.index));
      }
      std::sort(hits.begin(), hits.end());
    }
    set_row(neighbors, q, hits);
  });
  return neighbors;
}

}  // namespace shapemetric::search
