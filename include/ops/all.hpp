// Every op, and the sets of them all and of those that an imported program may hold.
#pragma once

#include "attention.hpp"
#include "checks.hpp"
#include "composite.hpp"
#include "control_flow.hpp"
#include "convolution.hpp"
#include "fourier.hpp"
#include "integer.hpp"
#include "normalization.hpp"
#include "pooling.hpp"
#include "quantization.hpp"
#include "recurrent.hpp"
#include "resize.hpp"
#include "scaled_integers.hpp"
#include "scan.hpp"
#include "selection.hpp"

namespace lowering {

/// The ops whose sizes depend on the data. Only a target with dynamic sizes can take them.
using DataSizeOps = Set<DefineSize, DynamicTopK, DynamicResizeBilinear>;

/// All that an imported program may compute with.
using SourceOps = Set<MovementOps, UnaryOps, BinaryOps, SizeOps, IndexingOps, ReductionOps, MatrixOps, ConvolutionOps,
                      PoolingOps, NormalizationOps, NhwcResizeBilinear, QuantizationOps, ControlFlowOps, DataSizeOps,
                      Nonzero, Nms, FourierOps, Recurrent, Scan, BitCast>;

/// Those, and the ones that only passes make.
using AllOps = Set<SourceOps, CheckOps, NhwcConvolutions, NhwcPools, NhwcInstanceNorm, ClampedAdd, PowOfPositive,
                   RoundToInteger, Identity, GatherRows, UpdateSlice, DynamicOps, FakeQuantize, Requantize, Reinterpret,
                   Table, FixedPointDiv, WidenWeights, RmsNormComposite, GroupNormComposite, Region, ScaledIntegers,
                   IntegerWeightOps, Attention, RotaryEmbedding, NhwcResizeNearest>;

}  // namespace lowering
