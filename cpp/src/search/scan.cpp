#include "search/scan.hpp"

namespace shapemetric::search {
namespace {

constexpr Index kHead = 16;  // One cache line.
using Head = Eigen::Matrix<float, kHead, 1>;

}  // namespace

float squared_distance(const float* a, const float* b, Index components) {
  using Row = Eigen::Map<const Eigen::VectorXf>;
  return (Row(a, components) - Row(b, components)).squaredNorm();
}

Scanner::Scanner(const std::vector<float>& rows, Index components)
    : rows_(rows.data()),
      count_(std::ssize(rows) / components),
      components_(components),
      heads_(count_ * kHead) {
  for (Index i = 0; i < count_; ++i) {
    std::copy_n(rows_ + i * components, std::min(components, kHead), heads_.data() + i * kHead);
  }
}

void Scanner::scan(const float* query, Index first, Shortlist& nearest) const {
  const Index split = std::min(components_, kHead);
  Head head = Head::Zero();
  std::copy_n(query, split, head.data());
  for (Index i = 0; i < count_; ++i) {
    const float partial = (Eigen::Map<const Head>(heads_.data() + i * kHead) - head).squaredNorm();
    if (partial > nearest.bound()) continue;
    const float* tail = rows_ + i * components_ + split;
    nearest.offer(
        {partial + squared_distance(tail, query + split, components_ - split), first + i});
  }
}

}  // namespace shapemetric::search
