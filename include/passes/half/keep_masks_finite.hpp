// In float16 the lowest float32 is minus infinity. A row that is masked whole would then give NaN, where PyTorch gives
// equal shares.
#pragma once

#include "../shared/logits.hpp"
#include "half_pass.hpp"

namespace lowering {

/// Masked logits stop at -32,768. A row that a constant of minus infinity hides whole still gives NaN.
struct KeepMasksFinite : detail::HalfPrecisionPass {
  using emits = Set<Maximum, Amax, Equal, Where, Mul, SameOps>;
  using prefers = Set<Gone<Attention>, Ran<FoldConstants>>;

  static bool is_wanted(const Setup& setup) { return !setup.calibrates(); }

  PassResult operator()(Graph& graph) const {
    bool changed = false;
    const auto replace = [&](const Node& node, Value replacement) {
      if (!replacement) return;
      graph.replace(node.result(), replacement);
      graph.erase_if_unused(node);
      changed = true;
    };
    for (const Node* node : graph.nodes_of<Mul>() + graph.nodes_of<Where>())
      replace(*node, with_finite_mask({graph, node->source()}, *node));
    for (const Node* node : graph.nodes_of<Softmax>())
      replace(*node, with_floor({graph, node->source()}, Match<Softmax>(*node)));
    return {changed};
  }

 private:
  /// Far enough below the floor to hide a score, and far enough above the lowest float16 to be added to one.
  static constexpr double finite_mask = 1.5 * detail::huge_mask;

  /// Null unless the node makes a mask of a finite number that float16 lacks.
  static Value with_finite_mask(Builder<emits> b, const Node& node) {
    for (Int i = 0; i < node.operand_count(); ++i) {
      const double mask = detail::single_number(node.operand(i)).value_or(0);
      if (mask < lowest_of(DType::Float16) && std::isfinite(mask) && is_float(node.result().dtype()) &&
          detail::feeds_only_softmax(node)) {
        const Tensor finite(node.result().dtype(), fixed(node.operand(i).shape()), {finite_mask});
        return b.rebuild(node, node.operands().with(i, b.constant(finite)))[0];
      }
    }
    return {};
  }

  /// Null if the logits have no mask.
  static Value with_floor(Builder<emits> b, Match<Softmax> softmax) {
    const Value logits = softmax->self, mask = detail::added_mask(logits);
    const detail::Depths depths = detail::depths_of(logits);
    if (!depths.huge && !depths.infinite && !(mask && depths.unknown)) return {};
    Operand floor = detail::huge_mask;
    if (depths.infinite && !is_opened(mask)) {
      const Value highest = reduce<Amax>(b, mask ? mask : logits, {softmax->dim - logits.rank()});
      floor = where(b, equal(b, highest, -infinity), highest, detail::huge_mask);
    }
    return b.rebuild(softmax.node(), {maximum(b, logits, floor)})[0];
  }

  /// Whether it is an OpenedMask, which hides no row whole.
  static bool is_opened(Value mask) {
    if (!mask || !made_by<Where>(mask)) return false;
    return made_by<Any>(mask.node().operand(0)) && detail::is_number(mask.node().operand(2), 0);
  }
};

}  // namespace lowering
