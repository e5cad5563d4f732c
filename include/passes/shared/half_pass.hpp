// What the passes for half precision share.
#pragma once

#include "../common.hpp"

namespace lowering::detail {

/// Below this, float16 loses digits, and some devices take a number for zero.
inline constexpr double least_normal_half = 0x1p-14;

/// The base of a safeguard that only a target with `computes_in_half` gets.
struct HalfPrecisionPass {
  static constexpr bool is_safeguard = true;

  static constexpr bool suits(const TargetTable& target) { return target.computes_in_half; }
};

/// The number of a constant with one element.
inline std::optional<double> single_number(Value x) {
  return element_count(x.shape()) == 1 ? constant_number(x) : std::nullopt;
}

}  // namespace lowering::detail
