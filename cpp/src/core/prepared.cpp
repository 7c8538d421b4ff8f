#include "shapemetric/core/prepared.hpp"

namespace shapemetric {

void PreparedShapes::push_back(PreparedView shape) {
  values.insert(values.end(), shape.data(), shape.data() + shape.size());
  if (rows == 0) ends.push_back(std::ssize(values) / dim);
}

void PreparedShapes::append(const PreparedShapes& others, Range range) {
  values.reserve(values.size() + range.size() * rows * dim);
  for (Index i = range.begin; i < range.end; ++i) push_back(others[i]);
}

PreparedShapes PreparedShapes::slice(Range range) const {
  PreparedShapes part{rows, dim, {}};
  part.append(*this, range);
  return part;
}

}  // namespace shapemetric
