// Finding mirror images among landmark configurations, such as left wings among right ones.
//
// A shape's thickness is a quarter of the gap between the squared distances of its two hands from a
// common form. That is about the product of its own thinnest axis and the form's. A thin shape also
// changes its hand by bending the other way, and so does one of a sample in which thickness varies
// all the way down to nothing. So a mirror image is sure only where the two hands lie far apart.
//
// Shapes that ProcrustesMetric refuses may throw std::invalid_argument.
#pragma once

#include <optional>
#include <vector>

#include "shapemetric/core/parallel.hpp"

namespace shapemetric {

/// What tells the mirror images of a sample's members. With only a form, none is sure.
struct Hand {
  Points form;
  /// A shape counts as mirrored if its mirror image is nearer the form than it is itself, and
  /// either less than half as far, or within this squared distance, as members are.
  double reach = 0;
  /// From this thickness on, that is sure. No shape has more than 1/2.
  double sure_thickness = 1;
};

struct Mirrored {
  std::vector<Index> indices = {};
  /// Whether they can hardly be anything else.
  bool sure = false;
};

/// The hand that the shapes share. Nothing if they have both, or no common form.
std::optional<Hand> hand_of(const Shapes& shapes, const Execution& execution = {});

/// The shapes that are mirror images of those that gave `hand`. If any is sure, only those.
Mirrored check_hands(const Shapes& shapes, const Hand& hand, const Execution& execution = {});

/// The shapes of the rarer hand; in a tie, of the hand that appears later. None in a sample with no
/// common form.
Mirrored check_hands(const Shapes& shapes, const Execution& execution = {});

/// The indices of the shapes that are or may be mirror images: of `reference`, or of the rest.
std::vector<Index> find_mirrored(const Shapes& shapes, const Shape& reference,
                                 const Execution& execution = {});
std::vector<Index> find_mirrored(const Shapes& shapes, const Execution& execution = {});

}  // namespace shapemetric
