// Two curves at one resolution, laid out for the kernel.
#pragma once

#include <array>

#include "kernel/kernel.hpp"
#include "path.hpp"
#include "shapemetric/core/prepared.hpp"

namespace shapemetric::curves {

/// The square-root velocity of one curve, averaged down to n segments and scaled to unit norm.
/// A closed curve is written out twice, so that no index needs a modulo.
class Strip {
 public:
  Strip() = default;
  Strip(PreparedView q, int n, bool closed, bool reversed);

  /// (n or 2 n, dim).
  [[nodiscard]] const double* rows() const { return rows_.data(); }
  /// columns()[axis * stride() + j], with kMargin entries in front and more behind.
  [[nodiscard]] const float* columns() const { return columns_.data() + kMargin; }
  [[nodiscard]] int stride() const { return static_cast<int>(columns_.rows()); }

 private:
  Points rows_;
  Eigen::MatrixXf columns_;
};

/// The path to (n, n) in one lane of a LaneTask's table, moved to start at column `start`.
Path trace_lane(const float* table, int n, int lane, int start);

/// The programme in a band of columns around an earlier path.
class Band {
 public:
  Band(int n, int dim);

  /// Centres the band on a path over `path_segments` segments. A closed one is cut open at the node
  /// that is `cut` of the way along, which frees its old start. Returns the new first node.
  Node follow(const Path& path, int path_segments, double cut);
  /// (n, dim): for the caller to fill with a's rotated rows, from the first node on.
  [[nodiscard]] float* a() { return a_.data() + Index{kLongestStep} * dim_; }
  /// Replaces `path` with the best one in the band.
  void solve(const Kernel& kernel, const Strip& b, bool all_steps, Path& path);

 private:
  int n_, dim_;
  Node start_{};
  Eigen::VectorXf a_;
  Eigen::VectorXi first_column_, choices_;
};

}  // namespace shapemetric::curves
