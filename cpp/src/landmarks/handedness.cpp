#include "shapemetric/landmarks/handedness.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <utility>

#include "landmarks/preshape.hpp"
#include "landmarks/superimpose.hpp"
#include "shapemetric/landmarks/procrustes_metric.hpp"

namespace shapemetric {
namespace {

// The two hands must lie this many standard deviations of thickness apart, and more if few shapes
// show that deviation.
constexpr double kHandsApart = 4.5, kHandsApartForFew = 8;
// A form whose thinnest axis has under this share of its size may simply bend both ways. Its hands
// must lie twice as far apart.
constexpr double kThinnestWithHand = 0.07;
constexpr Index kShapesPerRareMirror = 10;
// Fewer shapes than this may look alike by chance, and make no new shape a sure mirror image.
constexpr Index kFewestForHand = 5;
// Shapes share a form if this many lie within the first mean squared distance of it. Within the
// second, they can hardly be unrelated classes.
constexpr Index kFewestForForm = 10;
constexpr double kLoosestForm = 0.5, kCloseForm = 0.1;

// The squared distances from a form to a shape, and to its mirror image.
struct BothHands {
  double same = 0, mirrored = 0;

  [[nodiscard]] double thickness() const { return std::abs(same - mirrored) / 4; }
  [[nodiscard]] bool is_clear() const {
    return 4 * std::min(same, mirrored) < std::max(same, mirrored);
  }
  [[nodiscard]] bool is_mirrored(double reach) const {
    return mirrored < same - 1e-10 && (is_clear() || mirrored <= reach);
  }
};

std::vector<BothHands> compare_hands(const PreparedShapes& preshapes, PreparedView form,
                                     const Execution& execution) {
  std::vector<BothHands> all(preshapes.size());
  const double seconds = 2 * seconds_to_superimpose(preshapes.rows, preshapes.dim);
  parallel_for(preshapes.size(), seconds, execution.quiet(), [&](Index i) {
    all[i] = with_dimension(preshapes.dim, [&](auto fixed) {
      const auto match = covariance<fixed()>(form, preshapes[i]);
      // The small term keeps rounding from deciding for flat shapes, which have no hand.
      const auto squared_distance = [&](Handedness hand) {
        return 2 - 2 * best_rotation(match, hand).cwiseProduct(match).sum() + 1e-10;
      };
      return BothHands{squared_distance(Handedness::proper),
                       squared_distance(Handedness::mirrored)};
    });
  });
  return all;
}

template <class Test>
std::vector<Index> shapes_where(const std::vector<BothHands>& all, const Test& test) {
  std::vector<Index> indices;
  for (Index i = 0; i < std::ssize(all); ++i) {
    if (test(all[i])) indices.push_back(i);
  }
  return indices;
}

// Whether no shape is nearer to `model`, which is centred, when mirrored. Most samples end with
// this test, which needs no pre-shapes.
bool all_of_one_hand(const Shapes& shapes, const Points& model) {
  return with_dimension(model.cols(), [&](auto fixed) {
    constexpr int kDim = fixed();
    return std::all_of(shapes.begin(), shapes.end(), [&](const Shape& shape) {
      if (shape.points.rows() != model.rows() || shape.points.cols() != model.cols()) return false;
      const Square<kDim> match = covariance<kDim>(view(model), view(shape.points));
      if constexpr (kDim == Eigen::Dynamic) {
        return determinant(match) > 0;
      } else {
        return match.determinant() > 0;
      }
    });
  });
}

// Two rounds towards the mean with reflections are enough to show it.
Points common_form(const PreparedShapes& preshapes, const Execution& execution) {
  Points consensus = preshapes[0];
  for (int round = 0; round < 2; ++round) {
    consensus =
        average_over(preshapes, {0, preshapes.size()}, execution, [&](Index i, Points& sum) {
          sum += rotated_onto(view(consensus), preshapes[i], Handedness::any);
        });
    consensus.normalize();
  }
  return consensus;
}

// A sample beside its common form, which has the hand of most. In a tie it has the first shape's.
struct HandSurvey {
  Hand hand;
  std::vector<BothHands> shapes;
  // The mean squared distance to the form, of whichever hand is nearer.
  double looseness = 0;
  bool is_thin = false, most_are_clear = false, has_form = false;

  HandSurvey(const Shapes& sample, const Execution& execution) {
    const PreparedShapes preshapes = ProcrustesMetric().prepare(sample, execution.quiet());
    Points form = common_form(preshapes, execution.quiet());
    shapes = compare_hands(preshapes, view(form), execution);
    const Index count = preshapes.size();
    if (2 * std::ranges::count_if(shapes, [](auto one) { return one.mirrored < one.same; }) >
        count) {
      form.col(0) *= -1;
      for (BothHands& one : shapes) std::swap(one.same, one.mirrored);
    }

    Eigen::ArrayXd thickness(count), nearest(count);
    for (Index i = 0; i < count; ++i) {
      thickness(i) = shapes[i].thickness();
      nearest(i) = std::min(shapes[i].same, shapes[i].mirrored);
    }
    const double usual = thickness.mean(), spread = std::sqrt((thickness - usual).square().mean());
    looseness = nearest.mean();
    is_thin = std::sqrt(usual) <= kThinnestWithHand;
    most_are_clear = 2 * std::ranges::count_if(shapes, &BothHands::is_clear) > count;
    has_form = most_are_clear || (count >= kFewestForForm && looseness < kLoosestForm);

    // Members reach twice as far as nine in ten of them do. The farthest may be a bad specimen.
    std::sort(nearest.begin(), nearest.end());
    const double apart = (is_thin ? 2 : 1) * (kHandsApart + kHandsApartForFew / std::sqrt(count));
    hand = {from_helmert(form), 2 * nearest(9 * (count - 1) / 10), apart * spread - usual};
  }

  [[nodiscard]] std::vector<Index> mirrored(double reach) const {
    return shapes_where(shapes, [&](BothHands one) { return one.is_mirrored(reach); });
  }
};

}  // namespace

std::optional<Hand> hand_of(const Shapes& shapes, const Execution& execution) {
  if (shapes.empty()) return {};
  const HandSurvey survey(shapes, execution);
  if (!survey.has_form || !survey.mirrored(survey.hand.reach).empty()) return {};
  return std::ssize(shapes) < kFewestForHand ? Hand{survey.hand.form} : survey.hand;
}

Mirrored check_hands(const Shapes& shapes, const Hand& hand, const Execution& execution) {
  const ProcrustesMetric plain;
  const PreparedShapes form = plain.prepare({Shape(hand.form, "reference")});
  if (all_of_one_hand(shapes, plain.restore(form[0]).points)) return {};
  const std::vector<BothHands> all =
      compare_hands(plain.prepare(shapes, execution, &form), form[0], execution);
  const std::vector<Index> sure = shapes_where(all, [&](BothHands one) {
    return one.is_mirrored(hand.reach) && one.thickness() > hand.sure_thickness;
  });
  if (!sure.empty()) return {sure, true};
  return {shapes_where(all, [](BothHands one) { return one.is_mirrored(0); })};
}

Mirrored check_hands(const Shapes& shapes, const Execution& execution) {
  if (shapes.empty()) return {};
  const ProcrustesMetric plain;
  if (all_of_one_hand(shapes, plain.restore(plain.prepare({shapes[0]})[0]).points)) return {};
  const HandSurvey survey(shapes, execution);
  const std::vector<Index> odd = survey.mirrored(survey.hand.reach);
  if (!survey.has_form || odd.empty()) return {};

  // Their mean decides: where thickness varies through nothing, single shapes lie far out too.
  double thickness = 0;
  for (const Index i : odd) thickness += survey.shapes[i].thickness();
  const bool are_apart = thickness > static_cast<double>(odd.size()) * survey.hand.sure_thickness;
  const std::vector<Index> clear =
      survey.most_are_clear ? survey.mirrored(0) : std::vector<Index>();
  if (!are_apart) return {clear};
  if (kShapesPerRareMirror * std::ssize(odd) <= std::ssize(shapes)) return {odd, true};
  // Many shapes may be a class of another form, unless they are thick and clearly mirrored.
  if (2 * clear.size() > odd.size()) return {odd, !survey.is_thin};
  return {survey.looseness < kCloseForm ? odd : clear};
}

std::vector<Index> find_mirrored(const Shapes& shapes, const Shape& reference,
                                 const Execution& execution) {
  return check_hands(shapes, Hand{reference.points}, execution).indices;
}

std::vector<Index> find_mirrored(const Shapes& shapes, const Execution& execution) {
  return check_hands(shapes, execution).indices;
}

}  // namespace shapemetric
