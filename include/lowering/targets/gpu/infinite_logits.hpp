// The accelerator's softmax keeps a running maximum, and gives NaN for a row that begins with minus infinity. Local
// attention and left padding have such rows.
#pragma once

#include "../../../ops/patterns.hpp"
#include "../../../passes/decompose/decompose_softmax.hpp"
#include "../../../passes/shared/logits.hpp"
#include "forms.hpp"

namespace lowering {

/// A softmax of which the graph does not show that each row begins with a finite number.
struct SoftmaxFromMinusInfinity : Form<Softmax> {
  static bool matches(Match<Softmax> softmax) {
    return detail::gpu::has_plain_types(softmax.node()) &&
           detail::depths_of(softmax->self, {.only_first = true}).may_be_infinite() && !has_floor(softmax->self);
  }

 private:
  /// Whether its mask is infinite only in rows that are hidden whole, as KeepRowsFinite leaves it.
  static bool has_floor(Value logits) {
    using pattern::op;
    while (made_by<Reshape>(logits)) logits = logits.node().operand(0);
    static const pattern::Capture scores, mask, lift, hidden, filler;
    static const double lowest = lowest_of(DType::Float32);
    static const auto added = scores + op<Maximum>(mask + lift, op<Minimum>(op<Amax>(mask), lowest));
    static const auto filled = op<Where>(hidden, op<Minimum>(op<Amax>(op<Where>(hidden, filler, 0)), lowest), scores);
    static const auto kept = op<Where>(hidden, scores, op<Minimum>(op<Amax>(op<Where>(hidden, 0, filler)), lowest));
    const auto found = match(logits, either(added, either(filled, kept)));
    return found && !detail::depths_of(found[scores], {.only_first = true}).may_be_infinite();
  }
};

/// Makes the mask finite, which costs little, since layers share it and it is often constant. With no mask to be seen,
/// it spells the softmax out. A row that is hidden whole gives NaN either way, as in PyTorch.
struct KeepRowsFinite {
  using emits = Set<DecomposeSoftmax::emits, SameOps, Reshape, Add, Mul, Maximum, Minimum, Where, Cast, Equal>;
  using prefers = TypesAssigned;
  static constexpr Stage stage = Stage::Guard;
  static constexpr bool is_safeguard = true;

  PassResult operator()(Graph& graph) const {
    Nodes faulty = graph.nodes_of<Softmax>();
    faulty.erase_if([](const Node* node) { return !SoftmaxFromMinusInfinity::matches(Match<Softmax>(*node)); });
    for (const Node* node : faulty) {
      const Builder<emits> b(graph, node->source());
      const Value logits = with_finite_mask(b, node->operand(0));
      graph.replace(node->result(),
                    logits ? b.rebuild(*node, {logits})[0] : DecomposeSoftmax{}(Match<Softmax>(*node), b));
      graph.erase_if_unused(*node);
    }
    return {!faulty.empty()};
  }

 private:
  /// Null unless the logits are moderate scores with a mask added or filled in.
  static Value with_finite_mask(Builder<emits> b, Value logits) {
    const Node& node = logits.node();
    if (logits.rank() == 0) return {};
    if (detail::reshapes_whole_rows(node)) {
      const Value inner = with_finite_mask(b, node.operand(0));
      return inner ? reshape(b, inner, logits.shape()) : Value();
    }
    if (const Value mask = detail::added_mask(logits)) {
      const Values operands = node.operands();
      return b.rebuild(node, operands.with(operands.index_of(mask), finite(b, mask)))[0];
    }
    const std::optional<Int> filled = detail::infinite_filler(logits);
    if (!filled) return {};
    const Value mask = b.rebuild(node, node.operands().with(3 - *filled, b.scalar(0, logits.dtype())))[0];
    return b.rebuild(node, node.operands().with(*filled, floor_of(b, reduce<Amax>(b, mask, {-1}))))[0];
  }

  /// The lowest float, unless the highest of a row is minus infinity.
  static Value floor_of(Builder<emits> b, Value highest) { return minimum(b, highest, lowest_of(highest.dtype())); }

  /// A row whose highest is near the lowest float is lifted first, so that it stays above the floor.
  static Value finite(Builder<emits> b, Value mask) {
    const Value highest = reduce<Amax>(b, mask, {-1});
    const Value lift = mul(b, minimum(b, add(b, highest, 1e37), 0), -0.75);
    return maximum(b, add(b, mask, lift), floor_of(b, highest));
  }
};

LOWERING_PASSES(KeepRowsFinite)

}  // namespace lowering
