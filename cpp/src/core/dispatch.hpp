// Choosing vector code at run time.
//
// A kernel is a struct of function pointers. cmake/kernels.cmake compiles its file once for each
// instruction set, and each copy defines the static member that is named after its set.
#pragma once

#include <vector>

// cmake/kernels.cmake asks the compiler the same two questions.
#if defined(__GNUC__) && !defined(_MSC_VER)
#define SHAPEMETRIC_HAS_VECTORS
#ifdef __x86_64__
#define SHAPEMETRIC_HAS_AVX
#endif
#endif

namespace shapemetric {

enum class InstructionSet { avx512, avx2, baseline, scalar };

/// The sets that this build has and this CPU can run, fastest first. The last is the scalar one.
std::vector<InstructionSet> available_instruction_sets();

/// The fastest, or the one that the environment variable SHAPEMETRIC_KERNEL names.
InstructionSet active_instruction_set();

/// The copy of a kernel for one of the available sets.
template <class Kernel>
const Kernel& kernel_for([[maybe_unused]] InstructionSet set = active_instruction_set()) {
#ifdef SHAPEMETRIC_HAS_AVX
  if (set == InstructionSet::avx512) return Kernel::avx512;
  if (set == InstructionSet::avx2) return Kernel::avx2;
#endif
#ifdef SHAPEMETRIC_HAS_VECTORS
  if (set == InstructionSet::baseline) return Kernel::baseline;
#endif
  return Kernel::scalar;
}

}  // namespace shapemetric
