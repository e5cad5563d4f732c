// ExecuTorch's own kernels know nothing of scales. Only its delegates have integer kernels.
#pragma once

#include <lowering/eval/interpreter.hpp>
#include <lowering/ir/acceptance.hpp>

#include "../../../passes/common.hpp"

namespace lowering {

/// A node that computes on quantized values, where others only move them or change their type.
struct QuantizedArithmetic : Form<AnyOp> {
  static bool matches(const Node& node) {
    if (node.is_leaf() || node.op().moves_data || !node.subgraphs().empty()) return false;
    if (is_any<Requantize, Reinterpret, Table>(node)) return false;
    return ranges::any_of(node.operands() + node.results(), [](Value x) { return x.type().quantization != nullptr; });
  }
};

/// Computes in float what the delegate does not take, and rounds the result as the integer kernel would have.
template <class Device>
class ComputeInFloat {
 public:
  using matches = Set<QuantizedArithmetic>;
  using emits = Set<Requantize, SameOps>;
  using never_adds = Set<AnyForm>;
  static constexpr bool handles_quantized_types = true, is_safeguard = true;
  static constexpr Stage stage = Stage::Delegate;

  void set_up(const Setup& setup) {
    delegates_ = setup.options.delegates;
    require_integer_ = setup.options.require_integer;
  }

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    const std::string reason = delegates_ ? detail::acceptance_of<Device>.objection(node) : "there is no delegate";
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

  bool delegates_ = true, require_integer_ = false;
};

}  // namespace lowering
