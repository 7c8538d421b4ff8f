#include "landmarks/closed_form.hpp"

#include <memory>

#include "core/dispatch.hpp"

namespace shapemetric::closed_form {

double distance(const Problem& problem, const double* a, const double* b) {
  return kernel_for<Kernel>().distance(problem, a, b);
}

bool distances(const Problem& problem, Batch x, Batch y, double* out, Count stride) {
  // The panel starts on a cache line, so that no vector straddles two.
  const std::size_t panel_bytes = problem.rows * problem.dim * kPanel * sizeof(double);
  std::size_t room = panel_bytes + 64;
  const std::unique_ptr<double[]> memory(new double[x.count + room / sizeof(double)]);
  void* panel = memory.get() + x.count;
  std::align(64, panel_bytes, panel, room);
  return kernel_for<Kernel>().distances(
      {problem, x, y, out, stride, memory.get(), static_cast<double*>(panel)});
}

}  // namespace shapemetric::closed_form
