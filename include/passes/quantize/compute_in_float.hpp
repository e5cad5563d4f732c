// For a runtime whose own kernels know nothing of scales, and that has integer kernels only in a delegate.
#pragma once

#include "../../lowering/eval/interpreter.hpp"
#include "../../lowering/ir/acceptance.hpp"
#include "../common.hpp"

namespace lowering {

/// A node that computes on quantized values, where others only move them or change their type.
struct QuantizedArithmetic : Form<AnyOp> {
  static bool matches(const Node& node) {
    if (node.is_leaf() || node.op().moves_data || !node.subgraphs().empty()) return false;
    if (is_any<Requantize, Reinterpret, Table>(node)) return false;
    return ranges::any_of(node.operands() + node.results(), [](Value x) { return x.type().quantization != nullptr; });
  }
};

/// What the delegate does not take is computed in float, and rounded as it would have been.
class ComputeInFloat {
 public:
  using matches = Set<QuantizedArithmetic>;
  using emits = Set<Requantize, SameOps>;
  using never_adds = Set<AnyForm>;
  static constexpr bool handles_quantized_types = true;

  /// With no delegate.
  explicit ComputeInFloat(bool require_integer = false) : require_integer_(require_integer) {}

  template <class Device>
  static ComputeInFloat unless_taken_by(bool require_integer = false) {
    ComputeInFloat pass(require_integer);
    pass.delegate_ = &detail::acceptance_of<Device>;
    return pass;
  }

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    const std::string reason = delegate_ != nullptr ? delegate_->objection(node) : "there is no delegate";
    if (reason.empty() || !node.refusal().empty()) return decline();
    Values operands = node.operands();
    for (Value& x : operands) x = in_float(b, x);
    Values results = b.rebuild(node, operands);
    if (require_integer_) b.refuse(results[0].node(), "it would be computed in float, since " + reason);
    for (Int i = 0; i < results.length(); ++i) results[i] = requantize(b, results[i], node.types()[i].quantization);
    return results;
  }

 private:
  /// A weight stays as small as it is. A bias or a single number is not worth a kernel.
  static Value in_float(Builder<emits> b, Value x) {
    constexpr Int fewest_kept = 256;
    if (!x.type().quantization) return x;
    const bool is_weight = bits_of(x.type().storage()) <= 8 && element_count(x.shape()).in_example() >= fewest_kept;
    return is_constant(x) && !is_weight ? b.constant(detail::load_constant(x.node())) : requantize(b, x, nullptr);
  }

  const detail::Acceptance* delegate_ = nullptr;
  bool require_integer_;
};

}  // namespace lowering
