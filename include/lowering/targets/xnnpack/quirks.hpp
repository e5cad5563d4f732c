#pragma once

#include "spaced_rows.hpp"
#include "wide_depthwise.hpp"

namespace lowering::xnnpack {

/// The quirks of any runtime that hands its floats to XNNPACK.
using Quirks = Set<SplitWideDepthwise, DecomposeSliceOfSpacedRows>;

}  // namespace lowering::xnnpack
