#include "shapemetric/curves/masks.hpp"

#include <algorithm>
#include <stdexcept>

namespace shapemetric {
namespace {

struct Pixel {
  Index row, column;
  Pixel operator+(Pixel step) const { return {row + step.row, column + step.column}; }
  bool operator==(const Pixel&) const = default;
};

bool holds(const LabelImage& image, Pixel pixel, Index value) {
  return pixel.row >= 0 && pixel.row < image.rows() && pixel.column >= 0 &&
         pixel.column < image.cols() && image(pixel.row, pixel.column) == value;
}

constexpr Pixel kDown{1, 0};

/// Calls visit(row, left, right) for each horizontal run of the piece at `first`, and marks its
/// pixels as seen.
template <class Visit>
void for_each_run(const LabelImage& image, Pixel first, std::vector<char>& seen,
                  const Visit& visit) {
  const Index value = image(first.row, first.column), width = image.cols();
  std::vector<Pixel> waiting{first};
  while (!waiting.empty()) {
    const auto [row, column] = waiting.back();
    waiting.pop_back();
    if (seen[row * width + column]) continue;
    Index left = column, right = column;
    while (left > 0 && image(row, left - 1) == value) --left;
    while (right + 1 < width && image(row, right + 1) == value) ++right;
    std::fill_n(seen.begin() + row * width + left, right - left + 1, 1);
    visit(row, left, right);

    const Index from = std::max<Index>(left - 1, 0), to = std::min(right + 1, width - 1);
    for (const Index next : {row - 1, row + 1}) {
      if (next < 0 || next == image.rows()) continue;
      for (Index c = from; c <= to; ++c) {
        const bool starts_run =
            image(next, c) == value && (c == from || image(next, c - 1) != value);
        if (starts_run && !seen[next * width + c]) waiting.push_back({next, c});
      }
    }
  }
}

MaskPiece fill(const LabelImage& image, Pixel first, std::vector<char>& seen) {
  const Index value = image(first.row, first.column);
  MaskPiece piece{value, 0, first.row, first.row, first.column, first.column, first.column};
  for_each_run(image, first, seen, [&](Index row, Index left, Index right) {
    piece.area += right - left + 1;
    piece.left = std::min(piece.left, left);
    piece.right = std::max(piece.right, right);
    if (row > piece.bottom || (row == piece.bottom && right > piece.last_column)) {
      piece.bottom = row;
      piece.last_column = right;
    }
  });
  return piece;
}

/// A pixel of the piece whose lower side is on the outer boundary.
Pixel outer_start(const LabelImage& image, const MaskPiece& piece) {
  const Pixel start{piece.bottom, piece.last_column};
  if (!holds(image, start, piece.value) || holds(image, start + kDown, piece.value)) {
    throw std::invalid_argument("the piece is not one of this image");
  }
  return start;
}

/// The boundary through the lower side of `start`, walked with the piece on the left. Calls
/// passed(pixel) for each pixel whose lower side is on it.
template <class Passed>
Points walk_boundary(const LabelImage& image, Pixel start, const Passed& passed) {
  const Index value = image(start.row, start.column);
  std::vector<double> coordinates;
  Pixel pixel = start, out = kDown;  // `out` points across the side.
  do {
    if (out == kDown) passed(pixel);
    coordinates.push_back(0.5 * static_cast<double>(2 * pixel.column + out.column));
    coordinates.push_back(-0.5 * static_cast<double>(2 * pixel.row + out.row));
    const Pixel ahead{-out.column, out.row};
    if (holds(image, pixel + ahead + out, value)) {
      pixel = pixel + ahead + out;
      out = {-ahead.row, -ahead.column};
    } else if (holds(image, pixel + ahead, value)) {
      pixel = pixel + ahead;
    } else {
      out = ahead;
    }
  } while (pixel != start || out != kDown);
  return Eigen::Map<const Points>(coordinates.data(), std::ssize(coordinates) / 2, 2);
}

}  // namespace

std::vector<MaskPiece> find_pieces(const LabelImage& image, const Execution& execution) {
  std::vector<MaskPiece> pieces;
  std::vector<char> seen(image.size());
  for (Index row = 0; row < image.rows(); ++row) {
    if (row % 256 == 255) execution.poll();
    for (Index column = 0; column < image.cols(); ++column) {
      if (image(row, column) > 0 && !seen[row * image.cols() + column]) {
        pieces.push_back(fill(image, {row, column}, seen));
      }
    }
  }
  return pieces;
}

Points trace_outline(const LabelImage& image, const MaskPiece& piece) {
  return walk_boundary(image, outer_start(image, piece), [](Pixel) {});
}

std::vector<std::vector<Points>> trace_holes(const LabelImage& image,
                                             const std::vector<MaskPiece>& pieces) {
  std::vector<char> seen(image.size()), walked(image.size());
  const auto mark = [&](Pixel pixel) { walked[pixel.row * image.cols() + pixel.column] = 1; };
  std::vector<std::vector<Points>> holes;
  for (const MaskPiece& piece : pieces) {
    // After the outer boundary, each bare lower side that has not been walked is on a new hole.
    const Pixel start = outer_start(image, piece);
    walk_boundary(image, start, mark);
    std::vector<Points>& own = holes.emplace_back();
    for_each_run(image, start, seen, [&](Index row, Index left, Index right) {
      for (Index column = left; column <= right; ++column) {
        if (!holds(image, {row + 1, column}, piece.value) && !walked[row * image.cols() + column]) {
          own.push_back(walk_boundary(image, {row, column}, mark));
        }
      }
    });
  }
  return holes;
}

}  // namespace shapemetric
