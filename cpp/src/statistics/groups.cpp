#include "shapemetric/statistics/groups.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "statistics/rows.hpp"

namespace shapemetric {
namespace {

// The cell of individual i and side s is 2 i + s.
struct Sides {
  Indices cells;
  // How much each individual's difference between sides counts: n0 n1 / (n0 + n1).
  Vector weights;

  [[nodiscard]] Matrix differences(const Matrix& cell_means) const {
    Matrix result(weights.size(), cell_means.cols());
    for (Index i = 0; i < result.rows(); ++i) {
      result.row(i) = cell_means.row(2 * i) - cell_means.row(2 * i + 1);
    }
    return result;
  }

  [[nodiscard]] Eigen::RowVectorXd directional(const Matrix& differences) const {
    return inner_product(weights, differences) / weights.sum();
  }

  // The sums of squares of the side, the interaction and the replicates.
  [[nodiscard]] Eigen::Vector3d squares(const Matrix& rows) const {
    const Matrix means = group_means(rows, cells), d = differences(means);
    const Eigen::RowVectorXd common = directional(d);
    return {weights.sum() * common.squaredNorm(),
            weights.dot((d.rowwise() - common).rowwise().squaredNorm()),
            (rows - reordered(means, cells)).squaredNorm()};
  }
};

Sides sides_of(const Indices& individuals, const Indices& sides, Index rows) {
  const Index count = group_sizes(individuals, rows).size();
  if (group_sizes(sides, rows).size() != 2 || count < 2) {
    throw std::invalid_argument("symmetry needs two sides, of at least two individuals");
  }
  Sides result;
  Matrix sizes = Matrix::Zero(count, 2);
  for (Index i = 0; i < rows; ++i) {
    result.cells.push_back(2 * individuals[i] + sides[i]);
    sizes(individuals[i], sides[i]) += 1;
  }
  if (sizes.minCoeff() == 0) throw std::invalid_argument("an individual lacks one side");
  result.weights = sizes.rowwise().prod().cwiseQuotient(sizes.rowwise().sum());
  return result;
}

// If individuals did not differ, their sides would deviate independently, and the sides' sum would
// be as likely as their difference to be the larger. So each shuffle swaps the two at random.
// If there were no directional asymmetry, each individual's sides could be exchanged.
std::vector<TestResult> test_individual_and_side(const Symmetry& parts, const Vector& weights,
                                                 const Shuffles& shuffles,
                                                 const Execution& execution) {
  const Vector sums = centred_columns(parts.symmetric).rowwise().squaredNorm();
  const Vector halves = centred_columns(parts.asymmetric).rowwise().squaredNorm() / 4;
  const double total = sums.sum() + halves.sum();
  const auto statistics = [&](Index number) {
    const Vector signs = shuffles.signs(number, weights.size());
    return Vector{{1 + signs.dot(sums - halves) / total,
                   inner_product(signs.cwiseProduct(weights), parts.asymmetric).squaredNorm()}};
  };
  return run_tests(2, shuffles, seconds_for(parts.asymmetric.size()), execution, statistics);
}

// Shuffles what the individual and the side leave unexplained.
TestResult test_interaction(const Matrix& rows, const Indices& individuals, const Sides& sides,
                            const Matrix& differences, bool copies, const Shuffles& shuffles,
                            const Execution& execution) {
  Matrix left = rows;
  const Eigen::RowVectorXd directional = sides.directional(differences);
  for (Index i = 0; i < rows.rows(); ++i) {
    if (sides.cells[i] % 2 == 0) left.row(i) -= directional;
  }
  left -= reordered(group_means(left, individuals), individuals);
  const Index free = copies ? rows.rows() / 2 : rows.rows();
  const auto statistic = [&](Index number) {
    Indices order = shuffles.order(number, free);
    for (Index i = free; i < rows.rows(); ++i) order.push_back(order[i - free] + free);
    const Eigen::Vector3d ss = sides.squares(reordered(left, order));
    // With copies the interaction is purely asymmetric, and the asymmetric total never changes.
    return Vector::Constant(1, copies ? ss(1) : ss(1) / std::max(ss(2), 1e-14 * ss(1)));
  };
  return run_tests(1, shuffles, seconds_for(6 * rows.size()), execution, statistic)[0];
}

}  // namespace

Matrix group_means(const Matrix& rows, const Indices& groups) {
  const Vector sizes = group_sizes(groups, rows.rows());
  Matrix sums = Matrix::Zero(sizes.size(), rows.cols());
  for (Index i = 0; i < rows.rows(); ++i) sums.row(groups[i]) += rows.row(i);
  return sums.array().colwise() / sizes.array();
}

double distance_between_halves(const Matrix& rows) {
  const auto n = static_cast<double>(rows.rows());
  if (n < 2) return std::numeric_limits<double>::quiet_NaN();
  const double variance = centred_columns(rows).squaredNorm() / (n - 1);
  return std::sqrt(variance * (1 / std::floor(n / 2) + 1 / std::ceil(n / 2)));
}

std::vector<TestResult> test_differences(const Vector& values, const Indices& groups,
                                         const std::vector<std::array<Index, 2>>& pairs,
                                         const Shuffles& shuffles, const Execution& execution) {
  check_rows(values);
  const Vector sizes = group_sizes(groups, values.size());
  const Index count = std::ssize(pairs);
  return run_tests(count, shuffles, seconds_for(8 * values.size()), execution, [&](Index number) {
    const Indices order = shuffles.order(number, values.size());
    std::vector<double> means(sizes.size());
    for (Index i = 0; i < values.size(); ++i)
      means[groups[i]] += values(order[i]) / sizes(groups[i]);
    Vector differences(count);
    for (Index k = 0; k < count; ++k) {
      differences(k) = std::abs(means.at(pairs[k][0]) - means.at(pairs[k][1]));
    }
    return differences;
  });
}

Vector within_group_squares(const Eigen::Ref<const Matrix>& squares,
                            const std::vector<Indices>& labellings, const Execution& execution) {
  if (squares.rows() != squares.cols()) throw std::invalid_argument("the distances must be (n, n)");
  // Several labellings share each row of the distances while it is in the cache.
  constexpr Index kTogether = 32;
  const Index count = std::ssize(labellings), batches = (count + kTogether - 1) / kTogether;
  Vector within = Vector::Zero(count);
  parallel_for(batches, seconds_for(kTogether * squares.size()), execution, [&](Index batch) {
    const Index first = batch * kTogether, size = std::min(kTogether, count - first);
    std::vector<Vector> sizes;
    std::vector<std::vector<Indices>> earlier;
    for (Index k = 0; k < size; ++k) {
      sizes.push_back(group_sizes(labellings[first + k], squares.rows()));
      earlier.emplace_back(sizes.back().size());
    }
    for (Index i = 0; i < squares.rows(); ++i) {
      for (Index k = 0; k < size; ++k) {
        const Index group = labellings[first + k][i];
        double sum = 0;
        for (const Index j : earlier[k][group]) sum += squares(i, j);
        within(first + k) += sum / sizes[k](group);
        earlier[k][group].push_back(i);
      }
    }
  });
  return within;
}

Symmetry analyse_symmetry(const Matrix& rows, const Indices& individuals, const Indices& sides,
                          bool copies, const Shuffles& shuffles, const Execution& execution) {
  check_rows(rows);
  if (copies && rows.rows() % 2 != 0) throw std::invalid_argument("a row lacks its mirror image");
  const Sides layout = sides_of(individuals, sides, rows.rows());
  const Matrix means = group_means(rows, layout.cells);
  Indices owners;
  for (Index cell = 0; cell < means.rows(); ++cell) owners.push_back(cell / 2);

  Symmetry result;
  result.symmetric = group_means(means, owners);
  result.asymmetric = layout.differences(means);
  result.side_means = group_means(rows, sides);
  const auto count = static_cast<double>(layout.weights.size());
  result.df << count - 1, 1, count - 1, static_cast<double>(rows.rows()) - 2 * count;
  result.ss(0) =
      centred_columns(reordered(group_means(rows, individuals), individuals)).squaredNorm();
  result.ss.tail<3>() = layout.squares(rows);
  if (result.ss(2) <= 1e-20 * result.ss.sum()) {
    throw std::invalid_argument(
        "the sides differ alike in every individual, so nothing can be tested");
  }

  result.tests = test_individual_and_side(result, layout.weights, shuffles, execution);
  if (result.df(3) > 0) {
    result.tests.push_back(test_interaction(rows, individuals, layout, result.asymmetric, copies,
                                            shuffles, execution));
  }
  const Eigen::Vector4d ms = result.ss.cwiseQuotient(result.df);
  for (Index t = 0; t < std::ssize(result.tests); ++t) {
    result.tests[t].statistic = ms(t) / ms(t < 2 ? 2 : 3);
  }
  return result;
}

}  // namespace shapemetric
