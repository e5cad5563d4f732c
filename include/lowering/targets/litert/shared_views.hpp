#pragma once

#include "../../../passes/common.hpp"

namespace lowering {

/// An op that LiteRT does in place, on a view of a tensor that others read too. Where that tensor was itself made in
/// place or as a view, LiteRT does not count those readers, and they get the overwritten values.
struct WriteThroughSharedView : Form<AnyOp> {
  using InPlace = Set<Add, ClampedAdd, Sub, Mul, Div, TruncDiv, Softmax, UpdateSlice>;
  using Views = Set<Reshape, DynamicReshape>;

  static bool overwrites(const Node& node, Value x) {
    if (!is_any<Views>(x.node()) || x.use_count() != 1) return false;
    const Value shared = x.node().operand(0);
    if (shared.use_count() == 1 || !is_any<InPlace, Views>(shared.node())) return false;
    return !is_fixed(node.result().shape()) || element_count(x.shape()) == element_count(node.result().shape());
  }

  static bool matches(const Node& node) {
    if (!is_any<InPlace>(node)) return false;
    return overwrites(node, node.operand(0)) || (node.operand_count() == 2 && overwrites(node, node.operand(1)));
  }
};

/// Gives such an op a copy to overwrite. A slice of the whole tensor serves as one.
struct CopySharedViews {
  using matches = Set<WriteThroughSharedView>;
  using emits = Set<Slice, Reshape, SameOps>;
  using never_adds = Set<AnyForm>;
  static constexpr bool handles_quantized_types = true;
  using undone_by = Set<CleanUps, struct AvoidGpuFaults>;
  static constexpr Stage stage = Stage::Finish;
  static constexpr bool is_safeguard = true;

  static constexpr bool suits(const TargetTable& target) { return target.accepts<emits>(); }

  Values operator()(const Node& node, Builder<emits> b) const {
    Values operands = node.operands();
    for (Value& x : operands) x = WriteThroughSharedView::overwrites(node, x) ? copied(b, x) : x;
    return b.rebuild(node, operands, {}, node.result().type().quantization);
  }

 private:
  static Value copied(Builder<emits> b, Value x) {
    const SharedQuantization q = x.type().quantization;
    const Value view = x.rank() == 0 ? b.make<Reshape>({x, {1}}, q) : x;
    const Value copy =
        b.make<Slice>({view, Shape::filled(view.rank(), 0), view.shape(), Ints::filled(view.rank(), 1)}, q);
    return x.rank() == 0 ? b.make<Reshape>({copy, Shape{}}, q) : copy;
  }
};

LOWERING_PASSES(CopySharedViews)

}  // namespace lowering
