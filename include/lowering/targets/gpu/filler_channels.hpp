// The accelerator fills the channels of a tensor up to a multiple of four. Elementwise ops compute on the filler too,
// and a sum or a layer then multiplies it by zero. So the logarithm of a filler of zero turns the whole sum into NaN.
#pragma once

#include "avoid_faults.hpp"

namespace lowering {

namespace detail::gpu {

inline bool has_filler(Value x) { return x.rank() < 2 || x.size(-1).fixed() % 4 != 0; }

inline bool has_same_channels(Value x, Value y) { return x.rank() < 2 || y.rank() < 2 || x.size(-1) == y.size(-1); }

/// The operands whose channels a node adds up or multiplies.
inline Values mixed_operands(const Node& node) {
  if (is_any<Linear, MatMul>(node)) return node.operands().first(2);
  if (is_any<DynamicLinear, NhwcConv2d, DynamicConv2d, NhwcTransposeConv2d>(node)) return {node.operand(0)};
  if (!is_any<Sum, MeanDim, Prod>(node)) return {};
  const auto& args = node.args<ReduceArgs>();
  return args.dim.contains(args.self.rank() - 1) ? Values{args.self} : Values{};
}

/// For each value, whether its filler may be infinite or NaN although its elements are not.
inline ValueMap<char> wild_fillers(const Graph& graph) {
  ValueMap<char> is_wild;
  for (const Node* node : graph.order()) {
    if (node->is_leaf() || node->is<Softmax>() || !has_plain_types(*node)) continue;
    const Value result = node->result();
    if (!is_float(result.dtype()) || result.type().quantization || !has_filler(result) ||
        !mixed_operands(*node).empty())
      continue;
    const Value last = node->operands().back();
    const bool divides = node->is<Div>() && has_same_channels(last, result) && !(is_constant(last) && is_single(last));
    bool inherits = false;
    for (const Value x : node->operands()) inherits = inherits || (is_wild[x] != 0 && has_same_channels(x, result));
    is_wild[result] = inherits || divides || is_any<Log, Exp, Sqrt, Rsqrt, Pow, PowOfPositive>(*node) ? 1 : 0;
  }
  return is_wild;
}

}  // namespace detail::gpu

/// Reshapes such an operand there and back, which makes the accelerator write new filler.
struct ClearFillerChannels {
  using emits = Set<Reshape, Mul, Cat, Slice, SameOps>;
  using never_adds = Set<AnyForm>;
  using prefers = TypesAssigned;
  using undone_by = Set<SimplifyMovement, SimplifyArithmetic>;
  static constexpr Stage stage = Stage::Finish;
  static constexpr bool is_safeguard = true;

  static constexpr bool suits(const TargetTable& target) { return target.accepts<emits>(); }

  PassResult operator()(Graph& graph) const {
    if (graph.nodes_of_any(sources()).empty()) return {};
    ValueMap<char> is_wild = detail::gpu::wild_fillers(graph);
    bool changed = false;
    for (const Node* node : graph.order()) {
      const Values mixed = detail::gpu::mixed_operands(*node);
      const Builder<emits> b(graph, node->source());
      Values operands = node->operands();
      for (Int i = 0; i < mixed.length(); ++i) {
        if (is_wild[mixed[i]] != 0) operands[i] = with_new_filler(b, mixed[i]);
      }
      if (operands == node->operands()) continue;
      graph.replace(node->result(), b.rebuild(*node, operands)[0]);
      graph.erase_if_unused(*node);
      changed = true;
    }
    return {changed};
  }

 private:
  static List<detail::TypeId> sources() {
    using detail::type_id;
    return {type_id<Div>,   type_id<Log>, type_id<Exp>,          type_id<Sqrt>,
            type_id<Rsqrt>, type_id<Pow>, type_id<PowOfPositive>};
  }

  /// The view between has other channels, and an op of its own, or the accelerator would skip both reshapes. One
  /// element has no such view.
  static Value with_new_filler(Builder<emits> b, Value x) {
    const Shape image = with_rank(x.shape(), 4);
    const Ints axes = detail::real_axes(image);
    if (axes.empty()) {
      const Value single = reshape(b, x, image);
      return reshape(b, slice(b, cat(b, {single, single}, 3), 3, 1, 1), x.shape());
    }
    const Shape view = axes.back() == 3 ? Shape{image[0], image[1], image[2] * image[3], 1}
                                        : image.with(axes.back(), 1).with(3, image[axes.back()]);
    return reshape(b, mul(b, reshape(b, x, view), 1), x.shape());
  }
};

LOWERING_PASSES(ClearFillerChannels)

}  // namespace lowering
