// In float16 the lowest float32 is minus infinity. A row that is masked whole would then give NaN, where PyTorch gives
// equal shares.
#pragma once

#include "../shared/half_pass.hpp"
#include "../shared/logits.hpp"

namespace lowering {

/// Masked logits stop at -32,768. A row that a constant of minus infinity hides whole still gives NaN.
struct KeepMasksFinite : detail::HalfPrecisionPass {
  using emits = Set<Maximum, Amax, Equal, Where, Mul, Expand, Reshape, SameOps>;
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
    for (const Node* node : graph.nodes_of<Softmax>()) {
      const Builder<emits> b(graph, node->source());
      const Value logits = node->operand(0);
      if (!is_masked(logits)) continue;
      Operand floor = detail::huge_mask;
      if (const Value is_hidden = hidden_rows(b, Match<Softmax>(*node))) {
        floor = where(b, is_hidden, b.scalar(-infinity, logits.dtype()), floor);
        for (const Node* test : tests_for_nan(*node)) replace(*test, expand(b, is_hidden, logits.shape()));
      }
      if (node->is_alive()) replace(*node, b.rebuild(*node, {maximum(b, logits, floor)})[0]);
    }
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

  static bool is_masked(Value logits) {
    const detail::Depths depths = detail::depths_of(logits);
    return depths.huge || depths.infinite || (depths.unknown && detail::added_mask(logits));
  }

  /// Which rows are minus infinity throughout. Null if no constant can make one so.
  static Value hidden_rows(Builder<emits> b, Match<Softmax> softmax) {
    const Value logits = softmax->self, mask = detail::added_mask(logits);
    if (!detail::depths_of(logits).infinite || is_opened(mask)) return {};
    if (logits.node().is<Where>() && is_filled(logits)) return filled_rows(b, logits, softmax->dim);
    const Value rows = mask ? raise_rank(b, mask, logits.rank()) : logits;
    return equal(b, reduce<Amax>(b, rows, {softmax->dim}), -infinity);
  }

  /// Whether it is a choice between minus infinity and scores that no constant makes infinite.
  static bool is_filled(Value logits) {
    const Node& choice = logits.node();
    const Int filled = detail::is_number(choice.operand(1), -infinity) ? 1 : 2;
    return detail::is_number(choice.operand(filled), -infinity) &&
           !detail::depths_of(choice.operand(3 - filled)).infinite;
  }

  /// This goes by the condition alone, since some devices have no infinity to compare with.
  static Value filled_rows(Builder<emits> b, Value logits, Int axis) {
    const Value condition = raise_rank(b, logits.node().operand(0), logits.rank());
    const Value one = b.scalar(1, logits.dtype());
    const bool fills_where_true = detail::is_number(logits.node().operand(1), -infinity);
    const Value is_shown = fills_where_true ? where(b, condition, 0, one) : where(b, condition, one, 0);
    return equal(b, reduce<Amax>(b, is_shown, {axis}), 0);
  }

  /// Some devices have no NaN, so these are answered from the mask.
  static Nodes tests_for_nan(const Node& softmax) {
    Nodes tests;
    for (const Node* user : softmax.users()) {
      if (user->is<NotEqual>() && user->operand(0) == user->operand(1) && !tests.contains(user)) tests.push_back(user);
    }
    return tests;
  }

  /// Whether it is an OpenedMask, which hides no row whole.
  static bool is_opened(Value mask) {
    if (!mask || !made_by<Where>(mask)) return false;
    return made_by<Any>(mask.node().operand(0)) && detail::is_number(mask.node().operand(2), 0);
  }
};

}  // namespace lowering
