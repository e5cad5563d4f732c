// The scales that LiteRT's integer kernels cannot take.
#pragma once

#include "../../../passes/shared/kernel_limits.hpp"

namespace lowering::detail {

/// Why the node must stay in float. Empty if nothing speaks against running it on integers.
inline std::string litert_objection_to_scales(const Node& node) {
  if (std::string general = objection_to_scales(node); !general.empty()) return general;
  if (is_any<Comparisons>(node)) {  // they compare real values, in units of 1/256, and can only shift right
    const double scale = std::max(scale_of(node.operand(0)), scale_of(node.operand(1)));
    return scale < 0x1p-8 || scale >= 1 ? "the kernel cannot compare values on so small or so large a scale" : "";
  }
  // These wrap in 16 bits before they saturate.
  if (is_any<Add, ClampedAdd, Sub, MeanDim>(node) && node.result().type().storage() == DType::Int8) {
    const double reach = node.is<MeanDim>() ? reach_of(node.operand(0)) : unsaturated_reach_of(node);
    if (reach / scale_of(node.result()) >= 0x7f00) return "the scales of its inputs and its result are too far apart";
  }
  // Its kernel shifts an int16 right by 7 bits more than this, which rounds wrongly past 15.
  if (node.is<HardSwish>() && rescaling_of(node) < 0x1p-7)
    return "the scales of its input and its result are too far apart";
  if (!is_any<HardSwish, LeakyRelu, Abs>(node) && !multiplies_matrices(node)) return {};
  return rescaling_of(node) >= 127 ? "the scales of its input and its result are too far apart" : "";
}

}  // namespace lowering::detail
