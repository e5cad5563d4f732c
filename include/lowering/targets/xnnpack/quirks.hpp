#pragma once

#include "spaced_rows.hpp"
#include "wide_depthwise.hpp"

namespace lowering::xnnpack {

/// For any runtime that hands its floats to XNNPACK.
using Quirks = Set<SplitWideDepthwise, DecomposeSliceOfSpacedRows>;

}  // namespace lowering::xnnpack
