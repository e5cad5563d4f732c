// The accelerator's top-k takes the lowest float for "none yet". So it gives the index -1 for an element that is as
// low, such as a masked score.
#pragma once

#include "../../../ops/patterns.hpp"
#include "../../../passes/shared/logits.hpp"
#include "forms.hpp"

namespace lowering {

/// Ranks keys in which the lowest numbers are pressed together above the lowest float, and looks the values up.
struct LiftLowestKeys {
  using matches = Set<TopK>;
  using emits = Set<SameOps, OffsetOps, Gather, Less, Mul, Sub, Maximum, Where>;
  using prefers = TypesAssigned;
  static constexpr Stage stage = Stage::Quantize;
  static constexpr bool is_safeguard = true;

  DType precision = DType::Float32;  ///< that the device computes in

  void set_up(const Setup& setup) { precision = setup.target.computes_in_half ? DType::Float16 : DType::Float32; }

  Rewrite operator()(Match<TopK> top, Builder<emits> b) const {
    const Value x = top.node().operand(0);
    if (!detail::gpu::has_plain_types(top.node()) || is_lifted(x) || detail::depths_of(x).is_moderate())
      return decline();
    const double lowest = lowest_of(precision);
    const Value pressed = maximum(b, sub(b, mul(b, x, 0.5), lowest * -0.25), lowest * 0.875);
    const Value places = b.rebuild(top.node(), {where(b, less(b, x, lowest * 0.5), pressed, x)})[1];
    return Values{take_along(b, x, -1, places), places};
  }

 private:
  bool is_lifted(Value keys) const {
    using pattern::op;
    static const pattern::Capture x, edge, pressed, floor;
    static const auto lifted = op<Where>(op<Less>(x, edge), op<Maximum>(pressed, floor), x);
    const auto found = match(keys, lifted);
    const double lowest = lowest_of(precision);
    return found && constant_number(found[edge]) > lowest && constant_number(found[floor]) > lowest;
  }
};

LOWERING_PASSES(LiftLowestKeys)

}  // namespace lowering
