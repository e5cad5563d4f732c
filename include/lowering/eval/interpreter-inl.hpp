// Runs a graph's nodes in order, and frees each tensor after its last use.
#pragma once

#include "../../ops/composite.hpp"
#include "int16_tables.hpp"
#include "interpreter.hpp"

namespace lowering {

LOWERING_INLINE Tensors detail::Frame::run(const Graph& graph, const Tensors& inputs) {
  take_inputs(graph, inputs);
  const Nodes order = graph.order();
  for (const Value output : graph.output_values()) ++reads_left_[output];
  for (const Node* node : order) {
    for (const Value operand : node->operands()) ++reads_left_[operand];
  }
  for (const Node* node : order) {
    if (node->is_leaf() || (shortcuts_ != nullptr && shortcuts_->skips(*node))) continue;
    keep(*node, evaluate(*node));
    for (const Value operand : node->operands()) {
      if (--reads_left_[operand] == 0) tensors_[operand.id()].reset();
    }
  }
  Tensors outputs;
  for (const Value output : graph.output_values()) outputs.push_back(tensor(output));
  return outputs;
}

LOWERING_INLINE Tensors detail::Frame::evaluate(const Node& node) {
  require(node.op().evaluate != nullptr, {node.op().name, " has no evaluator, so the graph cannot be interpreted"});
  const auto lookup = [this](Value operand) -> const Tensor& { return tensor(operand); };
  const auto call = [&](const Graph& subgraph, const Tensors& inputs) {
    const bool is_one_kernel = is_any<RmsNormComposite, GroupNormComposite>(node);
    return Frame(bindings_, *watcher_, shortcuts_, before_, is_one_kernel ? FloatPrecision::Full : precision_)
        .run(subgraph, inputs);
  };
  const Evaluation evaluation(node.types(), bindings_, lookup, call);
  if (before_) before_(node, evaluation);
  Tensors results;
  if (std::optional<Tensor> quick = shortcuts_ != nullptr ? shortcuts_->result(node, evaluation) : std::nullopt) {
    results.push_back(std::move(*quick));
  } else if (is_steep_and_on_int16(node)) {
    results.push_back(looked_up_in_int16_table(node, tensor(node.operand(0))));
  } else {
    results = node.op().evaluate(node.erased_args(), evaluation);
  }
  require(results.size() == node.types().size(), {node.op().name, " computed ", results.size(), " results"});
  for (const Value result : node.results()) require_fit(results[result.index()], result.type(), node.op().name);
  return results;
}

LOWERING_INLINE void detail::Frame::take_inputs(const Graph& graph, const Tensors& inputs) {
  require(inputs.size() == graph.inputs().size(),
          {"the graph takes ", graph.inputs().size(), " inputs, not ", inputs.size()});
  for (Int i = 0; i < inputs.length(); ++i) {
    const Shape& shape = graph.inputs()[i].shape();
    for (Int axis = 0; axis < std::min(shape.length(), inputs[i].rank()); ++axis)
      bind_symbol(shape[axis], inputs[i].shape()[axis], bindings_);
  }
  for (Int i = 0; i < inputs.length(); ++i) {
    const Value input = graph.inputs()[i];
    Tensors given;
    given.push_back(inputs[i].dtype() == input.dtype() ? inputs[i] : inputs[i].cast(input.dtype()));
    require_fit(given[0], input.type(), graph.input_name(i));
    keep(input.node(), std::move(given));
  }
}

LOWERING_INLINE void detail::Frame::require_fit(const Tensor& tensor, const Type& type, std::string_view what) const {
  Shape shape = type.shape;
  for (Size& size : shape) size = size.evaluate(bindings_);
  require(tensor.type() == Type{type.dtype, shape}, {what, " is ", tensor.type(), ", but should be ", type});
}

LOWERING_INLINE void detail::Frame::keep(const Node& node, Tensors results) {
  for (const Value result : *watcher_ ? node.results() : Values{}) (*watcher_)(result, results[result.index()]);
  snap_to_types(node, results);
  if (node.is<DefineSize>()) bindings_[to_string(Match<DefineSize>(node)->symbol)] = results[0].integer(0);
  for (const Value result : node.results()) {
    tensors_[result.id()] =
        std::make_unique<Tensor>(rounded_to(precision_, result.type(), std::move(results[result.index()])));
  }
}

LOWERING_INLINE const Tensor& detail::Frame::tensor(Value value) {
  if (const Tensor* loaded = shortcuts_ != nullptr ? shortcuts_->constant(value.node()) : nullptr) return *loaded;
  std::unique_ptr<Tensor>& held = tensors_[value.id()];
  if (!held) held = std::make_unique<Tensor>(rounded_to(precision_, value.type(), load_constant(value.node())));
  return *held;
}

LOWERING_INLINE Tensors interpret(const Graph& graph, const Tensors& inputs, const Watcher& watcher,
                                  FloatPrecision precision) {
  return detail::Frame({}, watcher, nullptr, {}, precision).run(graph, inputs);
}

LOWERING_INLINE Tensors evaluate_constant(const Node& node) {
  const Watcher nobody;
  return detail::Frame({}, nobody).evaluate(node);
}

}  // namespace lowering
