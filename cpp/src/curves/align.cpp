// A match, written out as two polylines that correspond row by row.
#include <algorithm>
#include <utility>

#include "match.hpp"
#include "resample.hpp"
#include "shapemetric/curves/elastic_metric.hpp"
#include "srvf.hpp"

namespace shapemetric {

Alignment ElasticMetric::align(const Shape& a, const Shape& b) const {
  const PreparedShapes pair = prepare({a, b});
  Alignment result = prepared_align(pair[0], pair[1]);
  result.place(curves::resampled_placement(a.points, options_),
               curves::resampled_placement(b.points, options_));
  return result;
}

Alignment ElasticMetric::prepared_align(PreparedView a, PreparedView b) const {
  const int n = options_.resolution;
  const curves::Match match = curves::best_match(a, b, options_);
  const Points vertices_a = restore(a).points;
  Points vertices_b = restore(b).points.lazyProduct(match.rotation.transpose());
  if (match.reversed) vertices_b.colwise().reverseInPlace();

  // How much of its segment of a and of b lies before each piece. A path's node begins both.
  std::vector<curves::Piece> pieces = curves::pieces(match.path, n);
  const Index count = std::ssize(pieces);
  Eigen::Array2d before(0, 0);
  Index first = 0;
  for (Index k = 0; k < count; ++k) {
    curves::Piece& piece = pieces[k];
    if (k > 0 && piece.i != pieces[k - 1].i) before[0] = 0;
    if (k > 0 && piece.j != pieces[k - 1].j) before[1] = 0;
    if (piece.i == 0 && before[0] == 0) first = k;
    before[0] += std::exchange(piece.share_a, before[0]);
    before[1] += std::exchange(piece.share_b, before[1]);
  }
  // Rows start at a's first vertex, wherever the search cut a closed curve open.
  std::rotate(pieces.begin(), pieces.begin() + first, pieces.end());
  pieces.push_back(options_.closed ? pieces.front() : curves::Piece{n - 1, n - 1, 1, 1});

  Alignment result{match.distance, match.rotation, Points(count + 1, a.cols()),
                   Points(count + 1, a.cols()), Matrix(count + 1, 2)};
  for (Index k = 0; k <= count; ++k) {
    const auto [i, j, share_a, share_b] = pieces[k];
    result.reference.row(k) =
        vertices_a.row(i) + share_a * (vertices_a.row(i + 1) - vertices_a.row(i));
    result.aligned.row(k) =
        vertices_b.row(j) + share_b * (vertices_b.row(j + 1) - vertices_b.row(j));
    result.warp.row(k) << (i + share_a) / n, (j + share_b) / n;
    for (Index curve = 0; k > 0 && curve < 2; ++curve) {
      if (result.warp(k, curve) < result.warp(k - 1, curve)) result.warp(k, curve) += 1;
    }
  }
  if (match.reversed) result.warp.col(1) = 1 - result.warp.col(1).array();
  return result;
}

}  // namespace shapemetric
