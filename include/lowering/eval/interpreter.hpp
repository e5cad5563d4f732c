// The reference interpreter. It runs any graph whose ops have evaluators, before or after lowering.
#pragma once

#include <functional>

#include "../support/dictionary.hpp"
#include "int16_tables.hpp"

namespace lowering {

/// Sees each result as it is computed, in subgraphs too, and before it is rounded to a quantized type.
using Watcher = std::function<void(Value, const Tensor&)>;

/// Sees each node before it is computed, and can read its operands.
using OperandWatcher = std::function<void(const Node&, const Evaluation&)>;

namespace detail {

inline Tensor load_constant(const Node& node) {
  const Match<Constant> constant(node);
  return constant->quantization ? dequantized(constant->data.load(), *constant->quantization) : constant->data.load();
}

/// A result of a quantized type is the nearest real number that the type can hold.
inline void snap_to_types(const Node& node, Tensors& results) {
  for (const Value result : node.results()) {
    const SharedQuantization& q = result.type().quantization;
    Tensor& tensor = results[result.index()];
    if (q) tensor = snapped(std::move(tensor), *q);
  }
}

/// Faster ways to some results, which a Frame uses in place of the ops' own evaluators.
class Shortcuts {
 public:
  virtual ~Shortcuts() = default;

  /// Whether nothing but result() needs the node.
  virtual bool skips(const Node& node) const = 0;
  /// A constant that is already in memory, or null.
  virtual const Tensor* constant(const Node& node) const = 0;
  /// The node's result, or nothing if the op's own evaluator is to give it.
  virtual std::optional<Tensor> result(const Node& node, const Evaluation& e) const = 0;
};

/// Runs one graph once.
class Frame {
 public:
  Frame(Bindings bindings, const Watcher& watcher, const Shortcuts* shortcuts = nullptr, OperandWatcher before = {})
      : bindings_(std::move(bindings)), watcher_(&watcher), shortcuts_(shortcuts), before_(std::move(before)) {}

  Tensors run(const Graph& graph, const Tensors& inputs) {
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

  /// Its operands must be constants, or have been computed in this frame.
  Tensors evaluate(const Node& node) {
    require(node.op().evaluate != nullptr, {node.op().name, " has no evaluator, so the graph cannot be interpreted"});
    const auto lookup = [this](Value operand) -> const Tensor& { return tensor(operand); };
    const auto call = [this](const Graph& subgraph, const Tensors& inputs) {
      return Frame(bindings_, *watcher_, shortcuts_, before_).run(subgraph, inputs);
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

 private:
  void take_inputs(const Graph& graph, const Tensors& inputs) {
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

  void require_fit(const Tensor& tensor, const Type& type, std::string_view what) const {
    Shape shape = type.shape;
    for (Size& size : shape) size = size.evaluate(bindings_);
    require(tensor.type() == Type{type.dtype, shape}, {what, " is ", tensor.type(), ", but should be ", type});
  }

  void keep(const Node& node, Tensors results) {
    for (const Value result : *watcher_ ? node.results() : Values{}) (*watcher_)(result, results[result.index()]);
    snap_to_types(node, results);
    if (node.is<DefineSize>()) bindings_[to_string(Match<DefineSize>(node)->symbol)] = results[0].integer(0);
    for (const Value result : node.results())
      tensors_[result.id()] = std::make_unique<Tensor>(std::move(results[result.index()]));
  }

  /// Constants are read when first needed, so that only those of one node are in memory at a time.
  const Tensor& tensor(Value value) {
    if (const Tensor* loaded = shortcuts_ != nullptr ? shortcuts_->constant(value.node()) : nullptr) return *loaded;
    std::unique_ptr<Tensor>& held = tensors_[value.id()];
    if (!held) held = std::make_unique<Tensor>(load_constant(value.node()));
    return *held;
  }

  Bindings bindings_;
  const Watcher* watcher_;
  const Shortcuts* shortcuts_;
  OperandWatcher before_;
  // Not a ValueMap, since folding one node must not cost the whole graph.
  Dictionary<Int, std::unique_ptr<Tensor>> tensors_;
  ValueMap<Int> reads_left_;
};

}  // namespace detail

/// Inputs are cast to the dtypes of the graph, and their shapes give its symbols their values.
inline Tensors interpret(const Graph& graph, const Tensors& inputs, const Watcher& watcher = {}) {
  return detail::Frame({}, watcher).run(graph, inputs);
}

/// The results of a node whose operands are all constants.
inline Tensors evaluate_constant(const Node& node) {
  const Watcher nobody;
  return detail::Frame({}, nobody).evaluate(node);
}

}  // namespace lowering
