#include "faces/pose.hpp"

#include <algorithm>
#include <optional>

#include "faces/depth.hpp"
#include "faces/nose.hpp"
#include "faces/proportions.hpp"
#include "faces/schematic.hpp"

namespace shapemetric::faces {
namespace {

// Lengths are in the schematic's millimetres. How far a face typically lies from each:
constexpr double kFromSchematic = 3, kFromMirror = 1;
// The y at which the eye sockets end.
constexpr double kBrows = 42;
// Holds the amount of each of the schematic's parts near 1.
constexpr double kStiffness = 0.01;
// Hold the schematic's nose tip to the face's.
constexpr double kTipPullAcross = 0.002, kTipPullUp = 0.1;

// A Step, and the change in each part.
using Unknowns = Column<12>;

struct Fit {
  Frame frame;
  Parts changes = Parts::Zero();
};

const Samples& samples() {
  static const Samples all = schematic_face(3);
  return all;
}

std::vector<double> gaps_to(const DepthImage& image, const Fit& fit) {
  std::vector<double> gaps;
  for (const Sample& sample : samples()) {
    gaps.push_back(image.gap(fit.frame, sample.point) - fit.changes.dot(sample.parts));
  }
  return gaps;
}

// The gaps at mirrored points are split into their mean and their difference. The difference does
// not depend on the schematic, and fixes the plane of symmetry. The mean fixes pitch and size, and
// one side can stand for it, so a missing side barely moves the result. The amounts of the
// schematic's parts are fitted too, so that a long nose is not taken for a large face.
Unknowns gauss_newton_step(const DepthImage& image, const Fit& fit) {
  Unknowns holds, wanted = Unknowns::Zero(), sideways = Unknowns::Zero();
  holds.head<7>() = 1e-3 * step_sizes().cwiseAbs2().cwiseInverse();
  holds.segment<2>(3) = Vector2d(kTipPullAcross, kTipPullUp);
  holds.tail<5>().setConstant(kStiffness);
  wanted.segment<2>(3) = nose_tip(image, fit.frame).head<2>();
  wanted.tail<5>() = -fit.changes;
  sideways.segment<3>(1).setOnes();  // Yaw, roll and x.

  Square<12> normal = holds.asDiagonal();
  Unknowns pull = holds.cwiseProduct(wanted);
  const auto add = [&](const Unknowns& weighted, const Unknowns& motions, double gap) {
    normal += weighted.lazyProduct(motions.transpose());
    pull += gap * weighted;
  };
  const std::vector<double> gaps = gaps_to(image, fit);
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    const Sample& sample = samples()[i];
    const double gap = gaps[i], odd = (gap - gaps[gaps.size() - 1 - i]) / 2;
    const bool paired = !std::isnan(odd);
    if (std::isnan(gap) || (paired && 2 * i >= gaps.size())) continue;  // A pair is added once.
    Unknowns motions;
    motions.head<7>() = motion(sample.point, sample.normal);
    motions.tail<5>() = sample.parts;
    const Unknowns odd_motions = motions.cwiseProduct(sideways),
                   even_motions = motions - odd_motions;
    const auto weight = [&](double typical, double left) {
      return 2 * sample.weight / sample.normal.squaredNorm() / (square(typical) + square(left));
    };
    if (paired) {
      add(weight(kFromSchematic, gap - odd) * even_motions, even_motions, gap - odd);
      add(weight(kFromMirror, odd) * odd_motions, odd_motions, odd);
    } else {  // Where only one side is seen the schematic has a small say in the plane as well.
      add(weight(kFromSchematic, gap) * (even_motions + 0.02 * odd_motions), motions, gap);
    }
  }
  return solve(normal, pull);
}

// The schematic face fitted to a nearly frontal image.
std::optional<Fit> fit_to(const DepthImage& image) {
  Fit fit;
  Unknowns step = Unknowns::Zero();
  for (int round = 0; round < 15; ++round) {
    step = 0.2 * step + gauss_newton_step(image, fit);  // The momentum saves steps.
    if (!step.allFinite()) return {};
    const double size = step.head<7>().cwiseQuotient(step_sizes()).cwiseAbs().maxCoeff();
    step /= std::max(1.0, 2 * size);
    fit = {fit.frame.moved(step.head<7>()), fit.changes + step.tail<5>()};
    if (size < 3e-3) break;
  }
  return fit;
}

}  // namespace

Face settle(const Mesh& mesh, Frame frame) {
  for (int attempt = 0;; ++attempt) {  // Until the view is frontal, and so free of the first guess.
    DepthImage image(mesh.seen_in(frame), mesh.triangles, {-64, kChin}, {64, 88}, 1.5);
    image.remove_pits(6, 8);
    image.smooth(1.2);
    const std::optional<Fit> fit = fit_to(image);
    if (!fit) return {};
    frame = frame.then(fit->frame);
    const Matrix3d change = fit->frame.scale * fit->frame.axes - Matrix3d::Identity();
    if (attempt == 3 || (attempt > 0 && change.cwiseAbs().maxCoeff() < 0.04)) {
      const Vector3d tip = nose_tip(image, fit->frame);
      frame.origin = frame.place(tip);
      if (!frame.origin.allFinite()) return {};
      const std::vector<double> gaps = gaps_to(image, {fit->frame});
      return {frame, compare(samples(), gaps), compare(samples(), gaps, kBrows),
              disproportion(image, fit->frame),
              prominence(image, fit->frame.then({.origin = tip}))};
    }
  }
}

}  // namespace shapemetric::faces
