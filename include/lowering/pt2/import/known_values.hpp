// What a program computes from its constants alone, where the import needs it as a number.
#pragma once

#include <lowering/ir/value_map.hpp>

#include "../../../ops/sizes.hpp"

namespace lowering::detail {

class KnownValues {
 public:
  /// Empty if it depends on an input, or is costly to compute.
  static std::optional<Tensor> of(Value x) {
    KnownValues known;
    try {
      return known.computes(x.node(), 0) ? std::optional(known.results_[&x.node()][x.index()]) : std::nullopt;
    } catch (const Refusal&) {  // it is left to fail the call
      return std::nullopt;
    }
  }

 private:
  static bool is_small(const Type& type) {
    return is_fixed(type.shape) && element_count(type.shape).fixed() <= 1 << 12 && !type.quantization;
  }

  static bool mentions_a_symbol(const Node& node) {
    const Fields fields = node.fields();
    return std::any_of(fields.begin(), fields.end(), [](const Field& field) {
      if (const Size* size = field.as<Size>()) return !size->is_fixed();
      if (const Shape* shape = field.as<Shape>()) return !is_fixed(*shape);
      return field.as<Scalar>() != nullptr && !field.as<Scalar>()->is_fixed();
    });
  }

  bool computes(const Node& node, Int depth) {
    constexpr Int deepest = 64;
    if (results_.contains(&node)) return true;
    if (depth == deepest || !std::all_of(node.types().begin(), node.types().end(), &is_small)) return false;
    if (node.is<Constant>()) return results_.insert(&node, {Match<Constant>(node)->data.load()});
    if (node.op().evaluate == nullptr || node.op().is_random || !node.subgraphs().empty()) return false;
    if (mentions_a_symbol(node)) return false;
    for (const Value operand : node.operands()) {
      if (!computes(operand.node(), depth + 1)) return false;
    }
    const auto lookup = [&](Value x) -> const Tensor& { return (*results_.find(&x.node()))[x.index()]; };
    const Bindings none;
    return results_.insert(&node, node.op().evaluate(node.erased_args(), Evaluation(node.types(), none, lookup, {})));
  }

  Dictionary<const void*, Tensors> results_;
};

}  // namespace lowering::detail
