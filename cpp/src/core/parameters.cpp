#include "shapemetric/core/parameters.hpp"

#include <stdexcept>
#include <utility>

namespace shapemetric {

void ParameterReader::operator()(const std::string& name, bool& value) {
  // A file holds a flag as 0 or 1.
  const auto given = left_.find(name);
  if (given != left_.end() && std::holds_alternative<bool>(given->second)) {
    given->second = std::int64_t{std::get<bool>(given->second)};
  }
  int number = value;
  (*this)(name, number);
  if (number != 0 && number != 1) refuse(name);
  value = number == 1;
}

void ParameterReader::operator()(const std::string& name, int& value) {
  std::int64_t number = value;
  (*this)(name, number);
  if (!std::in_range<int>(number)) refuse(name);
  value = static_cast<int>(number);
}

void ParameterReader::finish() const {
  if (left_.empty()) return;
  throw std::invalid_argument("the metric has a parameter '" + left_.begin()->first +
                              "' that this shapemetric does not know: upgrade shapemetric");
}

void ParameterReader::refuse(const std::string& name) {
  throw std::invalid_argument("the metric's parameter '" + name +
                              "' has a value that this shapemetric does not know");
}

}  // namespace shapemetric
