// Species that are related by a tree, under Brownian motion.
#pragma once

#include "shapemetric/statistics/shuffles.hpp"

namespace shapemetric {

/// C(i, j) is the length of the path from the root that species i and j share. It is never formed:
/// every operation walks the tree. Each takes Y, (species, coordinates).
class Phylogeny {
 public:
  /// Node 0 is the root, and every other node comes after its parent. `lengths` holds the branch
  /// above each node, and `tips` each species' node. Pagel's `lambda` multiplies C's off-diagonal.
  Phylogeny(Indices parents, Vector lengths, Indices tips, double lambda = 1);

  /// This tree, with C's off-diagonal multiplied by `lambda`.
  [[nodiscard]] Phylogeny with_lambda(double lambda) const;
  /// This tree, whose `whiten` takes the species in this order, in place of that of their rows.
  [[nodiscard]] Phylogeny with_order(Indices order) const;

  struct Contrasts {
    /// (species - 1, coordinates): independent rows of equal variance, in which a constant is 0.
    Matrix rows;
    /// The sum of the logarithms of the variances that they were divided by.
    double log_variances = 0;
  };
  /// Felsenstein's contrasts. They are quicker than `whiten`, but belong to no one species.
  [[nodiscard]] Contrasts contrasts(const Matrix& values) const;

  /// L^-1 Y, where C = L L' and L is lower triangular. Its rows are independent, so an ordinary
  /// linear model of whitened responses on a whitened design is generalised least squares.
  /// Its sums of squares do not depend on the species' order, but its single rows do.
  [[nodiscard]] Matrix whiten(const Matrix& values) const;
  /// (nodes, coordinates): the likeliest value at every node. The root's is the generalised mean.
  [[nodiscard]] Matrix ancestors(const Matrix& values) const;
  /// C Y.
  [[nodiscard]] Matrix times(const Matrix& values) const;
  /// The trace of C.
  [[nodiscard]] double total_height() const;

 private:
  void check(const Matrix& values) const;

  Indices parents_, tips_, order_;
  Vector lengths_, heights_;
};

/// The lambda from 0 to 1 that makes the residuals of `values` after `design`, (species, columns),
/// likeliest. The design is given an intercept. The likelihood is the restricted one, of
/// coordinates that share one lambda and count in proportion to their variance, as they do in a sum
/// of squares.
double likeliest_lambda(const Matrix& values, const Matrix& design, const Phylogeny& tree,
                        const Execution& execution = {});

/// Blomberg's K for many coordinates (Adams 2014), judged by shuffling the species. It is 1 if they
/// resemble their relatives as much as Brownian motion predicts.
TestResult phylogenetic_signal(const Matrix& values, const Phylogeny& tree,
                               const Shuffles& shuffles = {}, const Execution& execution = {});

enum class PhylogeneticAxes {
  /// Ordinary principal components.
  ordinary,
  /// Those of the evolutionary covariance, about the generalised mean.
  gls,
  /// The same, with the whitened data as the species' scores.
  whitened,
  /// The axes of most phylogenetic signal: the singular vectors of C times the centred data.
  aligned,
};

struct PhylogeneticComponents {
  Eigen::RowVectorXd centre;
  /// (coordinates, components), orthonormal.
  Matrix axes;
  Vector variances;
  /// Of the species, and of every node of the tree.
  Matrix scores, node_scores;
};

PhylogeneticComponents phylogenetic_pca(const Matrix& values, const Phylogeny& tree,
                                        PhylogeneticAxes method = PhylogeneticAxes::ordinary,
                                        const Execution& execution = {});

}  // namespace shapemetric
