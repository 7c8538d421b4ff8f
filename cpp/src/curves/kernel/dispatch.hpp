// Choosing a kernel at run time.
#pragma once

#include <vector>

#include "kernel.hpp"

namespace shapemetric::curves {

/// The kernels that this build has and this CPU can run, fastest first. The last is the scalar one.
std::vector<const Kernel*> available_kernels();

/// The fastest, or the one that the environment variable SHAPEMETRIC_KERNEL names.
const Kernel& active_kernel();

}  // namespace shapemetric::curves
