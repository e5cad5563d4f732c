// Gives each output a tensor of its own. Runtimes mishandle one that is also an input, a constant or another output.
#pragma once

#include "../common.hpp"

namespace lowering {

namespace detail {

inline PassResult copy_outputs_if(Graph& graph, bool (*needs_a_copy)(Value)) {
  PassResult result;
  const Values outputs = graph.output_values();
  for (Int i = 0; i < outputs.length(); ++i) {
    if (!needs_a_copy(outputs[i])) continue;
    graph.set_output(i, Builder<Identity>(graph).make<Identity>({outputs[i]}, outputs[i].type().quantization));
    result.changed = true;
  }
  return result;
}

}  // namespace detail

struct SeparateOutputs {
  using emits = Set<Identity>;
  using never_adds = Set<AnyForm>;
  using establishes = Set<OutputsSeparate>;

  PassResult operator()(Graph& graph) const {
    PassResult result;
    ValueMap<char> taken;
    Values outputs = graph.output_values();
    for (Value& value : outputs) {
      if (std::exchange(taken[value], 1) == 0 && !value.node().is_leaf()) continue;
      value = Builder<emits>(graph).make<Identity>({value}, value.type().quantization);
      result.changed = true;
    }
    if (result.changed) graph.set_outputs(outputs);
    return result;
  }
};

/// A slice of the whole is a copy, which the op may then overwrite.
struct CopySharedViews {
  using matches = Set<WriteThroughSharedView>;
  using emits = Set<Slice, Reshape, SameOps>;
  using never_adds = Set<AnyForm>;
  using only_for = matches;
  using prefers = Set<MovementSimplified, GpuFaultsAvoided>;
  using establishes = Set<SharedViewsCopied>;
  static constexpr bool handles_quantized_types = true;

  Values operator()(const Node& node, Builder<emits> b) const {
    Values operands = node.operands();
    for (Value& x : operands) x = WriteThroughSharedView::overwrites(node, x) ? copied(b, x) : x;
    return b.rebuild(node, operands, {}, node.result().type().quantization);
  }

 private:
  static Value copied(Builder<emits> b, Value x) {
    const SharedQuantization q = x.type().quantization;
    const Value view = x.rank() == 0 ? b.make<Reshape>({x, {1}}, q) : x;
    const Value copy =
        b.make<Slice>({view, Shape::filled(view.rank(), 0), view.shape(), Ints::filled(view.rank(), 1)}, q);
    return x.rank() == 0 ? b.make<Reshape>({copy, Shape{}}, q) : copy;
  }
};

/// onert hands the memory of such an output on after its last reader, and so returns other values.
struct CopyReadOutputs {
  using removes = Set<ReadOutput>;
  using emits = Set<Identity>;
  using never_adds = Set<AnyForm>;
  using prefers = Set<OutputsSeparate>;

  PassResult operator()(Graph& graph) const {
    return detail::copy_outputs_if(graph, [](Value x) { return ReadOutput::matches(x.node()); });
  }
};

/// LiteRT gives such a result memory of its own, so a CompiledModel fails, or leaves the app's buffer unwritten.
/// A copy helps only where the shape is fixed.
struct CopyLateSizedOutputs {
  using emits = Set<Identity>;
  using never_adds = Set<AnyForm>;
  using only_for = Set<LateSizedOutput>;
  using establishes = Set<LateSizedOutputsCopied>;

  PassResult operator()(Graph& graph) const {
    const auto needs_a_copy = [](Value x) { return is_fixed(x.shape()) && LateSizedOutput::matches(x.node()); };
    return detail::copy_outputs_if(graph, needs_a_copy);
  }
};

/// onert plans memory without the reads of branches and loops, and so hands an operand's on after its other readers.
struct CopyControlFlowOperands {
  using matches = ControlFlowOps;
  using emits = Set<Identity, SameOps>;
  using never_adds = Set<AnyForm>;
  using only_for = Set<SharedControlFlowOperand>;
  using establishes = Set<ControlFlowOperandsCopied>;
  static constexpr bool handles_quantized_types = true;

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    if (!SharedControlFlowOperand::matches(node)) return decline();
    Values operands = node.operands();
    for (Value& x : operands) {
      if (SharedControlFlowOperand::is_shared(x)) x = b.make<Identity>({x}, x.type().quantization);
    }
    return b.rebuild(node, operands);
  }
};

}  // namespace lowering
