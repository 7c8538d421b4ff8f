// Which vector code the elastic and Procrustes distances run on.
#pragma once

#include <string>
#include <vector>

namespace shapemetric {

/// Those of "avx512", "avx2", "baseline" (SSE2 or NEON) and "scalar" that run here, fastest first.
std::vector<std::string> kernel_names();

/// The one in use: the fastest, unless the environment variable SHAPEMETRIC_KERNEL names another.
/// Throws std::invalid_argument if it names one that does not run here.
std::string kernel_name();

}  // namespace shapemetric
