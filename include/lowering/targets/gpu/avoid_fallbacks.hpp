#pragma once

#include "avoid_faults.hpp"

namespace lowering {

/// Gives what LiteRT's GPU accelerator would leave to the CPU a form that it takes, even where a CPU is slower for
/// that.
struct FitToGpu : AvoidGpuFaults {
  using matches = Set<GpuFault, GpuFallback, Reshape>;
  using emits = Set<AvoidGpuFaults::emits, Maximum, LogicalNot, Cast, Linear, Clamp>;

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    namespace gpu = detail::gpu;
    if (!GpuFallback::matches(node)) return AvoidGpuFaults::operator()(node, b);
    if (gpu::reads_one_tensor_twice(node)) return with_distinct_operands(node, b);
    if (gpu::repeats_bools(node))
      return cast(b, expand(b, cast(b, node.operand(0), DType::Float32), node.result().shape()), DType::Bool);
    if (gpu::has_three_computed_operands(node)) {
      const Match<Linear> layer(node);
      return clamp(b, add(b, b.make<Linear>({layer->input, layer->weight}), node.operand(2)), layer->bounds);
    }
    if (gpu::is_refused_below_rank_four(node)) return gpu::at_rank_four(b, node);
    if (const std::optional<Int> i = gpu::irregular_choice(node)) {
      const Value x = node.operand(*i);
      if (!is_constant(x) || !gpu::is_single(x)) return gpu::with_whole_operand(b, node, *i);
      return detail::redone(b, node, node.operands().with(*i, detail::viewed(b, x, {})));
    }
    const Value index = detail::viewed(b, node.operand(1), {element_count(node.operand(1).shape())});
    return detail::redone(b, node, {node.operand(0), index});
  }

 private:
  static Rewrite with_distinct_operands(const Node& node, Builder<emits> b) {
    const Value x = node.operand(0);
    if (is_any<Maximum, Minimum, LogicalAnd, LogicalOr>(node)) return x;
    if (x.type().quantization || x.dtype() < DType::Int32) return decline();
    if (!is_float(x.dtype())) return b.rebuild(node, {x, maximum(b, x, lowest_of(x.dtype()))});
    if (!is_any<Equal, NotEqual>(node)) return b.rebuild(node, {x, maximum(b, x, -infinity)});
    const Value is_a_number = less_equal(b, x, infinity);
    return node.is<Equal>() ? is_a_number : logical_not(b, is_a_number);
  }
};

LOWERING_PASSES(FitToGpu)

}  // namespace lowering
