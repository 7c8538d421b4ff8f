// A pose that a curve's shape alone fixes. The search rounds to float32, and near-ties would fall
// either way with the input's pose; in this one, every copy of a curve rounds to the same numbers.
#pragma once

#include "candidate.hpp"
#include "srvf.hpp"

namespace shapemetric::curves {

/// q = (reversed ? reversed(original) : original) * frame, using only freedom that the options
/// give.
template <int Dim>
struct Posed {
  Points q;
  Square<Dim> frame;
  bool reversed = false;

  Posed(PreparedView original, const ElasticOptions& options)
      : q(original.rows(), original.cols()), frame(Square<Dim>::Identity(q.cols(), q.cols())) {
    // A closed planar curve stays anticlockwise, so it is mirrored just when it is reversed.
    const bool oriented = options.closed && q.cols() == 2;
    const bool may_reverse =
        oriented ? options.reflection && options.rotation : !options.closed && options.reversal;
    const Rows rows(original.data(), q.rows(), q.cols());
    reversed = may_reverse && lean(rows) < 0;
    if (options.rotation) {
      choose_frame(rows);
      const bool mirrored = determinant(frame) < 0;
      if ((oriented || !options.reflection) && mirrored != (oriented && reversed)) {
        frame.col(q.cols() - 1) *= -1;
      }
    }
    for (Index i = 0; i < q.rows(); ++i) {
      Row::Map(q.row(i).data(), q.cols()) = row(rows, i).lazyProduct(frame);
    }
  }

 private:
  using Row = Eigen::Matrix<double, 1, Dim>;
  using Rows = Eigen::Map<const Eigen::Matrix<double, Eigen::Dynamic, Dim, Eigen::RowMajor>>;

  [[nodiscard]] auto row(const Rows& rows, Index i) const {
    return (reversed ? -1.0 : 1.0) * rows.row(reversed ? rows.rows() - 1 - i : i);
  }

  // Which end the curve bends more towards. Reversing negates it, and no rotation changes it.
  static double lean(const Rows& rows) {
    double sum = 0;
    for (Index i = 1; i < rows.rows(); ++i) {
      sum += static_cast<double>(2 * i - rows.rows()) * rows.row(i).dot(rows.row(i - 1));
    }
    return sum;
  }

  // Gram-Schmidt on the first segments that point somewhere new. The coordinate axes fill in the
  // directions that the curve does not use.
  void choose_frame(const Rows& rows) {
    const Index n = rows.rows(), dim = rows.cols();
    const double least = 1e-4 / static_cast<double>(n);
    for (Index i = 0, axes = 0; axes < dim; ++i) {
      Row next = i < n ? Row(row(rows, i)) : Row(Row::Unit(dim, i - n));
      // Twice over, as once leaves the axes orthogonal to 1e-12 only.
      for (Index k = 0; k < 2 * axes; ++k) {
        next -= next.dot(frame.col(k % axes)) * frame.col(k % axes).transpose();
      }
      if (next.squaredNorm() > least) frame.col(axes++) = next.normalized().transpose();
    }
  }
};

}  // namespace shapemetric::curves
