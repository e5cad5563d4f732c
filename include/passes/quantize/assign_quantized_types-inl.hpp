// Copies a graph, and gives each op quantized types where it can have them.
#pragma once

#include <lowering/eval/interpreter.hpp>

#include "../shared/scales.hpp"
#include "assign_quantized_types.hpp"
#include "symmetric_weights.hpp"

namespace lowering {

namespace detail {

/// For each value, the quantization that everything that reads it rounds it to, if there is one.
inline ValueMap<SharedQuantization> wanted_quantizations(const Graph& graph,
                                                         const List<SharedQuantization>& of_outputs) {
  ValueMap<SharedQuantization> wanted;
  ValueMap<Int> askers;
  const auto ask = [&](Value value, const SharedQuantization& q) {
    wanted[value] = askers[value]++ == 0 || same_quantization(wanted[value], q) ? q : nullptr;
  };
  const Values outputs = graph.output_values();
  for (Int i = 0; i < outputs.length(); ++i) ask(outputs[i], i < of_outputs.length() ? of_outputs[i] : nullptr);
  for (const Node* each : graph.order().reversed()) {
    const Node& node = *each;
    SharedQuantization asked = is_any<ScaleKeepingOps>(node) ? wanted[node.result()] : nullptr;
    if (node.is<FakeQuantize>()) asked = Match<FakeQuantize>(node)->quantization;
    for (const Value operand : node.operands()) ask(operand, is_float(operand.dtype()) ? asked : nullptr);
  }
  return wanted;
}

class TypeAssigner {
 public:
  using emits = AssignQuantizedTypes::emits;
  using FloatOps = std::map<std::string, Int, std::less<>>;  // op and reason, and how often
  using Quantizations = List<SharedQuantization>;

  TypeAssigner(const Graph& graph, const IntegerOptions& options, FloatOps& float_ops,
               const Quantizations& of_outputs = {})
      : old_(&graph),
        options_(&options),
        float_ops_(&float_ops),
        of_outputs_(of_outputs),
        wanted_(wanted_quantizations(graph, of_outputs)) {}

  Graph program() {
    const Int ends = old_->inputs().length() - old_->states().length();  // state must come back as it left
    return assigned(options_->integer_ends ? wanted_.of(old_->inputs().first(ends)) : Quantizations{},
                    options_->integer_ends);
  }

 private:
  Graph assigned(const Quantizations& of_inputs, bool keep_quantized_outputs = false) {
    const auto copy_input = [&](Graph& graph, Int i) {
      const Value input = old_->inputs()[i];
      return graph.add_input(old_->input_name(i),
                             {input.dtype(), input.shape(), i < of_inputs.length() ? of_inputs[i] : nullptr});
    };
    const auto assign_node = [&](Graph& graph, const Node& node, const Values& operands) {
      return assign(node, operands, Builder<emits>(graph, node.source()));
    };
    const Int ends = old_->output_values().length() - old_->states().length();
    const auto copy_output = [&](Graph& graph, Int i, Value value) {
      if (keep_quantized_outputs && i < ends) return value;
      return converted(Builder<emits>(graph, value.node().source()), value,
                       i < of_outputs_.length() ? of_outputs_[i] : nullptr);
    };
    return copy_graph(*old_, {copy_input, assign_node, copy_output});
  }

  /// `x` in a quantization, or in float. Large weights are dequantized at run time, to keep the file small.
  static Value converted(Builder<emits> b, Value x, const SharedQuantization& q) {
    if (!is_float(x.dtype()) || same_quantization(x.type().quantization, q)) return x;
    const bool stays_small = !q && bits_of(x.type().storage()) <= 8 && element_count(x.shape()).in_example() >= 256;
    if (!is_constant(x) || stays_small) return requantize(b, brought_near(b, x, q), q);
    const Tensor values = load_constant(x.node());
    return q ? quantized_constant(b, values, q) : b.constant(values);
  }

  /// Brings `x` to a far finer scale in steps, since kernels overflow in one. What saturates early would saturate
  /// anyway.
  static Value brought_near(Builder<emits> b, Value x, const SharedQuantization& q) {
    while (q && x.type().quantization && scale_of(x) > q->scales[0] * 0x1p14) {
      const DType storage =
          x.type().storage() == DType::Int32 ? DType::Int16 : x.type().storage();  // kernels only narrow int32
      x = requantize(b, x, share({storage, {scale_of(x) / 64}, {0}}));
    }
    return x;
  }

  Values assign(const Node& node, Values operands, Builder<emits> b) {
    if (node.is<FakeQuantize>()) return {converted(b, operands[0], Match<FakeQuantize>(node)->quantization)};
    const auto has_floats = [](const Values& values) {
      return ranges::any_of(values, [](Value x) { return is_float(x.dtype()); });
    };
    std::string refusal;
    if (!node.is<Constant>() && has_floats(operands + node.results()) && !is_float_by_choice(node)) {
      try {
        Values results = on_integers(node, operands, b);
        const auto objection = is_any<ControlFlowOps>(node) ? nullptr : options_->kernels.objection;
        const std::string reason = objection != nullptr ? objection(results[0].node()) : "";
        require(reason.empty(), {reason});
        return results;
      } catch (const Refusal& reason) {
        if (options_->require_integer) refusal = text({"it would stay in float, since ", reason.what()});
        ++(*float_ops_)[text({node.problem("").source.op, " (", node.op().name, "), since ", reason.what()})];
      }
    }
    for (Value& operand : operands) operand = converted(b, operand, nullptr);
    const auto in_float = [&](const Graph& inner) { return TypeAssigner(inner, *options_, *float_ops_).assigned({}); };
    Values results = b.rebuild(node, operands, with_subgraphs(node, in_float));
    b.refuse(results[0].node(), refusal);
    return results;
  }

  /// Whether it reads a mark that asks for float, or only passes on what such a node gives, or widens a weight.
  static bool is_float_by_choice(const Node& node) {
    if (is_any<WidenWeights, IntegerWeightOps>(node)) return true;
    const Node* leader = &node;
    while (is_any<ScaleKeepingOps>(*leader) && is_float(leader->operand(0).dtype()) && !asks_for_float(*leader))
      leader = &leader->operand(0).node();
    return asks_for_float(*leader) || (leader != &node && is_any<IntegerWeightOps>(*leader));
  }

  static bool asks_for_float(const Node& reader) {
    const auto is_float_mark = [](Value x) {
      return x.node().is<FakeQuantize>() && !Match<FakeQuantize>(x.node())->quantization;
    };
    return !reader.is<FakeQuantize>() && ranges::any_of(reader.operands(), is_float_mark);
  }

  /// Throws the reason if the node cannot run on integers.
  Values on_integers(const Node& node, Values operands, Builder<emits> b) {
    if (node.is<Cond>()) return branches_on_integers(node, operands, b);
    if (node.is<WhileLoop>()) return loop_on_integers(node, operands, b);
    const SharedQuantization wanted = wanted_[node.result()];
    if (node.is<Cast>() && !is_float(operands[0].dtype()) && wanted) return integers_as_quantized(node, operands[0], b);
    SharedQuantization leading;  // of the first quantized operand
    for (const Value operand : operands) {
      const SharedQuantization& q = operand.type().quantization;
      if (!leading && q && q->per_tensor() && (!is_constant(operand) || node.op().moves_data)) leading = q;
    }
    const bool keeps_scale = is_any<ScaleKeepingOps>(node);
    require(leading || (keeps_scale && wanted), {"its input is not quantized"});
    const DType storage = (leading ? leading : wanted)->storage;
    require(options_->kernels.has(storage, node), {"the target has no ", storage, " kernel for it"});

    require(!node.is<Cast>(), {"its result is not quantized"});
    if (node.is<TopK>()) return b.rebuild(node, operands, {}, leading);
    if (node.is<Clamp>() && !wanted && !options_->require_integer && !options_->integer_ends)
      require(holds_bounds(*leading, Match<Clamp>(node)->bounds), {"its result has no scale that holds its bounds"});
    if (keeps_scale) return {keeping_scale(node, operands, leading, wanted, b)};
    if (const std::optional<Int> axis = weight_channel_axis(node)) {
      operands = layer_operands(operands, *axis, b);
    } else {
      if (wanted && is_any<Add, ClampedAdd, Sub>(node)) operands = with_saturating_constant(node, operands, *wanted, b);
      for (Value& operand : operands) operand = quantized_operand(operand, storage, b);
      if (node.is<MatMul>() && !options_->kernels.takes_lowest_weight) {
        for (Int i = 0; i < operands.length(); ++i)
          operands[i] = matrix_without_lowest(operands[i], node.operand(i), b);
      }
    }
    return b.rebuild(node, operands, {},
                     is_float(node.result().dtype()) ? result_quantization(node, operands, wanted) : nullptr);
  }

  /// Integers are quantized numbers already, with a scale of one.
  Values integers_as_quantized(const Node& cast, Value x, Builder<emits> b) const {
    require(options_->kernels.has(DType::Int8, cast) && x.dtype() != DType::Int64,
            {"the target has no integer kernel that takes ", x.dtype()});
    return b.rebuild(cast, {x}, {}, share({x.dtype() == DType::Bool ? DType::Int8 : x.dtype(), {1}, {0}}));
  }

  /// Whether a clamp of such values gives only such values.
  static bool holds_bounds(const Quantization& q, Range bounds) {
    const Range all = range_of(q);
    const auto is_held = [&](double end) {
      const double clamped = std::min(std::max(end, bounds.low), bounds.high), steps = clamped / q.scales[0];
      return clamped >= all.low && clamped <= all.high && std::abs(steps - std::round(steps)) < 1e-3;
    };
    return is_held(all.low) && is_held(all.high);
  }

  static Value keeping_scale(const Node& node, Values operands, const SharedQuantization& leading,
                             const SharedQuantization& wanted, Builder<emits> b) {
    const auto is_on_leading = [&](Value x) {
      return !is_float(x.dtype()) || same_quantization(x.type().quantization, leading);
    };
    const bool has_one_scale = leading && ranges::all_of(operands, is_on_leading);
    require(has_one_scale || wanted, {"its inputs have different scales, and its result has none"});
    if (node.is<Pad>() && !wanted) {
      const Match<Pad> padded(node);
      require(padded->value.is(0) || is_padding_never_seen(padded), {"its result has no scale that holds the padding"});
    }
    // A clamp or a pad brings values of its own, which the operand's scale may not hold.
    const bool brings_values = node.is<Clamp>() || (node.is<Pad>() && !Match<Pad>(node)->value.is(0));
    const SharedQuantization& q = has_one_scale && !(brings_values && wanted) ? leading : wanted;
    for (Value& operand : operands) operand = converted(b, operand, q);
    return b.rebuild(node, operands, {}, q)[0];
  }

  /// Clamps a constant term to where the sum saturates whatever the other is. A mask then leaves its neighbours a
  /// scale.
  static Values with_saturating_constant(const Node& node, Values terms, const Quantization& result, Builder<emits> b) {
    const Int side = unquantized_data(terms[0]) != nullptr ? 0 : 1;
    const SharedQuantization& other = terms[1 - side].type().quantization;
    if (unquantized_data(terms[side]) == nullptr || !other || !other->per_tensor()) return terms;
    const Range sum = range_of(result), x = range_of(*other);
    Range useful{sum.low - x.high, sum.high - x.low};
    if (node.is<Sub>())
      useful = side == 0 ? Range{sum.low + x.low, sum.high + x.high} : Range{-useful.high, -useful.low};
    terms[side] = b.constant(LazyTensor(clamped(unquantized_data(terms[side])->load(), useful)));
    return terms;
  }

  /// Whether only a max pool reads the padding, and each of its windows has a cell that is none.
  static bool is_padding_never_seen(Match<Pad> padded) {
    const Nodes users = padded.node().users();
    if (!padded->value.is(-infinity) || padded.result().use_count() != 1 || users.empty() ||
        !users[0]->is<NhwcMaxPool2d>())
      return false;
    const Match<NhwcMaxPool2d> pool(*users[0]);
    const Ints sides = padded->sides();
    for (Int side = 0; side < 4; ++side) {
      if (sides[2 + side] + pool->padding[side] >= pool->kernel_size[side / 2]) return false;
    }
    return all_are(sides.first(2) + sides.last(2), 0);
  }

  static Value quantized_operand(Value x, DType storage, Builder<emits> b) {
    const SharedQuantization& q = x.type().quantization;
    if (!is_float(x.dtype()) || (q && q->per_tensor() && q->storage == storage)) return x;
    require(is_constant(x), {q ? "its inputs differ in their number of bits" : "one of its inputs is not quantized"});
    const Range range = range_of(load_constant(x.node()));
    require(range.low > -1e30 && range.high < 1e30,
            {"a constant is infinite; if it is an attention mask, add --mask-value -120"});
    return converted(b, x, quantization_for(range, storage));
  }

  /// A constant factor of a product is a weight too. `original` is what it was before it was converted.
  static Value matrix_without_lowest(Value x, Value original, Builder<emits> b) {
    if (!is_constant(x) || x.type().storage() != DType::Int8) return x;
    if (all_are(x.type().quantization->zero_points, 0)) return without_lowest(b, x, 0);
    const Tensor values = load_constant((is_constant(original) ? original : x).node());
    Range range = range_of(values);
    range.low -= (range.high - range.low) / 254;  // the step that is left unused
    const SharedQuantization q = quantization_for(range, DType::Int8);
    return b.constant(quantized(values, *q, {-127, 127}), q);
  }

  /// The input, an int8 weight, and a bias whose scale is the product of theirs.
  Values layer_operands(Values operands, Int axis, Builder<emits> b) {
    require(operands[0].type().quantization != nullptr, {"its input is not quantized"});
    const Quantization& input = *operands[0].type().quantization;
    const DType accumulator = input.storage == DType::Int8 ? DType::Int32 : DType::Int64;
    // Half of int32. A wider accumulator holds more, but some kernels round the factor that rescales it to zero by
    // then.
    const double room = input.storage == DType::Int16 && options_->kernels.has_wide_biases ? 0x1p36 : 0x1p30;
    require(std::all_of(operands.begin() + 1, operands.end(), &is_constant),
            {"its weight or bias is computed at run time"});
    const Tensor bias = operands.size() > 2 ? load_constant(operands[2].node())
                                            : Tensor(DType::Float32, {operands[1].size(axis).fixed()});
    Reals least_scales = bias.reals();
    for (double& each : least_scales) each = std::abs(each) / room / input.scales[0];

    if (unquantized_data(operands[1]) != nullptr && options_->quantizes_weights)
      operands[1] = rounded_weight(operands[1], axis, least_scales, b);
    require(operands[1].type().quantization != nullptr, {"its weight is not quantized"});
    Quantization q = *operands[1].type().quantization;
    require(q.storage == DType::Int8 && all_are(q.zero_points, 0) && (q.per_tensor() || q.axis == axis),
            {"its weight is not symmetric int8, by tensor or by output channel"});
    require(q.per_tensor() || options_->kernels.scales_by_channel, {"the target has one scale for a whole weight"});
    if (!options_->kernels.takes_lowest_weight) {
      Value& symmetric = symmetric_weights_[operands[1]];
      if (!symmetric) symmetric = without_lowest(b, operands[1], axis);
      operands[1] = symmetric;
      q = *operands[1].type().quantization;
    }
    for (Int i = 0; i < bias.count(); ++i)
      require(q.scales[q.per_tensor() ? 0 : i] * 1.5 >= least_scales[i],
              {"its bias overflows at the scale of its weight"});
    for (double& scale : q.scales) scale *= input.scales[0];
    if (operands.size() > 2) operands[2] = quantized_constant(b, bias, share({accumulator, q.scales, q.zero_points}));
    return operands;
  }

  /// The layers that share a weight, as the steps of a sequence do, share its integers while their biases fit.
  Value rounded_weight(Value weight, Int axis, Reals least_scales, Builder<emits> b) {
    Value& known = rounded_weights_[weight];
    if (known && known.type().quantization->axis == axis) {
      const Quantization& q = *known.type().quantization;
      bool fits = true;
      for (Int i = 0; i < least_scales.length(); ++i) {
        const double scale = q.scales[q.per_tensor() ? 0 : i];
        fits = fits && round_to(DType::Float32, least_scales[i]) <= scale;
        least_scales[i] = std::max(least_scales[i], scale);
      }
      if (fits) return known;
    }
    const bool by_channel = options_->kernels.scales_by_channel;
    known = quantized_weight(b, rounded_for_kernel(*unquantized_data(weight), axis, least_scales, by_channel), axis);
    return known;
  }

  SharedQuantization result_quantization(const Node& node, const Values& operands,
                                         const SharedQuantization& wanted) const {
    const SharedQuantization& input = operands[0].type().quantization;
    SharedQuantization natural = natural_quantization(node, input->storage);
    if (natural && (options_->kernels.fixes_output_scales || !wanted)) return natural;
    if (is_any<NhwcAvgPool2d, NhwcResizeBilinear>(node)) return input;
    if (wanted && wanted->storage == input->storage) return wanted;
    require(!wanted, {"its input and its result differ in their number of bits"});

    // Inside one decomposed op, adding or multiplying by a constant maps a known range to a known range.
    const Nodes users = node.users();
    const bool is_inner_piece =
        users.size() == 1 && users[0]->source() == node.source() && node.result().use_count() == 1;
    require(is_inner_piece && is_any<Add, ClampedAdd, Mul>(node) && is_constant(operands[1]),
            {"its result has no scale"});
    const Range x = range_of(*input), y = range_of(*operands[1].type().quantization);
    return quantization_for(node.is<Mul>() ? times(x, y) : Range{x.low + y.low, x.high + y.high}, input->storage);
  }

  Values branches_on_integers(const Node& node, const Values& operands, Builder<emits> b) {
    Quantizations of_inputs;
    for (const Value operand : operands.from(1)) {
      require(!is_float(operand.dtype()) || operand.type().quantization, {"its input is not quantized"});
      of_inputs.push_back(operand.type().quantization);
    }
    for (const Value result : node.results())
      require(!is_float(result.dtype()) || wanted_[result], {"its result has no scale"});
    const Quantizations of_results = wanted_.of(node.results());
    const auto branch = [&](const Graph& inner) {
      return TypeAssigner(inner, *options_, *float_ops_, of_results).assigned(of_inputs);
    };
    return b.rebuild(node, operands, with_subgraphs(node, branch));
  }

  /// Each carried value keeps, from round to round, the quantization that the body reads it in.
  Values loop_on_integers(const Node& node, Values operands, Builder<emits> b) {
    require(options_->kernels.has(DType::Int8, node), {"the target has no int8 kernel for it"});
    const Graph& body = *Match<WhileLoop>(node)->body_graph;
    const Quantizations carried = wanted_quantizations(body, {}).of(body.inputs());
    for (Int i = 0; i < operands.length(); ++i) {
      require(carried[i] || !is_float(operands[i].dtype()) || !options_->require_integer,
              {"a value that it carries has no scale"});
      operands[i] = converted(b, operands[i], carried[i]);
    }
    const auto part = [&](const Graph& inner) {
      return TypeAssigner(inner, *options_, *float_ops_, &inner == &body ? carried : Quantizations{}).assigned(carried);
    };
    return b.rebuild(node, operands, with_subgraphs(node, part));
  }

  const Graph* old_;
  const IntegerOptions* options_;
  FloatOps* float_ops_;
  Quantizations of_outputs_;
  ValueMap<SharedQuantization> wanted_;
  ValueMap<Value> rounded_weights_, symmetric_weights_;  // by a weight of the new graph
};

}  // namespace detail

LOWERING_INLINE PassResult AssignQuantizedTypes::run_on_program(Graph& graph) const {
  const Nodes nodes = all_nodes(graph);
  const bool has_marks = ranges::any_of(nodes, [](const Node* node) { return node->is<FakeQuantize>(); });
  const bool has_floats = ranges::any_of(nodes, [](const Node* node) { return is_float(node->result().dtype()); });
  require(has_marks || !has_floats || !(options.require_integer || options.integer_ends),
          {"integers are asked for, but the program's activations are not quantized; add --quantize int8 --calibrate "
           "SAMPLES.npz"});
  const auto is_quantized = [](const Node* node) { return node->result().type().quantization != nullptr; };
  if (!has_marks && ranges::none_of(nodes, is_quantized)) {
    if (!options.quantizes_weights || !has_floats) return {};
    return {false, {"nothing was quantized, since no tensor has a scale; Calibrate gives them scales from samples"}};
  }

  detail::TypeAssigner::FloatOps float_ops;
  graph = detail::TypeAssigner(graph, options, float_ops).program();
  if (options.require_integer && !float_ops.empty()) report_refusals(graph);
  const auto is_dynamic = [](const Node* node) { return is_any<DynamicLinear, DynamicConv2d>(*node); };
  if (!has_marks && ranges::any_of(all_nodes(graph), is_dynamic)) return {true};
  if (!has_marks) return {true, {"only the weights are quantized; all arithmetic is in float"}};
  PassResult result{true};
  for (const auto& [what, count] : float_ops)
    result.notes.push_back(detail::text({"left in float: ", count, " of ", what}));
  return result;
}

LOWERING_INLINE void AssignQuantizedTypes::report_refusals(const Graph& graph) {
  List<Problem> problems;
  detail::Dictionary<std::string> seen;
  for (const Node* node : all_nodes(graph)) {
    const Problem problem = node->problem(node->refusal());
    if (!node->refusal().empty() && seen.insert(to_string(problem))) problems.push_back(problem);
  }
  detail::require_no_problems(problems);
}

}  // namespace lowering
