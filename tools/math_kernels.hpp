// Eigen's kernels, for each instruction set that they are compiled for.
#pragma once

#include <lowering/eval/math_kernels.hpp>

namespace lowering::tool {

MathKernels baseline_kernels();
MathKernels avx2_kernels();
MathKernels avx512_kernels();

}  // namespace lowering::tool
