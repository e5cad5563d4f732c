#pragma once

#include <lowering/targets/litert/vendor_plugin.hpp>

#include "integer_pads.hpp"
#include "row_updates.hpp"

namespace lowering {

/// The target `qualcomm`, for Qualcomm's LiteRT plugin.
struct Qualcomm : detail::Vendor {
  using accepts = Set<common, GroupNormComposite>;
  using quirks = Set<Vendor::quirks, LowerScatterToRowUpdate, PadByCat>;
  using skips = Set<LowerScatterToUpdateSlice>;
};

}  // namespace lowering
