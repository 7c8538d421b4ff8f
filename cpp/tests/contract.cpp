// What a metric must implement, what it gets for free, and what it says of itself.
#include <doctest/doctest.h>

#include <fstream>
#include <random>

#include "core/cpu_quota.hpp"
#include "shapemetric/shapemetric.hpp"

namespace shapemetric {
namespace {

namespace fs = std::filesystem;

// The distance between centroids, with nothing but the two required methods.
class Centroids : public Metric {
 public:
  [[nodiscard]] Points prepare_one(const Shape& shape) const override {
    return shape.points.colwise().mean();
  }
  [[nodiscard]] double prepared_distance(PreparedView a, PreparedView b) const override {
    return (a - b).norm();
  }
};

TEST_CASE("contract: preparing and measuring are enough for an index") {
  const auto metric = std::make_shared<Centroids>();
  const Shapes shapes = {Points{{0, 0}, {2, 0}}, Points{{1, 3}}, Points{{9, 9}, {9, 7}, {9, 8}}};
  CHECK(metric->pairwise(shapes)(0, 1) == 3);
  const ShapeIndex index(*metric, shapes);
  CHECK(index.search({Points{{8, 8}}}, 1).indices(0, 0) == 2);

  CHECK_THROWS_AS(std::ignore = metric->mean(shapes), NotSupported);
  CHECK_THROWS_AS(std::ignore = metric->to_tangent(shapes[0], shapes), NotSupported);
  CHECK_THROWS_AS(save("never-written", index), NotSupported);
  CHECK_THROWS_AS(std::ignore = Centroids().clone(), NotSupported);
}

TEST_CASE("contract: a metric is made again from its parameters, and from no others") {
  const CurveSetMetric sets(ElasticMetric({.closed = false, .resolution = 7, .reversal = true}));
  const auto copy = make_metric(sets.class_name(), sets.parameters());
  CHECK(dynamic_cast<const CurveSetMetric&>(*copy).metric().options() == sets.metric().options());
  CHECK(make_metric("ElasticMetric", {})->shape_kind() == ShapeKind::outlines);

  for (const Parameters& wrong : {Parameters{{"stiffness", 1.0}}, Parameters{{"closed", 0.5}},
                                  Parameters{{"closed", std::int64_t{2}}}}) {
    CHECK_THROWS_AS(make_metric("ElasticMetric", wrong), std::invalid_argument);
  }
}

TEST_CASE("contract: a weighted index of format 1 finds its own shapes") {
  const ShapeIndex index = load_index(fs::path(SAVED_FILES) / "weighted-index.v1");
  for (int i = 0; i < 8; ++i) {
    // RINGS in tests/saved/make.py.
    const Points ring = Points::NullaryExpr(23, 2, [i](Index row, Index axis) {
      const double angle = 6.0 * static_cast<double>(row) / 22 + 1.5 * static_cast<double>(axis);
      return std::cos(angle) * (1 + 0.1 * std::sin((i + 2) * angle + i));
    });
    const Neighbors found = index.search({ring}, 1);
    CHECK(found.indices(0, 0) == i);
    CHECK(found.distances(0, 0) < 1e-9);
  }
}

TEST_CASE("threads: a container's CPU quota is found") {
  const auto quota = [](const std::map<std::string, std::string>& files) {
    const fs::path root =
        fs::temp_directory_path() / ("shapemetric-" + std::to_string(std::random_device()()));
    for (const auto& [name, content] : files) {
      fs::create_directories((root / name).parent_path());
      std::ofstream(root / name) << content << '\n';
    }
    const int cores = cpu_quota(root).value_or(0);
    fs::remove_all(root);
    return cores;
  };
  CHECK(quota({}) == 0);
  CHECK(quota({{"proc/self/cgroup", "0::/"}, {"sys/fs/cgroup/cpu.max", "max 100000"}}) == 0);
  CHECK(quota({{"proc/self/cgroup", "0::/"}, {"sys/fs/cgroup/cpu.max", "150000 100000"}}) == 2);
  CHECK(quota({{"proc/self/cgroup", "0::/pod/job"},
               {"sys/fs/cgroup/pod/cpu.max", "300000 100000"},
               {"sys/fs/cgroup/pod/job/cpu.max", "800000 100000"}}) == 3);
  CHECK(quota({{"proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/1f"},
               {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000"},
               {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}}) == 1);
}

}  // namespace
}  // namespace shapemetric
