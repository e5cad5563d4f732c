// Compiled once for each instruction set, each time with other names for this function and for Eigen's namespace.
#include "math_kernels.hpp"

#include <lowering/eval/eigen_kernels.hpp>

lowering::MathKernels lowering::tool::LOWERING_KERNELS() { return eigen_kernels(); }
