#include "variants.hpp"

#include "srvf.hpp"

namespace shapemetric::curves {
namespace {

// A circle of length 1 encloses 0.08. Far below that, as in a figure of eight, a small change of
// shape can change the area's sign.
bool is_anticlockwise(PreparedView q) {
  return q.cols() == 2 && signed_area(q) > 1e-3;
}

}  // namespace

std::vector<Variant> variants(PreparedView a, PreparedView b, const ElasticOptions& options) {
  std::vector<Variant> all{{false, false}};
  if (options.closed && is_anticlockwise(a) && is_anticlockwise(b)) {
    // The mirror image runs clockwise, so it is reversed as well.
    if (options.reflection) all.push_back({true, true});
    return all;
  }
  if (options.reflection) all.push_back({false, true});
  if (options.closed || options.reversal) {
    all.push_back({true, false});
    if (options.reflection) all.push_back({true, true});
  }
  return all;
}

}  // namespace shapemetric::curves
