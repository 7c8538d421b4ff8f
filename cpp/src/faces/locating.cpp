#include "faces/locating.hpp"

#include <algorithm>
#include <numbers>

#include "faces/detection.hpp"

namespace shapemetric::faces {
namespace {

// Likenesses: one that ends the search, and the least that is taken for a face wherever it lies.
constexpr double kSure = 0.86, kLikely = 0.83;
constexpr double kLeastRelief = 0.74, kMostDisproportion = 12;

// A turned nose can hide against the cheek, or stand at the rim of a scan that lacks a side.
std::vector<View> tilted_views() {
  std::vector<View> views;
  for (const auto& [x, y] : {std::pair(20, 25), {-20, -25}, {20, -25}, {-20, 25}}) {
    views.push_back({rotation(Vector3d(x, y, 0) * std::numbers::pi / 180)});
  }
  return views;
}

// Evenly spread over the sphere, along a spiral that turns by the golden angle.
std::vector<View> views_all_round(int pixels) {
  constexpr int kCount = 40;
  std::vector<View> views;
  for (int k = 0; k < kCount; ++k) {
    const double polar = std::acos(1 - (2.0 * k + 1) / kCount);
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
      if (is_better(face, best_)) best_ = face;
      if (face.likeness() >= kSure) sure_.push_back(face.frame);
    }
  }

  [[nodiscard]] bool has_rival() const {
    return std::ranges::any_of(
        sure_, [&](const Frame& other) { return best_.frame.local(other.origin).norm() > 80; });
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
  std::vector<Frame> sure_;
};

// A face with shallow features, but all there, in proportion and closely symmetric.
bool is_regular(const Face& face, double least_relief) {
  const Comparison& found = face.whole;
  return found.relief >= least_relief && found.likeness() > 0.73 && found.asymmetry < 0.3 &&
         found.covered > 0.9 && face.disproportion < kMostDisproportion;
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

}  // namespace

Face locate(const Mesh& mesh, const std::optional<Vector3d>& tip, bool upright,
            const Execution& execution) {
  Search search(mesh, tip, execution);
  const auto below = [&](double likeness) { return search.best().likeness() < likeness; };
  const auto in_doubt = [&] { return below(kSure) && !is_regular(search.best(), 0.85); };
  search.look({View{}}, 2);
  if (in_doubt()) search.look(tilted_views(), 4);
  const Face in_front = search.best();
  if (!upright && in_doubt()) search.look(views_all_round(100), 12);
  if (below(kLikely)) {
    const Face &best = search.best(), &expected = tip ? best : in_front;
    const bool vouched_for = tip || upright;
    const auto in_place = [&](const Face& face) { return vouched_for || is_frontal(face.frame); };
    if (in_place(expected) && is_plausible(expected, vouched_for)) return expected;
    // About one face in 200 has odd proportions.
    for (const Face& face : {expected, best}) {
      if (in_place(face) && face.fit() >= kLikely) return face;
    }
    // The face may be a small part of a large scan, such as a room or a whole body.
    if (mesh.triangles.size() > 10'000) {
      search.look(upright ? std::vector<View>{{.pixels = 300}} : views_all_round(300), 12);
    }
  }

  if (below(kLikely)) {
    refuse_face(upright
                    ? "no nose was found; the scan must show the nose and eyes, and face roughly "
                      "+z with y up once it is turned by pose"
                    : "no nose was found between two eyes, from any side; if it is a face, "
                      "give nose_tip and pose");
  }
  if (!tip && search.has_rival()) refuse_face("it shows more than one; give nose_tip to choose");
  return search.best();
}

}  // namespace shapemetric::faces
