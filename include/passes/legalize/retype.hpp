// Rebuilds a program with some of its values in another dtype.
#pragma once

#include "../common.hpp"

namespace lowering::detail {

inline bool any_result_is(const Nodes& nodes, DType dtype) {
  for (const Node* node : nodes) {
    for (const Type& type : node->types()) {
      if (type.dtype == dtype) return true;
    }
  }
  return false;
}

class Retyper {
 public:
  using emits = Set<SameOps, Cast, Where, Less, Add>;
  using Choice = Callback<DType(Value)>;

  /// With `keep_ends`, the program's inputs and outputs keep their dtypes, and are cast inside it.
  static Graph apply(const Graph& graph, const Choice& choice, bool keep_ends) {
    const auto retype_input = [&](Graph& changed, Int i) {
      const Value input = graph.inputs()[i];
      const Type declared{keep_ends ? input.dtype() : choice(input), input.shape()};
      return cast(Builder<emits>(changed), changed.add_input(graph.input_name(i), declared), choice(input));
    };
    const auto retype_node = [&](Graph& changed, const Node& node, const Values& operands) {
      return copy(node, operands, choice, Builder<emits>(changed, node.source()));
    };
    const Values outputs = graph.output_values();
    const auto retype_output = [&](Graph& changed, Int i, Value value) {
      return keep_ends ? cast(Builder<emits>(changed), value, outputs[i].dtype()) : value;
    };
    return copy_graph(graph, {retype_input, retype_node, retype_output});
  }

 private:
  static Values copy(const Node& node, const Values& operands, const Choice& choice, Builder<emits> b) {
    if (node.is<Constant>()) return {copy_constant(Match<Constant>(node), choice(node.result()), b)};
    const bool may_wrap = node.result().dtype() == DType::UInt8 || node.result().dtype() == DType::Int16;
    if (node.is<Cast>() && !may_wrap) return {cast(b, operands[0], choice(node.result()))};

    const std::any args =
        node.subgraphs().empty()
            ? with_dtype(node, choice)
            : with_subgraphs(node, [&](const Graph& subgraph) { return apply(subgraph, choice, false); });
    Values results = b.rebuild(node, operands, args);
    if (node.is<Pad>())
      refuse_unless_fits(Tensor::of_scalar(Match<Pad>(node)->value, node.result().dtype()), results[0], b);

    for (Int i = 0; i < results.length(); ++i) {
      const DType old = node.result(i).dtype();
      results[i] = cast(b, results[i], choice(node.result(i)));
      if (old == DType::UInt8 && results[i].dtype() != old && !node.op().moves_data)
        results[i] = wrapped_to_byte(b, results[i]);
      if (old == DType::Int16 && results[i].dtype() != old && !node.op().moves_data)
        results[i] = cast(b, cast(b, results[i], old), results[i].dtype());
    }
    return results;
  }

  /// The arguments of an op that names the dtype of its result, with the chosen one.
  static std::any with_dtype(const Node& node, const Choice& choice) {
    if (is_any<Cast, SizeValue>(node))
      return edited_args<Cast, SizeValue>(node, [&](auto& args) { args.dtype = choice(node.result()); });
    return edited_args<DequantizePerTensor, DequantizePerChannel>(node, [&](auto& args) {
      if (args.out_dtype) args.out_dtype = choice(node.result());
    });
  }

  static Value copy_constant(Match<Constant> constant, DType dtype, Builder<emits> b) {
    if (dtype == constant.result().dtype()) return b.rebuild(constant.node(), {})[0];
    const Value changed = b.constant(constant->data.cast(dtype));
    const bool is_weight = is_float(dtype) && constant->data.count() > 1 << 20;  // reading it would double the time
    if (!is_weight && bits_of(dtype) < bits_of(constant->data.dtype()))
      refuse_unless_fits(constant->data.load(), changed, b);
    return changed;
  }

  static void refuse_unless_fits(const Tensor& values, Value holder, Builder<emits> b) {
    const DType dtype = holder.dtype();
    for (Int i = 0; i < values.count(); ++i) {
      const double value = values.real(i);
      if (!std::isfinite(value) || (value >= lowest_of(dtype) && value <= highest_of(dtype))) continue;
      return b.refuse(holder.node(), text({"the constant ", values.at(i), " does not fit in ", dtype,
                                           ", which this target computes in"}));
    }
  }

  static Value wrapped_to_byte(Builder<emits> b, Value x) {
    const Value signed_byte = cast(b, cast(b, x, DType::Int8), x.dtype());
    const Value unsigned_byte = add(b, signed_byte, 256);
    return where(b, less(b, signed_byte, 0), unsigned_byte, signed_byte);
  }
};

}  // namespace lowering::detail
