// Rebuilds a program with some of its values in another dtype.
#pragma once

#include "../common.hpp"

namespace lowering::detail {

class Retyper {
 public:
  using emits = Set<SameOps, Cast, Where, Less, Add>;
  using Choice = std::function<DType(Value)>;

  /// With `keep_ends`, the program's inputs and outputs keep their dtypes, and are cast inside it.
  static Graph apply(const Graph& graph, const Choice& choice, bool keep_ends) {
    Graph changed;
    Retyper retyper(changed, choice);
    const Builder<emits> b(changed);
    for (Int i = 0; i < graph.inputs().length(); ++i) {
      const Value input = graph.inputs()[i];
      const Value declared =
          changed.add_input(graph.input_name(i), {keep_ends ? input.dtype() : choice(input), input.shape()});
      retyper.values_[input] = cast(b, declared, choice(input));
    }
    for (const Node* node : graph.order()) {
      if (!node->is<Input>()) retyper.values_.set(*node, retyper.copy(*node));
    }
    for (const Output& output : graph.outputs()) {
      const Value value = retyper.values_[output.value];
      changed.add_output(keep_ends ? cast(b, value, output.value.dtype()) : value, output.name);
    }
    for (const State& state : graph.states())
      changed.add_state({state.input, state.output, state.initial.cast(changed.inputs()[state.input].dtype())});
    changed.erase_unused();
    return changed;
  }

 private:
  Retyper(Graph& graph, const Choice& choice) : graph_(&graph), choice_(&choice) {}

  Values copy(const Node& node) {
    const Builder<emits> b(*graph_, node.source());
    if (node.is<Constant>()) return {copy_constant(Match<Constant>(node), b)};
    if (node.is<Cast>() && node.result().dtype() != DType::UInt8)
      return {cast(b, values_[node.operand(0)], (*choice_)(node.result()))};

    std::any args = with_subgraphs(node, [&](const Graph& subgraph) { return apply(subgraph, *choice_, false); });
    const Fields fields = node.op().fields(args);
    const DType dtype = node.types().empty() ? DType::Bool : (*choice_)(node.result());
    if (is_any<Cast, SizeValue>(node)) *field_called<DType>(fields, "dtype") = dtype;
    if (auto* wanted = field_called<std::optional<DType>>(fields, "out_dtype"); wanted != nullptr && *wanted)
      *wanted = dtype;
    Values results = b.rebuild(node, values_.of(node.operands()), args);
    if (node.is<Pad>())
      refuse_unless_fits(Tensor::of_scalar(Match<Pad>(node)->value, node.result().dtype()), results[0]);

    for (Int i = 0; i < results.length(); ++i) {
      const DType old = node.result(i).dtype();
      results[i] = cast(b, results[i], (*choice_)(node.result(i)));
      if (old == DType::UInt8 && results[i].dtype() != old && !node.op().moves_data)
        results[i] = wrapped_to_byte(b, results[i]);
    }
    return results;
  }

  Value copy_constant(Match<Constant> constant, Builder<emits> b) {
    const DType dtype = (*choice_)(constant.result());
    if (dtype == constant.result().dtype()) return b.rebuild(constant.node(), {})[0];
    const Value changed = b.constant(constant->data.cast(dtype));
    const bool is_weight = is_float(dtype) && constant->data.count() > 1 << 20;  // reading it would double the time
    if (!is_weight && bits_of(dtype) < bits_of(constant->data.dtype()))
      refuse_unless_fits(constant->data.load(), changed);
    return changed;
  }

  void refuse_unless_fits(const Tensor& values, Value holder) {
    const DType dtype = holder.dtype();
    for (Int i = 0; i < values.count(); ++i) {
      const double value = values.real(i);
      if (!std::isfinite(value) || (value >= lowest_of(dtype) && value <= highest_of(dtype))) continue;
      return graph_->refuse(holder.node(), text({"the constant ", values.at(i), " does not fit in ", dtype,
                                                 ", which this target computes in"}));
    }
  }

  static Value wrapped_to_byte(Builder<emits> b, Value x) {
    const Value signed_byte = cast(b, cast(b, x, DType::Int8), x.dtype());
    const Value unsigned_byte = add(b, signed_byte, 256);
    return where(b, less(b, signed_byte, 0), unsigned_byte, signed_byte);
  }

  Graph* graph_;
  const Choice* choice_;
  ValueMap<Value> values_;
};

}  // namespace lowering::detail
