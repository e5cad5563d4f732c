// Every op, and the sets of them all and of those that an imported program may hold.
#pragma once

#include "attention.hpp"
#include "bitwise.hpp"
#include "checks.hpp"
#include "composite.hpp"
#include "control_flow.hpp"
#include "convolution.hpp"
#include "fourier.hpp"
#include "integer.hpp"
#include "normalization.hpp"
#include "pooling.hpp"
#include "quantization.hpp"
#include "random.hpp"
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
                      Nonzero, Nms, FourierOps, Recurrent, Scan, BitCast, BitwiseXor, Draw>;

/// Those, and the ones that only passes make.
using AllOps = Set<SourceOps, CheckOps, NhwcConvolutions, NhwcPools, NhwcInstanceNorm, ClampedAdd, PowOfPositive,
                   RoundToInteger, Identity, GatherRows, UpdateSlice, DynamicOps, FakeQuantize, Requantize, Reinterpret,
                   Table, FixedPointDiv, WidenWeights, RmsNormComposite, GroupNormComposite, Region, ScaledIntegers,
                   IntegerWeightOps, Attention, RotaryEmbedding, NhwcResizeNearest, SegmentSum, Elu>;

LOWERING_OPS(Abs, AdaptiveAvgPool2d, Add, AddTensor, Amax, Amin, Any, Arange, ArgMax, Attention, AvgPool2d, BatchNorm,
             BitCast, BitwiseXor, CDist, Cast, Cat, Ceil, CheckIndex, Clamp, ClampedAdd, Cond, Constant, Conv2d,
             Conv2dPadding, Conv3d, Cos, CumSum, DefineSize, DequantizePerChannel, DequantizePerTensor, Div, Draw,
             DynamicArange, DynamicConv2d, DynamicExpand, DynamicLinear, DynamicReshape, DynamicResizeBilinear,
             DynamicSlice, DynamicTopK, Elu, Equal, Erf, Exp, Expand, Expm1, FailIf, FakeQuantize, Fft, Fill,
             FixedPointDiv, Flip, Floor, FloorDiv)
LOWERING_OPS(Gather, GatherRows, Gelu, Greater, GreaterEqual, GroupNorm, GroupNormComposite, HardSwish, Identity,
             InstanceNorm, InverseRealFft, LayerNorm, LeakyRelu, Less, LessEqual, Linear, Log, LogicalAnd, LogicalNot,
             LogicalOr, LookUpRows, MatMul, MaxPool1d, MaxPool2d, MaxPool2dWithIndices, MaxPool3d, MaxPool3dWithIndices,
             Maximum, MeanDim, Minimum, Mul, Neg, NhwcAvgPool2d, NhwcConv2d, NhwcDepthwiseConv2d, NhwcInstanceNorm,
             NhwcMaxPool2d, NhwcResizeBilinear, NhwcResizeNearest, NhwcTransposeConv2d, Nms, Nonzero, NotEqual, Pad,
             Permute, Pow, PowOfPositive, PowScalar, Prod)
LOWERING_OPS(QuantizePerChannel, QuantizePerTensor, RealFft, Reciprocal, Recurrent, Region, Reinterpret, Requantize,
             Reshape, RmsNorm, RmsNormComposite, RotaryEmbedding, Round, RoundToInteger, Rsqrt, ScaledIntegers, Scan,
             Scatter, SegmentSum, ShapeOf, Sigmoid, Sin, SizeValue, Slice, Softmax, Sqrt, Sub, Sum, Table, Tanh, TopK,
             TruncDiv, UpdateSlice, Var, Where, WhileLoop, WidenWeights)

}  // namespace lowering
