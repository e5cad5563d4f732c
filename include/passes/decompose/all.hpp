// The passes that spell an op in other ops.
#pragma once

#include "decompose_activations.hpp"
#include "decompose_adaptive_avg_pool.hpp"
#include "decompose_add_tensor.hpp"
#include "decompose_any.hpp"
#include "decompose_arithmetic.hpp"
#include "decompose_attention.hpp"
#include "decompose_bitwise.hpp"
#include "decompose_cdist.hpp"
#include "decompose_convolutions.hpp"
#include "decompose_expm1.hpp"
#include "decompose_fft.hpp"
#include "decompose_fill.hpp"
#include "decompose_int64.hpp"
#include "decompose_max_pool1d.hpp"
#include "decompose_max_pool2d.hpp"
#include "decompose_max_pool3d.hpp"
#include "decompose_max_pool_indices.hpp"
#include "decompose_mean_dim.hpp"
#include "decompose_norms.hpp"
#include "decompose_pow.hpp"
#include "decompose_prelu.hpp"
#include "decompose_recurrent.hpp"
#include "decompose_reductions.hpp"
#include "decompose_resize.hpp"
#include "decompose_scan.hpp"
#include "decompose_scatter.hpp"
#include "decompose_selection.hpp"
#include "decompose_softmax.hpp"
#include "decompose_top_k.hpp"
#include "decompose_var.hpp"
#include "lower_large_scatters.hpp"
#include "lower_pow2_to_mul.hpp"

namespace lowering {

LOWERING_PASSES(DecomposeAdaptiveAvgPool, DecomposeAddTensor, DecomposeAmin, DecomposeAny, DecomposeAttention,
                DecomposeBatchNorm, DecomposeBitwiseXor, DecomposeCDist, DecomposeCeil, DecomposeClamp, DecomposeConv3d,
                DecomposeCumSum, DecomposeDiv, DecomposeErf, DecomposeExpM1, DecomposeFft, DecomposeFill,
                DecomposeFloatHardSwish, DecomposeFloorDiv, DecomposeFourierForIntegers, DecomposeGelu,
                DecomposeGroupNorm, DecomposeGroupedConvolution, DecomposeHardSwish, DecomposeInnerSoftmax,
                DecomposeInstanceNorm, DecomposeInt64, DecomposeIntegerArgMax, DecomposeIntegerCumSum,
                DecomposeIntegerProd, DecomposeIntegerWhere, DecomposeInverseRealFft, DecomposeIrregularRealFft,
                DecomposeLayerNorm, DecomposeLeakyRelu, DecomposeLess, DecomposeLessEqual, DecomposeLogicalNot,
                DecomposeLogicalOr)
LOWERING_PASSES(DecomposeMaxPool1d, DecomposeMaxPool2d, DecomposeMaxPool3d, DecomposeMaxPoolIndices, DecomposeMeanDim,
                DecomposeNeg, DecomposeNms, DecomposeNonzero, DecomposeNormsForIntegers, DecomposeNotEqual,
                DecomposePRelu, DecomposePow, DecomposePowScalar, DecomposeProd, DecomposeRealFft, DecomposeReciprocal,
                DecomposeRecurrent, DecomposeReducingScatter, DecomposeResize, DecomposeRmsNorm,
                DecomposeRotaryEmbedding, DecomposeRound, DecomposeScatter, DecomposeSoftmax, DecomposeSqrt,
                DecomposeTopK, DecomposeTransposeConvolution, DecomposeVar, LowerLinearToConvolution, LowerPow2ToMul,
                LowerScanToLoop, LowerScatterToSearch, LowerScatterToSegmentSum, LowerScatterToUpdateSlice,
                TransposeQuantizedSoftmax, UnrollScan)

}  // namespace lowering
