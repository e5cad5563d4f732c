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
  using emits = Set<SameOps, OffsetOps, Gather, Less, Greater, Mul, Add, Minimum, Maximum, Amin, Where>;
  using prefers = TypesAssigned;
  static constexpr Stage stage = Stage::Quantize;
  static constexpr bool is_safeguard = true;

  DType precision = DType::Float32;  ///< that the device computes in

  void set_up(const Setup& setup) { precision = setup.target.computes_in_half ? DType::Float16 : DType::Float32; }

  Rewrite operator()(Match<TopK> top, Builder<emits> b) const {
    const Value x = top.node().operand(0);
    if (!detail::gpu::has_plain_types(top.node()) || is_lifted(x) || detail::depths_of(x).is_moderate())
      return decline();
    const Value pressed = towards_edge(b, x);
    const Value keys = where(b, less(b, x, edge()), maximum(b, pressed, floor_below(b, pressed)), x);
    const Value places = b.rebuild(top.node(), {keys})[1];
    return Values{take_along(b, x, -1, places), places};
  }

 private:
  static constexpr double step = 0x1p104;  ///< between the lowest numbers of float32
  static constexpr double room = 16 * step;

  /// Numbers below this are moved. In float32 it is an arbitrary one, as in sort_keys(), and only its neighbours tie.
  double edge() const { return precision == DType::Float32 ? -0x1.3579bcp127 : lowest_of(precision) / 2; }

  Value towards_edge(Builder<emits> b, Value x) const {
    if (precision == DType::Float32) return minimum(b, add(b, x, room), edge());
    return add(b, mul(b, x, 0.5), edge() * 0.5);
  }

  /// What stands for minus infinity. An app may run a file for float16 in float32, so there each row finds its own.
  Value floor_below(Builder<emits> b, Value pressed) const {
    if (precision == DType::Float32) return b.scalar(lowest_of(precision) + room - step, pressed.dtype());
    return mul(b, reduce<Amin>(b, where(b, greater(b, pressed, -infinity), pressed, edge()), {-1}), 1.125);
  }

  bool is_lifted(Value keys) const {
    using pattern::op;
    static const pattern::Capture x, limit, pressed, floor;
    static const auto lifted = op<Where>(op<Less>(x, limit), op<Maximum>(pressed, floor), x);
    const auto found = match(keys, lifted);
    return found && constant_number(found[limit]) == edge();
  }
};

LOWERING_PASSES(LiftLowestKeys)

}  // namespace lowering
