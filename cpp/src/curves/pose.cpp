#include "pose.hpp"

#include <algorithm>
#include <stdexcept>

#include "shapemetric/core/rotation.hpp"

namespace shapemetric::curves {
namespace {

template <int Dim>
using Rows = Eigen::Map<const Eigen::Matrix<double, Eigen::Dynamic, Dim, Eigen::RowMajor>>;

// Which end the curve bends more towards. Reversing negates it, and no rotation changes it.
template <int Dim>
double lean(const Rows<Dim>& rows) {
  double sum = 0;
  for (Index i = 1; i < rows.rows(); ++i) {
    sum += static_cast<double>(2 * i - rows.rows()) * rows.row(i).dot(rows.row(i - 1));
  }
  return sum;
}

template <int Dim>
void choose_pose(Posed& posed, bool rotation) {
  using Row = Eigen::Matrix<double, 1, Dim>;
  const Index n = posed.q.rows(), dim = posed.q.cols();
  const Rows<Dim> rows(posed.original.data(), n, dim);
  // A symmetric curve's lean is a rounding error, of either sign.
  const bool reversed = lean<Dim>(rows) < -1e-9;
  const auto row = [&](Index i) {
    return (reversed ? -1.0 : 1.0) * rows.row(reversed ? n - 1 - i : i);
  };

  // Gram-Schmidt on the first segments that point somewhere new. The coordinate axes fill in the
  // directions that the curve does not use.
  Eigen::Matrix<double, Dim, Dim> frame = Eigen::Matrix<double, Dim, Dim>::Identity(dim, dim);
  const double least = 1e-4 / static_cast<double>(n);
  Index used = 0;
  for (Index axes = 0; rotation && axes < dim; ++used) {
    Row next = used < n ? Row(row(used)) : Row(Row::Unit(dim, used - n));
    // Twice over, as once leaves the axes orthogonal to 1e-12 only.
    for (Index k = 0; k < 2 * axes; ++k) {
      next -= next.dot(frame.col(k % axes)) * frame.col(k % axes).transpose();
    }
    if (next.squaredNorm() > least) frame.col(axes++) = next.normalized().transpose();
  }
  posed.change = {reversed, determinant(frame) < 0};
  // A flat curve has no handedness of its own.
  if (used > n && posed.change.mirrored) {
    frame.col(dim - 1) *= -1;
    posed.change.mirrored = false;
  }
  posed.frame = frame;
  for (Index i = 0; i < n; ++i) Row::Map(posed.q.row(i).data(), dim) = row(i).lazyProduct(frame);
}

}  // namespace

Posed::Posed(PreparedView prepared, const ElasticOptions& options)
    : original(prepared),
      q(prepared.rows(), prepared.cols()),
      smoothness(curves::smoothness(prepared)),
      directed(options.closed && is_anticlockwise(prepared) && !has_clockwise_lobe(prepared)),
      strips(view(q), options.closed) {
  const auto choose = q.cols() == 2   ? choose_pose<2>
                      : q.cols() == 3 ? choose_pose<3>
                                      : choose_pose<Eigen::Dynamic>;
  choose(*this, options.rotation);
}

// The curve's likeness to itself falls as it is slid along itself. This is the most that it then
// regains, as a share of the fall. The size of a covariance is a likeness that needs no rotation.
double Posed::repetition(const Kernel& kernel) {
  if (repetition_) return *repetition_;
  const int n = std::min(static_cast<int>(q.rows()), kMostRigidSegments), slides = 3 * n / 8 + 1;
  const Eigen::MatrixXf covariances =
      rigid_covariances(kernel, strips.at(n), strips.at(n), n, slides);
  const Eigen::VectorXf likeness = covariances.topRows(slides).rowwise().norm();
  // A circle's likeness moves by rounding alone.
  constexpr float kRounding = 1e-5F;
  float least = likeness[0], most = 0;
  for (const float value : likeness) {
    least = std::min(least, value);
    most = std::max(most, (value - least) / (likeness[0] - least + kRounding));
  }
  return repetition_.emplace(most);
}

std::vector<Variant> posed_variants(const Posed& a, const Posed& b, const ElasticOptions& options) {
  std::vector<Variant> all = variants(options, a.directed && b.directed);
  for (Variant& variant : all) variant = variant ^ a.change ^ b.change;
  // In one order, however the originals lay.
  std::sort(all.begin(), all.end());
  return all;
}

double smoothness(PreparedView q) {
  if (!(q.squaredNorm() < 1.01)) {
    throw std::invalid_argument("a prepared curve is damaged: it must be finite, with unit norm");
  }
  const Index size = q.size() - q.cols();
  return Vector::Map(q.data(), size).dot(Vector::Map(q.data() + q.cols(), size));
}

}  // namespace shapemetric::curves
