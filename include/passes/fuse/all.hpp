// The passes that join ops.
#pragma once

#include "compute_only_read_rows.hpp"
#include "fold_into_weights.hpp"
#include "fold_pad_into_convolution.hpp"
#include "fuse_activations.hpp"
#include "narrow_safe_softmax.hpp"
#include "recompose_activations.hpp"
#include "recompose_attention.hpp"
#include "recompose_resize.hpp"
#include "recompose_rms_norm.hpp"
#include "simplify_products.hpp"
#include "skip_hidden_positions.hpp"
#include "spare_caches.hpp"
#include "wrap_in_composites.hpp"

namespace lowering {

LOWERING_PASSES(AbsorbTransposes, ComputeOnlyReadRows, FoldGroupedHeads, FoldIntoWeights, FoldPadIntoConvolution,
                FuseActivations, NarrowSafeSoftmax, RecomposeCachedAttention, RecomposeElu, RecomposeGelu,
                RecomposeHardSwish, RecomposeNearestResize, RecomposeRmsNorm, RecomposeRotaryEmbedding,
                RecomposeSoftmax, SimplifyProducts, SkipHiddenPositions, TransposeSmallerOperand,
                WrapGroupNormInComposite, WrapRmsNormInComposite)

}  // namespace lowering
