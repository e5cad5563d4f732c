// Tells which part of a concatenation each element of an output comes from.
//
// A detector returns boxes of some hundred pixels beside scores below 1. Measured as a whole, the boxes hide the
// scores.
#pragma once

#include "tuned_interpreter.hpp"

namespace lowering::detail {

/// Parts are numbered from 1. The graph must outlive it, unchanged.
class OutputParts {
 public:
  using Labels = Dictionary<const void*, Tensor>;  ///< by node: the part of each element, or 0 for a constant

  explicit OutputParts(const Graph& graph) {
    Dictionary<const void*> leads_out;
    for (const Value output : graph.output_values()) leads_out.insert(&output.node());
    for (const Node* node : graph.order().reversed()) {
      if (!leads_out.contains(node)) continue;
      if (node->is<Cat>() && is_float(node->result().dtype())) {
        first_parts_.insert(node, std::exchange(count_, count_ + node->operand_count()));
        for (const Value part : node->operands()) leads_out.insert(&part.node());
      } else if (const OptionalValue source = source_of_elements(*node)) {
        sources_.insert(node, *source);
        leads_out.insert(&source->node());
      }
    }
  }

  /// A number that is higher than that of every part.
  Int count() const { return count_; }

  /// Adds the labels of the node's result, if it has any. It is called before each node of a run.
  void follow(const Node& node, const Evaluation& e, Labels& labels) const {
    if (const Int* first = first_parts_.find(&node)) {
      labels.insert(&node, joined(node, e, *first, labels));
      return;
    }
    const Value* source = sources_.find(&node);
    const Tensor* known = source != nullptr ? labels.find(&source->node()) : nullptr;
    if (known == nullptr) return;
    const auto operands = [&](Value x) -> const Tensor& { return x == *source ? *known : e[x]; };
    Tensor next = rearranges(node) ? moved(node, e, operands) : known->reshaped(e.result_shape());
    labels.insert(&node, std::move(next));
  }

 private:
  static bool rearranges(const Node& node) {
    if (node.is<Slice>()) return is_fixed(Match<Slice>(node)->starts + Match<Slice>(node)->sizes);
    return is_any<Permute, Flip, Gather>(node);
  }

  /// The operand of which each element of the result is one element, or a function of one.
  static OptionalValue source_of_elements(const Node& node) {
    if (node.is_leaf() || node.types().length() != 1 || !is_float(node.result().dtype())) return std::nullopt;
    if (rearranges(node) || is_any<Reshape, Requantize>(node)) return node.operand(0);
    Values computed = node.op().layout == Layout::Pointwise ? node.operands() : Values{};
    computed.erase_if([](Value x) { return is_stored_weight(x); });
    if (computed.length() != 1 || computed[0].shape() != node.result().shape()) return std::nullopt;
    return computed[0];
  }

  static Tensor moved(const Node& node, const Evaluation& e, Evaluation::Lookup operands) {
    const Types results{Type{DType::Float32, to_shape(e.result_shape())}};
    const Bindings none;
    return node.op().evaluate(node.erased_args(), Evaluation(results, none, operands, {}))[0];
  }

  static Tensor joined(const Node& cat, const Evaluation& e, Int first, const Labels& labels) {
    Dictionary<Int, Tensor> parts;  // by the id of a value
    for (Int i = 0; i < cat.operand_count(); ++i) {
      const Value part = cat.operand(i);
      const Tensor* inner = labels.find(&part.node());
      const Tensor own = Tensor::of_scalar(is_stored_weight(part) ? 0 : first + i, DType::Float32);
      parts.insert(part.id(), inner != nullptr ? *inner : own.expanded(e[part].shape()));
    }
    return moved(cat, e, [&](Value part) -> const Tensor& { return *parts.find(part.id()); });
  }

  Dictionary<const void*, Int> first_parts_;  // by concatenation
  Dictionary<const void*, Value> sources_;    // by the other nodes on the way out
  Int count_ = 1;
};

}  // namespace lowering::detail
