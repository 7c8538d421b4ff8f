#include "search/scan.hpp"

#include <array>
#include <stdexcept>

namespace shapemetric::search {
namespace {

constexpr Index kGroup = 16;
constexpr Index kTileRows = 1024;
// Covers the rounding of float32 arithmetic.
constexpr double kSlack = 1e-4;

using Group = Eigen::Array<float, kGroup, 1>;

// sum_j (target_j - step_j code_j)^2 over one group.
inline float group_distance(const float* target, const float* step, const std::int8_t* codes) {
  Group values;
  std::array<std::int8_t, kGroup> copy;  // Bytes may alias anything, which stops the vectoriser.
  std::copy_n(codes, kGroup, copy.begin());
#pragma GCC unroll 1
  for (Index j = 0; j < kGroup; ++j) values[j] = copy[j];
  return (Group::Map(target) - Group::Map(step) * values).square().sum();
}

}  // namespace

Hits Race::winners(const float* query, Index components,
                   const std::function<const float*(Index)>& coordinates) const {
  using Row = Eigen::Map<const Eigen::VectorXf>;
  Shortlist nearest(count);
  for (const Hit& hit : least) {
    if (hit.distance > most.bound()) continue;
    const Row row(coordinates(hit.index), components);
    nearest.offer({(row - Row(query, components)).squaredNorm(), hit.index});
  }
  Hits hits = nearest.sorted();
  for (Hit& hit : hits) hit.distance = std::sqrt(hit.distance);
  return hits;
}

Scanner::Scanner(const Read& read, Index count, Index components, const Execution& execution)
    : components_(components),
      width_((components + kGroup - 1) / kGroup * kGroup),
      tiles_((count + kTileRows - 1) / kTileRows) {
  const double seconds = 2e-9 * static_cast<double>(std::min(count, kTileRows) * components);
  parallel_for(std::ssize(tiles_), seconds, execution.quiet(), [&](Index t) {
    tiles_[t].rows = {t * kTileRows, std::min(count, (t + 1) * kTileRows)};
    std::vector<float> buffer;
    round(read(tiles_[t].rows, buffer), tiles_[t]);
  });
}

void Scanner::round(const float* values, Tile& tile) const {
  using Row = Eigen::ArrayXf;
  const Index count = tile.rows.size();
  const auto row = [&](Index i) { return Row::Map(values + i * components_, components_); };
  if (!Row::Map(values, count * components_).allFinite()) {
    throw std::invalid_argument("the index is damaged: its coordinates are not finite");
  }
  Row low = row(0), high = row(0);
  for (Index i = 1; i < count; ++i) {
    low = low.min(row(i));
    high = high.max(row(i));
  }
  tile.centre.resize(width_);
  tile.step.resize(width_);
  auto centre = Row::Map(tile.centre.data(), components_);
  auto step = Row::Map(tile.step.data(), components_);
  centre = low / 2 + high / 2;
  step = (high / 254 - low / 254).max(1e-30F);

  tile.heads.resize(count * kGroup);
  tile.tails.resize(count * (width_ - kGroup));
  const Row inverse = step.inverse();
  Eigen::ArrayXi codes = Eigen::ArrayXi::Zero(width_);
  for (Index i = 0; i < count; ++i) {
    // A cast rounds towards zero, so it is made on positive numbers.
    const auto shifted = ((row(i) - centre) * inverse).max(-127.0F).min(127.0F) + 128.5F;
    codes.head(components_) = shifted.cast<int>() - 128;
    const auto moved = row(i) - centre - step * codes.head(components_).cast<float>();
    tile.error = std::max<double>(tile.error, moved.matrix().norm());
    std::copy_n(codes.data(), kGroup, tile.heads.data() + i * kGroup);
    std::copy_n(codes.data() + kGroup, width_ - kGroup, tile.tails.data() + i * (width_ - kGroup));
  }
  tile.error += 100 * kSlack * step.matrix().norm();
}

void Scanner::scan(const float* query, const std::uint8_t* allowed, Index first, Race& race) const {
  std::vector<float> target(width_);
  for (const Tile& tile : tiles_) {
    for (Index j = 0; j < components_; ++j) target[j] = query[j] - tile.centre[j];
    const auto squared_limit = [&] {
      const double reach = (race.most.bound() + tile.error) * (1 + kSlack);
      return reach * reach;
    };
    double limit = squared_limit();
    for (Index i = 0; i < tile.rows.size(); ++i) {
      if (allowed != nullptr && allowed[tile.rows.begin + i] == 0) continue;
      float sum = group_distance(target.data(), tile.step.data(), tile.heads.data() + i * kGroup);
      const std::int8_t* tail = tile.tails.data() + i * (width_ - kGroup);
      for (Index j = kGroup; j < width_ && sum <= limit; j += kGroup) {
        sum += group_distance(target.data() + j, tile.step.data() + j, tail + j - kGroup);
      }
      if (sum > limit) continue;
      const double distance = std::sqrt(sum), error = tile.error + kSlack * distance;
      const Index index = first + tile.rows.begin + i;
      race.least.push_back({distance - error, index});
      if (race.most.offer({distance + error, index})) limit = squared_limit();
    }
  }
}

}  // namespace shapemetric::search
