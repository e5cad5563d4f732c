// Every op, and the sets of them all and of those that an imported program may hold.
#pragma once

#include "attention.hpp"
#include "composite.hpp"
#include "control_flow.hpp"
#include "convolution.hpp"
#include "integer.hpp"
#include "normalization.hpp"
#include "pooling.hpp"
#include "quantization.hpp"
#include "resize.hpp"
#include "scaled_integers.hpp"

namespace lowering {

using SourceOps = Set<MovementOps, UnaryOps, BinaryOps, SizeOps, IndexingOps, ReductionOps, MatrixOps, ConvolutionOps,
                      PoolingOps, NormalizationOps, NhwcResizeBilinear, QuantizationOps, ControlFlowOps>;

/// Those, and the ones that only passes make.
using AllOps = Set<SourceOps, NhwcConvolutions, NhwcPools, NhwcInstanceNorm, ClampedAdd, PowOfPositive, RoundToInteger,
                   Identity, GatherRows, UpdateSlice, DynamicOps, FakeQuantize, Requantize, Reinterpret, Table,
                   FixedPointDiv, WidenWeights, RmsNormComposite, GroupNormComposite, Region, ScaledIntegers,
                   IntegerWeightOps, Attention, RotaryEmbedding, NhwcResizeNearest>;

}  // namespace lowering
