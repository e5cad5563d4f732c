// Every op, and the set of those that an imported program may hold.
#pragma once

#include "composite.hpp"
#include "control_flow.hpp"
#include "convolution.hpp"
#include "integer.hpp"
#include "normalization.hpp"
#include "pooling.hpp"
#include "quantization.hpp"
#include "resize.hpp"

namespace lowering {

using SourceOps = Set<MovementOps, UnaryOps, BinaryOps, SizeOps, IndexingOps, ReductionOps, MatrixOps, ConvolutionOps,
                      PoolingOps, NormalizationOps, NhwcResizeBilinear, QuantizationOps, ControlFlowOps>;

}  // namespace lowering
