#include "faces/locating.hpp"

#include <algorithm>
#include <numbers>

#include "faces/detection.hpp"
#include "faces/nose.hpp"

namespace shapemetric::faces {
namespace {

// Likenesses: one that ends the search, and the least that is taken for a face wherever it lies.
constexpr double kSure = 0.86, kLikely = 0.83;
constexpr double kLeastRelief = 0.74, kMostDisproportion = 12;
// In millimetres. If no pair of samples is this wide, the pose can be 20 degrees wrong.
constexpr double kLeastPair = 7;
// In square millimetres: that of a face of half the size.
constexpr double kLeastArea = 4000;

// A turned nose can hide against the cheek, or stand at the rim of a scan that lacks a side.
std::vector<View> tilted_views() {
  std::vector<View> views;
  for (const auto& [x, y] : {std::pair(20, 25), {-20, -25}, {20, -25}, {-20, 25}}) {
    views.push_back({rotation(Vector3d(x, y, 0) * std::numbers::pi / 180)});
  }
  return views;
}

// Evenly spread over the sphere, along a spiral that turns by the golden angle.
std::vector<View> views_all_round(int count, int pixels) {
  std::vector<View> views;
  for (int k = 0; k < count; ++k) {
    const double polar = std::acos(1 - (2.0 * k + 1) / count);
    const double azimuth = 2 * std::numbers::pi * k / std::numbers::phi;
    views.push_back({rotation({0, 0, azimuth}) * rotation({0, polar, 0}), true, pixels});
  }
  return views;
}

bool nearly_equal(const Frame& a, const Frame& b) {
  return a.local(b.origin).norm() < 15 && std::abs(std::log(a.scale / b.scale)) < 0.3 &&
         (a.axes.transpose() * b.axes).trace() > 1 + 2 * std::cos(0.5);
}

// Proportions choose between two fits to one nose. They must not hand the lead to a doubtful fit
// somewhere else, since a beard or an open mouth spoils those of the true face.
bool is_better(const Face& face, const Face& than) {
  const bool by_fit = std::max(face.likeness(), than.likeness()) < kLikely &&
                      than.frame.local(face.frame.origin).norm() > 10;
  return (by_fit ? face.fit() - than.fit() : face.likeness() - than.likeness()) > 0.005;
}

// A face with shallow features, but all there, in proportion and closely symmetric.
bool is_regular(const Face& face, double least_relief) {
  const Comparison& found = face.whole;
  return found.relief >= least_relief && found.likeness() > 0.73 && found.asymmetry < 0.3 &&
         found.covered > 0.9 && face.disproportion < kMostDisproportion;
}

// Most chance fits have a rounded hill for a nose. The flattest true noses are only a little more
// prominent, so a face that is sure in other ways needs less.
bool is_blunt(const Face& face) {
  return !(face.prominence >= (face.likeness() >= kSure ? 4.5 : 7));
}

// Within 45 degrees of facing +z, and of upright.
bool is_frontal(const Frame& frame) {
  return frame.axes.diagonal().tail<2>().minCoeff() > 0.7;
}

// Few things fit by chance just where a face is expected, so less likeness will do there: for a
// regular face, for a distinct but lopsided one, and if the caller says that it is a face.
bool is_plausible(const Face& face, bool vouched_for) {
  const Comparison& found = face.whole;
  const bool distinct = found.relief >= 0.86 && found.rough_likeness() >= 0.8;
  return is_regular(face, kLeastRelief) ||
         (found.asymmetry < 2.5 && (distinct || (vouched_for && found.relief >= kLeastRelief)));
}

// The faces that have been settled so far.
class Search {
 public:
  Search(const Mesh& mesh, const std::optional<Vector3d>& tip, const Execution& execution)
      : mesh_(mesh), tip_(tip), execution_(execution.quiet()) {}

  [[nodiscard]] const Face& best() const { return best_; }

  // Settles the best `count` distinct guesses from these views.
  void look(const std::vector<View>& views, std::size_t count) {
    const double seconds = 3e-3 + 2e-8 * static_cast<double>(mesh_.triangles.size());
    std::vector<std::vector<Guess>> seen(views.size());
    parallel_for(std::ssize(views), seconds, execution_,
                 [&](Index i) { seen[i] = detect(mesh_, views[i], tip_); });
    const std::vector<Frame> frames = distinct(seen, count);
    std::vector<Face> faces(frames.size());
    parallel_for(std::ssize(faces), seconds, execution_,
                 [&](Index i) { faces[i] = settle(mesh_, frames[i]); });
    for (const Face& face : faces) {
      // A fit that has turned far from every view was not found there, but drifted.
      if (!views[0].any_roll && face.frame.axes.diagonal().tail<2>().minCoeff() < 0.2) continue;
      if (!tip_ && is_blunt(face)) continue;
      if (is_better(face, best_)) best_ = face;
      if (face.likeness() >= kLikely || (is_frontal(face.frame) && is_plausible(face, false))) {
        tips_.push_back(face.frame.origin);
      }
    }
  }

  [[nodiscard]] bool saw_any() const { return !tips_.empty(); }

  [[nodiscard]] bool saw_another(const Frame& face) const {
    return std::ranges::any_of(tips_, [&](const auto& tip) { return face.local(tip).norm() > 80; });
  }

 private:
  static std::vector<Frame> distinct(const std::vector<std::vector<Guess>>& seen,
                                     std::size_t count) {
    std::vector<Guess> guesses;
    for (const auto& some : seen) guesses.insert(guesses.end(), some.begin(), some.end());
    if (seen.size() > 1) std::ranges::stable_sort(guesses, std::greater(), &Guess::likeness);
    std::vector<Frame> frames;
    for (const Guess& guess : guesses) {
      const auto repeats = [&](const Frame& other) { return nearly_equal(other, guess.frame); };
      if (frames.size() < count && std::ranges::none_of(frames, repeats))
        frames.push_back(guess.frame);
    }
    return frames;
  }

  const Mesh& mesh_;
  std::optional<Vector3d> tip_;
  Execution execution_;
  Face best_;
  // Of all that would pass for a face.
  std::vector<Vector3d> tips_;
};

// Looks ever more widely until a face is found. Most scans need only the first look.
std::optional<Face> first_face(Search& search, const Mesh& mesh, bool has_tip, bool upright) {
  const auto below = [&](double likeness) { return search.best().likeness() < likeness; };
  const auto in_doubt = [&] { return below(kSure) && !is_regular(search.best(), 0.85); };
  search.look({View{}}, 2);
  if (in_doubt()) search.look(tilted_views(), 4);
  const Face in_front = search.best();
  if (!upright && in_doubt()) search.look(views_all_round(40, 100), 12);
  if (!below(kLikely)) return search.best();

  const Face &best = search.best(), &expected = has_tip ? best : in_front;
  const bool vouched_for = has_tip || upright;
  const auto in_place = [&](const Face& face) { return vouched_for || is_frontal(face.frame); };
  if (in_place(expected) && is_plausible(expected, vouched_for)) return expected;
  // About one face in 200 has odd proportions.
  for (const Face& face : {expected, best}) {
    if (in_place(face) && face.fit() >= kLikely) return face;
  }
  // The face may be a small part of a large scan, such as a room or a whole body.
  if (mesh.triangles.size() > 10'000) {
    search.look(upright ? std::vector<View>{{.pixels = 300}} : views_all_round(40, 300), 12);
  }
  return below(kLikely) ? std::nullopt : std::optional(search.best());
}

// The triangles that lie outside a ball round the front of the head, and their vertices.
Mesh without_head(const Mesh& mesh, const Frame& face) {
  const Vector3d centre = face.place({0, 10, -60});
  const auto is_outside = [&](int v) {
    return (mesh.vertices[v] - centre).norm() > 95 * face.scale;
  };
  Mesh rest;
  std::vector<int> numbers(mesh.vertices.size(), -1);
  for (Triangle corners : mesh.triangles) {
    if (!std::ranges::all_of(corners, is_outside)) continue;
    for (int& v : corners) {
      if (numbers[v] < 0) {
        numbers[v] = static_cast<int>(rest.vertices.size());
        rest.vertices.push_back(mesh.vertices[v]);
      }
      v = numbers[v];
    }
    rest.triangles.push_back(corners);
  }
  return rest;
}

double area_of(const Mesh& mesh) {
  double sum = 0;
  for (const auto& [a, b, c] : mesh.triangles) {
    sum += (mesh.vertices[b] - mesh.vertices[a]).cross(mesh.vertices[c] - mesh.vertices[a]).norm();
  }
  return sum / 2;
}

// The search for the first face stops at it, so the rest of the scan gets a search of its own.
bool has_second_face(const Mesh& mesh, const Frame& first, bool upright,
                     const Execution& execution) {
  const Mesh rest = without_head(mesh, first);
  if (area_of(rest) < kLeastArea * square(first.scale)) return false;
  std::vector<View> views = upright ? tilted_views() : views_all_round(20, 300);
  views.insert(views.begin(), View{.pixels = 300});
  for (View& view : views) view.scale = first.scale;
  Search search(rest, {}, execution);
  search.look({views.front()}, 2);
  search.look({views.begin() + 1, views.end()}, 4);
  return search.saw_any();
}

}  // namespace

Face locate(const Mesh& mesh, const std::optional<Vector3d>& tip, bool upright,
            const Execution& execution) {
  Search search(mesh, tip, execution);
  std::optional<Face> face = first_face(search, mesh, tip.has_value(), upright);
  if (!face) {
    refuse_face(upright
                    ? "no nose was found; the scan must show the nose and eyes, and face roughly "
                      "+z with y up once it is turned by pose; if so, give nose_tip and radius"
                    : "no nose was found between two eyes, from any side; if it is a face, "
                      "give nose_tip and pose");
  }
  if (!tip &&
      (search.saw_another(face->frame) || has_second_face(mesh, face->frame, upright, execution))) {
    refuse_face("it shows more than one; give nose_tip to choose");
  }
  if (!upright && face->whole.widest_pair < kLeastPair) {
    refuse_face("it ends too near the midline for symmetry to show which way it looks; give pose");
  }
  if (!tip) face->frame.origin = restored_tip(mesh, face->frame);
  return *face;
}

}  // namespace shapemetric::faces
