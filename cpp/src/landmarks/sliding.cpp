#include "shapemetric/landmarks/sliding.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <optional>
#include <stdexcept>

#include "landmarks/superimpose.hpp"
#include "landmarks/tracks.hpp"
#include "shapemetric/core/checks.hpp"
#include "shapemetric/landmarks/procrustes_metric.hpp"
#include "shapemetric/landmarks/thin_plate_spline.hpp"

namespace shapemetric {
namespace {

using Factor = Eigen::LLT<Eigen::MatrixXd>;

// The specimens keep their factorisations between passes while all of them fit in this.
constexpr double kMostKeptBytes = 5e8;
// In one pass a slider moves by at most this share of the landmarks' root mean square radius.
constexpr double kLongestSlide = 0.5;

Cloud as_cloud(const Points& points) {
  Cloud cloud = Cloud::Zero(points.rows(), 3);
  cloud.leftCols(points.cols()) = points;
  return cloud;
}

Cloud normalised(const Cloud& points) {
  return (points.rowwise() - points.colwise().mean()).normalized();
}

// The R for which `from` R' best matches `onto`.
Eigen::Matrix3d rotation(const Cloud& onto, const Cloud& from, Index dim, Handedness hands) {
  Eigen::Matrix3d turn = Eigen::Matrix3d::Identity();
  turn.topLeftCorner(dim, dim) = best_rotation(
      Eigen::MatrixXd(onto.leftCols(dim).transpose().lazyProduct(from.leftCols(dim))), hands);
  return turn;
}

// Half the derivative of each criterion along each freedom.

Vector distance_slope(const Tracks& tracks, const Freedoms& freedoms, const Cloud& reference) {
  Vector slope(freedoms.size());
  for (Index k = 0; k < slope.size(); ++k) {
    const Index point = freedoms.points[k];
    slope(k) = tracks.directions().row(k).dot(tracks.points().row(point) - reference.row(point));
  }
  return slope;
}

Vector bending_slope(const Tracks& tracks, const Freedoms& freedoms, const Matrix& energy) {
  Vector slope(freedoms.size());
  Eigen::RowVector3d force = Eigen::RowVector3d::Zero();
  for (Index k = 0; k < slope.size(); ++k) {
    if (k == 0 || freedoms.points[k] != freedoms.points[k - 1]) {
      force = energy.row(freedoms.points[k]).lazyProduct(tracks.points());
    }
    slope(k) = tracks.directions().row(k).dot(force);
  }
  return slope;
}

// The Gauss-Newton matrix of the bending energy, factorised. A freedom whose direction is zero
// stays. The ridge matters only where sliding costs nothing, as around a circle.
Factor bending_curvature(const Cloud& directions, const Freedoms& freedoms, const Matrix& energy) {
  Eigen::MatrixXd curvature = Eigen::MatrixXd::Zero(freedoms.size(), freedoms.size());
  for (Index j = 0; j < freedoms.size(); ++j) {
    for (Index k = j; k < freedoms.size(); ++k) {
      curvature(k, j) =
          energy(freedoms.points[j], freedoms.points[k]) * directions.row(j).dot(directions.row(k));
    }
  }
  curvature.diagonal().array() += 1e-12 * energy.diagonal().maxCoeff() + 1e-12;
  return Factor(curvature);
}

// One specimen's Newton iteration, at size 1.
class Specimen {
 public:
  Specimen(const Points& shape, const Freedoms& freedoms)
      : tracks(normalised(as_cloud(shape)), freedoms), pinned_(freedoms.on_curves) {}

  void approach(const Cloud& reference, const Freedoms& freedoms) {
    move(-distance_slope(tracks, freedoms, reference));
  }

  // Factorising is most of the work, so it is repeated only when progress is slow.
  void unbend(const Matrix& energy, const Freedoms& freedoms, bool keep_factor) {
    Vector slope = bending_slope(tracks, freedoms, energy);
    Cloud directions = tracks.directions();
    for (Index k = 0; k < freedoms.on_curves; ++k) {
      const bool pinned = tracks.blocked(k, -slope(k));
      if (pinned != pinned_[k]) factor_.reset();
      pinned_[k] = pinned;
      if (!pinned) continue;
      slope(k) = 0;
      directions.row(k).setZero();
    }
    if (!factor_) factor_ = bending_curvature(directions, freedoms, energy);
    const double before = last_.norm();
    move(-factor_->solve(slope));
    if (!keep_factor || (before > 0 && last_.norm() > 0.5 * before)) factor_.reset();
  }

  Tracks tracks;
  // The longest move that the last pass asked for.
  double unrest = 0;

 private:
  // A step that undoes much of the last one has overshot a bend, so later ones are shortened.
  void move(const Vector& steps) {
    if (last_.size() > 0) {
      const double carried = caution_ * steps.dot(last_), length = last_.squaredNorm();
      if (carried < -0.5 * length) caution_ /= 2;
      if (carried > 0.5 * length) caution_ = std::min(1.0, 1.2 * caution_);
    }
    const double limit = kLongestSlide / std::sqrt(tracks.points().rows());
    const double share = caution_ * limit / std::max(steps.cwiseAbs().maxCoeff(), limit);
    last_ = tracks.advance(share * steps);
    unrest = last_.cwiseAbs().maxCoeff() / caution_;
  }

  std::optional<Factor> factor_;
  std::vector<bool> pinned_;
  Vector last_;
  double caution_ = 1;
};

// The first mean, moved by the part of the specimens' average move that crosses its own tangents.
Cloud updated_reference(const Tracks& mean, const Freedoms& freedoms,
                        const std::vector<std::optional<Specimen>>& specimens,
                        const std::vector<Eigen::Matrix3d>& poses) {
  Cloud shift = Cloud::Zero(mean.points().rows(), 3);
  for (std::size_t i = 0; i < poses.size(); ++i) {
    const Tracks& tracks = specimens[i].value().tracks;
    shift += (tracks.points() - tracks.original()).lazyProduct(poses[i]);
  }
  for (Index k = 0; k < freedoms.size(); ++k) {
    auto row = shift.row(freedoms.points[k]);
    row -= row.dot(mean.directions().row(k)) * mean.directions().row(k);
  }
  return normalised(mean.points() + shift / poses.size());
}

}  // namespace

SlidShapes slide_landmarks(const Shapes& shapes, const Sliders& sliders,
                           const SlidingOptions& options, const Execution& execution) {
  if (shapes.empty()) throw std::invalid_argument("there are no shapes to slide");
  const ProcrustesMetric metric({{}, options.reflection});
  const bool fitted = options.reference.size() > 0;
  if (fitted) {
    const PreparedShapes like = metric.prepare({Shape(options.reference, "reference")});
    (void)metric.prepare(shapes, execution.quiet(), &like);
  }
  const Points start = fitted ? options.reference : metric.mean(shapes, execution.quiet()).points;
  const Index count = std::ssize(shapes), landmarks = start.rows(), dim = start.cols();
  const Handedness hands = allowed_hands(options.reflection);
  const Freedoms freedoms(sliders, landmarks, dim);
  const Tracks mean(normalised(as_cloud(start)), freedoms);

  const bool bending = options.criterion == SlidingCriterion::bending;
  const double factor_bytes = 8 * std::pow(freedoms.size(), 2);
  if (bending) check_memory(4 * factor_bytes, "sliding by bending energy");
  const bool keep_factors = factor_bytes * static_cast<double>(count) <= kMostKeptBytes;
  const double seconds = 1e-9 * static_cast<double>(landmarks * freedoms.size());
  std::vector<std::optional<Specimen>> specimens(count);
  std::vector<Eigen::Matrix3d> poses(count);
  parallel_for(count, seconds, execution.quiet(), [&](Index i) {
    const Specimen& specimen = specimens[i].emplace(shapes[i].points, freedoms);
    poses[i] = rotation(specimen.tracks.original(), mean.points(), dim, hands);
  });

  SlidShapes result;
  Cloud reference = mean.points();
  Matrix energy;
  Vector unrest(count);
  bool moved = true;
  while (!result.converged && result.iterations++ < options.max_iterations) {
    if (moved && bending) energy = bending_energy(reference.leftCols(dim));
    parallel_for(count, seconds, execution, [&](Index i) {
      if (!moved && unrest(i) <= options.tolerance) return;
      Specimen& specimen = specimens[i].value();
      if (bending) {
        specimen.unbend(energy, freedoms, keep_factors);
      } else {
        const Eigen::Matrix3d turn = rotation(specimen.tracks.original(), reference, dim, hands);
        specimen.approach(reference.lazyProduct(turn.transpose()), freedoms);
      }
      unrest(i) = specimen.unrest;
    });
    const Cloud next = fitted ? reference : updated_reference(mean, freedoms, specimens, poses);
    moved = (next - reference).cwiseAbs().maxCoeff() > options.tolerance;
    if (moved) reference = next;
    result.converged = !moved && (unrest.array() <= options.tolerance).all();
  }
  result.iterations = std::min(result.iterations, options.max_iterations);

  result.reference = reference.leftCols(dim);
  result.shapes = shapes;
  for (Index i = 0; i < count; ++i) {
    const Tracks& tracks = specimens[i].value().tracks;
    Points& points = result.shapes[i].points;
    const double size = (points.rowwise() - points.colwise().mean()).norm();
    points += size * (tracks.points() - tracks.original()).leftCols(dim);
  }
  return result;
}

Points slide_along_tangents(const Points& shape, const Points& reference, const Sliders& sliders,
                            SlidingCriterion criterion) {
  (void)ProcrustesMetric().prepare({shape, reference});
  const Freedoms freedoms(sliders, shape.rows(), shape.cols());
  const Tracks tracks(as_cloud(shape), freedoms);
  Vector steps = distance_slope(tracks, freedoms, as_cloud(reference));
  if (criterion == SlidingCriterion::bending) {
    const Matrix energy = bending_energy(reference);
    steps = bending_curvature(tracks.directions(), freedoms, energy)
                .solve(bending_slope(tracks, freedoms, energy));
  }
  Points slid = shape;
  for (Index k = 0; k < freedoms.size(); ++k) {
    slid.row(freedoms.points[k]) -= steps(k) * tracks.directions().row(k).head(shape.cols());
  }
  return slid;
}

}  // namespace shapemetric
