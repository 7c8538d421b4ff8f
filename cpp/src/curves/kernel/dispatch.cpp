#include "dispatch.hpp"

#include <cstdlib>
#include <stdexcept>

#include "shapemetric/curves/kernels.hpp"

namespace shapemetric {
namespace curves {
namespace kernels {
extern const Kernel avx512, avx2, baseline, scalar;
}

std::vector<const Kernel*> available_kernels() {
  std::vector<const Kernel*> found;
#ifdef SHAPEMETRIC_HAS_AVX512
  if (__builtin_cpu_supports("avx512f")) found.push_back(&kernels::avx512);
#endif
#ifdef SHAPEMETRIC_HAS_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    found.push_back(&kernels::avx2);
  }
#endif
#ifdef SHAPEMETRIC_HAS_BASELINE
  found.push_back(&kernels::baseline);
#endif
  found.push_back(&kernels::scalar);
  return found;
}

const Kernel& active_kernel() {
  static const Kernel* const active = [] {
    const char* variable = std::getenv("SHAPEMETRIC_KERNEL");
    const std::string wanted = variable == nullptr ? "" : variable;
    std::string names;
    for (const Kernel* kernel : available_kernels()) {
      if (wanted.empty() || wanted == kernel->name) return kernel;
      names += std::string(" ") + kernel->name;
    }
    throw std::invalid_argument("SHAPEMETRIC_KERNEL is '" + wanted +
                                "', but these run here:" + names);
  }();
  return *active;
}

}  // namespace curves

std::vector<std::string> kernel_names() {
  std::vector<std::string> names;
  for (const auto* kernel : curves::available_kernels()) names.emplace_back(kernel->name);
  return names;
}

std::string kernel_name() {
  return curves::active_kernel().name;
}

}  // namespace shapemetric
