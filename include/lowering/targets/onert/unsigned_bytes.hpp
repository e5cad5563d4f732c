#pragma once

#include "../../../passes/common.hpp"

namespace lowering {

/// Every int8 tensor with one scale becomes uint8: its integers and its zero point rise by 128, so no real value
/// changes.
struct StoreUnsigned {
  using emits = Set<SameOps, Requantize>;
  using never_adds = Set<AnyForm>;
  using needs_absent = Set<FakeQuantize>;
  static constexpr Stage stage = Stage::Quantize;
  static constexpr bool is_safeguard = true;

  static bool is_wanted(const Setup& setup) { return setup.options.activations == DType::UInt8; }

  PassResult run_on_program(Graph& graph) const {
    graph = shifted(graph);
    return {true};
  }

 private:
  static constexpr Int shift = 128;

  static SharedQuantization shifted(const SharedQuantization& q) {
    if (!q || q->storage != DType::Int8 || !q->per_tensor()) return q;
    return share({DType::UInt8, q->scales, {q->zero_points[0] + shift}});
  }

  static Graph shifted(const Graph& graph) {
    const auto copy_input = [&](Graph& copy, Int i) {
      const Type& type = graph.inputs()[i].type();
      return copy.add_input(graph.input_name(i), {type.dtype, type.shape, shifted(type.quantization)});
    };
    const auto copy_node = [](Graph& copy, const Node& node, const Values& operands) {
      return shifted(node, operands, Builder<emits>(copy, node.source()));
    };
    return detail::copy_graph(graph, {copy_input, copy_node});
  }

  static Values shifted(const Node& node, const Values& operands, Builder<emits> b) {
    if (!node.subgraphs().empty())
      return b.rebuild(node, operands, detail::with_subgraphs(node, [](const Graph& inner) { return shifted(inner); }));
    const SharedQuantization &old = node.result().type().quantization, q = shifted(old);
    if (node.is<Requantize>()) return {requantize(b, operands[0], q)};
    if (node.is<Cast>() && q != old) return {requantize(b, b.rebuild(node, operands, {}, old)[0], q)};
    if (!node.is<Constant>() || q == old) return b.rebuild(node, operands, {}, q);
    Tensor stored = Match<Constant>(node)->data.load().cast(DType::UInt8);
    for (Int i = 0; i < stored.count(); ++i) stored.set_integer(i, stored.integer(i) + shift);
    return {b.constant(stored, q)};
  }
};

LOWERING_PASSES(StoreUnsigned)

}  // namespace lowering
