// Two curves at one resolution, laid out for the kernel, and the two programmes on them.
#pragma once

#include <array>

#include "kernel/kernel.hpp"
#include "path.hpp"
#include "shapemetric/core/prepared.hpp"

namespace shapemetric::curves {

/// A square-root velocity in float32, averaged down to n segments and scaled to unit norm.
/// A closed curve is written out twice, so that no index needs a modulo.
class Strip {
 public:
  Strip() = default;
  Strip(PreparedView q, int n, bool closed);

  /// The same curve run backwards.
  [[nodiscard]] Strip reversed() const;
  [[nodiscard]] Columns from(int segment) const {
    return {values_.data() + kMargin + segment, static_cast<int>(values_.rows())};
  }

 private:
  Eigen::MatrixXf values_;
};

/// The programme from kLanes starts or rotations at once, over the whole grid.
class Lanes {
 public:
  Lanes(const Kernel& kernel, int n, int dim, bool closed, int spacing);

  /// Puts b's segment start + k * spacing against a's first in lane k, if the curves are closed.
  void load(const Strip& a, const Strip& b, int start);
  /// (kLanes, dim * dim), each row a matrix read row by row. load() leaves the covariance of each
  /// lane's rigid match here, for the caller to replace with a rotation. An open curve's lanes all
  /// have one start, so they get the covariances with b slid by -kLanes / 2, and so on.
  Eigen::MatrixXf& matrices() { return matrices_; }
  /// Returns each lane's inner product.
  std::array<float, kLanes> solve();
  /// A solved lane's path, and the row-major covariance along it.
  void trace(int lane, Path& path, float* covariance) const;

 private:
  const Kernel& kernel_;
  bool closed_;
  int spacing_, start_ = 0;
  Pair pair_;
  Eigen::MatrixXf matrices_, spaced_;
  Eigen::VectorXf turned_, table_;
  Eigen::VectorXi place_, row_;
};

/// The programme in a band of kLanes columns around an earlier path.
class Band {
 public:
  Band(const Kernel& kernel, int n, int dim, bool closed);

  /// Replaces `path`, which may be over fewer segments, with the best one near it under the
  /// row-major `matrix`, and that with the covariance along it. A closed path is cut open at its
  /// middle, which frees its old start. Quick steps cannot follow a path made of all steps.
  void improve(const Strip& a, const Strip& b, bool all_steps, Path& path, float* matrix);

 private:
  Node centre_on(const Path& path);

  const Kernel& kernel_;
  int n_, dim_;
  bool closed_;
  Eigen::VectorXf centres_, turned_, table_;
  Eigen::VectorXi first_column_, row_;
};

}  // namespace shapemetric::curves
