// Fragments: an open curve against the best arc of a closed one.
#include <algorithm>
#include <stdexcept>

#include "arc.hpp"
#include "resample.hpp"
#include "shapemetric/curves/elastic_metric.hpp"
#include "srvf.hpp"

namespace shapemetric {
namespace {

// The metric between a fragment and an arc.
ElasticMetric open_metric(ElasticOptions options) {
  if (!options.closed) {
    throw std::invalid_argument(
        "fragments are matched to closed outlines, but this metric's curves are open");
  }
  // An arc of about half the outline has half its segments, and finer detail would match nothing.
  // The search for the arc needs this many at least.
  constexpr int kLeastSegments = 50;
  options.closed = false;
  options.reversal = true;
  options.resolution = std::max(options.resolution / 2, kLeastSegments);
  return ElasticMetric(options);
}

void check_fragment(const Points& given) {
  // At this size no square overflows.
  const Points points = given / given.cwiseAbs().maxCoeff();
  const Index n = points.rows() - 1;
  const Vector steps = (points.bottomRows(n) - points.topRows(n)).rowwise().norm();
  const double length = steps.sum(), gap = (points.row(n) - points.row(0)).norm();
  // An outline need not repeat its first point: then the gap is one more step.
  const double step = std::max({steps[0], steps[n - 1], steps.mean()});
  if (gap <= std::min(1.5 * step, 0.1 * length)) {
    throw std::invalid_argument("it is closed: its ends meet, but a fragment is an open curve");
  }
  // As straight as 20 degrees of a circle.
  if (gap > 0.995 * length) {
    throw std::invalid_argument("it is too short or too straight to be told from other fragments");
  }
}

void check_dimensions(PreparedView part, PreparedView whole) {
  if (part.cols() == whole.cols()) return;
  throw std::invalid_argument("the fragment has " + std::to_string(part.cols()) +
                              " dimensions, but the outline has " + std::to_string(whole.cols()));
}

}  // namespace

Points ElasticMetric::prepare_part(const Shape& fragment) const {
  constexpr Index kLeastPoints = 4;
  const ElasticMetric open = open_metric(options_);
  if (fragment.points.rows() < kLeastPoints) {
    throw std::invalid_argument("it is too short: a fragment needs at least " +
                                std::to_string(kLeastPoints) + " points, not " +
                                std::to_string(fragment.points.rows()));
  }
  Points part = open.prepare_one(fragment);
  check_fragment(fragment.points);
  return part;
}

double ElasticMetric::part_distance(PreparedView part, PreparedView whole) const {
  check_dimensions(part, whole);
  const ElasticMetric open = open_metric(options_);
  const curves::Arc arc = curves::best_arc(part, whole, options_);
  const Points points = curves::points_along(restore(whole).points, arc, open.options().resolution);
  return open.prepared_distance(part, view(curves::to_srvf(points)));
}

Alignment ElasticMetric::match_part(const Shape& fragment, const Shape& outline) const {
  const ElasticMetric open = open_metric(options_);
  const auto named = [](const Shape& shape, const std::string& role, const auto& prepare) {
    try {
      return prepare(shape);
    } catch (const std::invalid_argument& error) {
      const std::string name = shape.name.empty() ? "" : " '" + shape.name + "'";
      throw std::invalid_argument(role + name + ": " + error.what());
    }
  };
  const Points part =
      named(fragment, "the fragment", [&](const Shape& x) { return prepare_part(x); });
  const Points whole =
      named(outline, "the outline", [&](const Shape& x) { return prepare_one(x); });
  check_dimensions(view(part), view(whole));

  const curves::Arc arc = curves::best_arc(view(part), view(whole), options_);
  const Points points =
      curves::points_along(restore(view(whole)).points, arc, open.options().resolution);
  Alignment result = open.prepared_align(view(part), view(curves::to_srvf(points)));
  result.warp.col(1) = arc.start + arc.length * result.warp.col(1).array();
  result.place(
      curves::resampled_placement(fragment.points, open.options()),
      curves::placement_within(curves::resampled_placement(outline.points, options_), points));
  return result;
}

}  // namespace shapemetric
