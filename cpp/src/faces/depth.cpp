#include "faces/depth.hpp"

#include <algorithm>
#include <tuple>

namespace shapemetric::faces {
namespace {

// A separable filter: out = fold(out, neighbour, offset) over a window that is mirrored at the
// borders, along one axis and then the other. The image must be larger than the radius.
template <class Fold>
Image filtered(Image image, int radius, double start, const Fold& fold) {
  for (int axis = 0; axis < 2; ++axis) {
    const Index rows = image.rows();
    Image out = Image::Constant(rows, image.cols(), start);
    for (Index i = 0; i < rows; ++i) {
      for (int offset = -radius; offset <= radius; ++offset) {
        const Index from =
            std::min(std::max(i + offset, -1 - i - offset), 2 * rows - 1 - i - offset);
        for (Index j = 0; j < out.cols(); ++j) out(i, j) = fold(out(i, j), image(from, j), offset);
      }
    }
    image = out.transpose();
  }
  return image;
}

double median(double a, double b, double c) {
  return std::max(std::min(a, b), std::min(std::max(a, b), c));
}

// The median of nine is that of the greatest low, the middle median and the least high of the rows.
Image median_filtered(const Image& z) {
  const Index rows = z.rows(), columns = z.cols();
  Image low(rows, columns), middle(rows, columns), high(rows, columns), result(rows, columns);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < columns; ++j) {
      const double a = z(i, std::max<Index>(j - 1, 0)), b = z(i, std::min(j + 1, columns - 1));
      low(i, j) = std::min({a, b, z(i, j)});
      middle(i, j) = median(a, b, z(i, j));
      high(i, j) = std::max({a, b, z(i, j)});
    }
  }
  for (Index i = 0; i < rows; ++i) {
    const Index a = std::max<Index>(i - 1, 0), b = std::min(i + 1, rows - 1);
    for (Index j = 0; j < columns; ++j) {
      result(i, j) = median(std::max({low(a, j), low(b, j), low(i, j)}),
                            median(middle(a, j), middle(b, j), middle(i, j)),
                            std::min({high(a, j), high(b, j), high(i, j)}));
    }
  }
  return result;
}

// Gives each pixel the value of the least cost(k, j) + (k - i)^2 in its column, and transposes.
// Done twice, from a cost of 0 where known and infinity elsewhere, it finds the nearest known
// pixel.
void spread_along_columns(Image& values, Image& costs) {
  Image found = values.transpose(), least = costs.transpose();
  const Index rows = values.rows();
  for (Index j = 0; j < values.cols(); ++j) {
    for (Index i = 0; i < rows; ++i) {
      for (Index step = 1; step < rows && static_cast<double>(step * step) < least(j, i); ++step) {
        for (const Index k : {i - step, i + step}) {
          if (k < 0 || k >= rows) continue;
          const double cost = costs(k, j) + static_cast<double>(step * step);
          if (cost < least(j, i))
            std::tie(least(j, i), found(j, i)) = std::pair(cost, values(k, j));
        }
      }
    }
  }
  values = std::move(found);
  costs = std::move(least);
}

}  // namespace

DepthImage::DepthImage(const Vertices& vertices, const std::vector<Triangle>& triangles,
                       const Vector2d& low, const Vector2d& high, double pixel_size)
    : corner(low), pixel(pixel_size) {
  const Eigen::Array2d size = ((high - low) / pixel).array().ceil() + 1;
  z.setConstant(static_cast<Index>(size.x()), static_cast<Index>(size.y()), -kInfinity);
  // Most triangles of a scan hold no pixel's centre, which these integers show quickly. Along each
  // axis, they are the first pixel that is not before a vertex, and the first that is after it.
  struct Pixels {
    std::array<int, 2> from, after;
  };
  std::vector<Pixels> near(vertices.size());
  for (std::size_t v = 0; v < vertices.size(); ++v) {
    for (int axis = 0; axis < 2; ++axis) {
      const double place = (vertices[v][axis] - corner[axis]) / pixel + 1;
      near[v].from[axis] = static_cast<int>(std::min(size[axis], std::max(0.0, place - 1e-9)));
      near[v].after[axis] = static_cast<int>(std::min(size[axis], std::max(0.0, place)));
    }
  }
  for (const auto& [a, b, c] : triangles) {
    std::array<int, 2> first{}, last{};
    for (int axis = 0; axis < 2; ++axis) {
      first[axis] = std::min({near[a].from[axis], near[b].from[axis], near[c].from[axis]});
      last[axis] = std::max({near[a].after[axis], near[b].after[axis], near[c].after[axis]});
    }
    if (first[0] == last[0] || first[1] == last[1]) continue;
    const Vector3d &p = vertices[a], u = vertices[b] - p, v = vertices[c] - p;
    const double per_area = 1 / (u.x() * v.y() - u.y() * v.x());
    for (int i = first[0]; i < last[0]; ++i) {
      for (int j = first[1]; j < last[1]; ++j) {
        const double x = corner.x() + i * pixel - p.x(), y = corner.y() + j * pixel - p.y();
        const double s = (x * v.y() - y * v.x()) * per_area, t = (y * u.x() - x * u.y()) * per_area;
        if (s > -1e-9 && t > -1e-9 && s + t < 1 + 1e-9) {
          z(i, j) = std::max(z(i, j), p.z() + s * u.z() + t * v.z());
        }
      }
    }
  }
  z = (z == -kInfinity).select(kNaN, z);
}

void DepthImage::remove_pits(int radius, double depth) {
  const auto greater = [](double out, double in, int) { return in > out ? in : out; };
  const auto lesser = [](double out, double in, int) { return in < out ? in : out; };
  const Image closed =
      filtered(filtered(z, radius, -kInfinity, greater), radius, kInfinity, lesser);
  z = (z < closed - depth).select(kNaN, z);
}

void DepthImage::smooth(double sigma) {
  const int radius = static_cast<int>(std::lround(3 * sigma));
  std::vector<double> kernel;
  for (int k = -radius; k <= radius; ++k) kernel.push_back(std::exp(-square(k / sigma) / 2));
  const auto add = [&](double out, double in, int k) { return out + kernel[k + radius] * in; };
  const Image total = filtered(z.isNaN().select(0, z), radius, 0, add);
  const Image weight = filtered((!z.isNaN()).cast<double>(), radius, 0, add);
  z = z.isNaN().select(z, total / weight);
}

Image DepthImage::filled_median() const {
  Image values = z, costs = z.isNaN().select(kInfinity, 0 * z);
  spread_along_columns(values, costs);
  spread_along_columns(values, costs);
  return median_filtered(values);
}

}  // namespace shapemetric::faces
