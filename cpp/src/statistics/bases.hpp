// Orthonormal bases of a design's columns.
#pragma once

#include <functional>
#include <vector>

#include "shapemetric/statistics/shuffles.hpp"

namespace shapemetric {

/// The orthonormal columns of `basis`, followed by what `columns` add to their span.
/// `kept` receives the numbers of the columns that added something.
Matrix extended(const Matrix& basis, const Matrix& columns, const Execution& execution,
                Indices* kept = nullptr);

/// B, (n, size): an orthonormal basis whose span holds the design, and whose every column lives in
/// one cell. A row has one nonzero entry, and one more per covariate, however many levels the
/// factors have, so a product with B is about as quick as adding up the rows.
class CellBasis {
 public:
  CellBasis(const Matrix& design, const Indices& cells, const Execution& execution);

  /// P' B, where row i of P Z is row order[i] of Z. Projecting on it is projecting P Z on B.
  [[nodiscard]] CellBasis shuffled(const Indices& order) const;
  /// B' Z.
  [[nodiscard]] Matrix project(const Matrix& rows) const;
  /// B C.
  [[nodiscard]] Matrix expand(const Matrix& coordinates) const;
  /// The function that takes C to B' A C, for the basis A of `other`. It refers to both.
  [[nodiscard]] std::function<Matrix(const Matrix&)> projector(const CellBasis& other) const;

 private:
  CellBasis() = default;

  struct Span {
    Index begin = 0, size = 0;
  };
  Index size_ = 0;
  /// For each row, where its nonzero entries stand, and their values.
  std::vector<Span> spans_;
  Matrix entries_;
};

}  // namespace shapemetric
