// torch.vmap, which associative_scan uses too. Its nodes are imported on a stand-in for one row, and then made again
// for all rows at once.
#pragma once

#include "../../../ops/all.hpp"

namespace lowering::detail {

class Batching {
 public:
  /// A stand-in for a row of `x` along `axis`.
  Value row_of(AnyBuilder b, Value x, Int axis, Int level) {
    const Value whole = move_axis(b, x, axis, 0);
    const Value row = full(b, whole.shape().from(1), 0, x.dtype());
    levels_[level].insert(&row.node(), {whole});
    return row;
  }

  /// What `row` comes to for each of `count` rows, along the first axis.
  Value all_rows(AnyBuilder b, Value row, const Size& count, Int level) {
    Wholes& wholes = levels_[level];
    for (Nodes pending{&row.node()}; !pending.empty();) {
      const Node& node = *pending.back();
      const Int before = pending.length();
      for (const Value operand : wholes.contains(&node) ? Values{} : node.operands()) {
        if (!wholes.contains(&operand.node())) pending.push_back(&operand.node());
      }
      if (pending.length() > before) continue;
      if (!wholes.contains(&node)) wholes.insert(&node, batched(b, node, wholes));
      pending.pop_back();
    }
    const Values& found = wholes[&row.node()];
    return found.empty() ? expand(b, row, row.shape().inserting(0, count)) : found[row.index()];
  }

 private:
  using Wholes = Dictionary<const void*, Values>;  // by node; empty for one that is the same for all rows

  static Values batched(AnyBuilder b, const Node& node, Wholes& wholes) {
    Values x = node.operands();
    std::optional<Size> count;
    for (Value& operand : x) {
      if (wholes[&operand.node()].empty()) continue;
      operand = wholes[&operand.node()][operand.index()];
      count = operand.size(0);
    }
    if (!count) return {};
    const Shape shape = node.result().shape().inserting(0, *count);
    if (node.is<Reshape>()) return {reshape(b, x[0], shape)};
    if (node.is<Expand>()) return {expand(b, x[0], shape)};
    if (node.is<Linear>() && x.from(1) == node.operands().from(1)) return b.rebuild(node, x);
    if (node.op().layout == Layout::Pointwise || is_any<AddTensor, PowScalar, MatMul>(node)) {
      for (Int i = 0; i < x.length(); ++i) {
        if (x[i] != node.operand(i))
          x[i] = reshape(b, x[i], with_rank(node.operand(i).shape(), node.result().rank()).inserting(0, *count));
      }
      return b.rebuild(node, x);
    }
    return along_later_axes(b, node, x, *count);
  }

  static Values along_later_axes(AnyBuilder b, const Node& node, Values x, const Size& count) {
    const auto later = [](Ints axes) {
      for (Int& axis : axes) ++axis;
      return axes;
    };
    if (node.is<Permute>()) return {permute(b, x[0], Ints{0} + later(Match<Permute>(node)->dims))};
    if (const auto* cut = node.args_if<SliceArgs>())
      return {b.make<Slice>({x[0], Shape{0} + cut->starts, Shape{count} + cut->sizes, Ints{1} + cut->steps})};
    if (const auto* args = node.args_if<AxisArgs>()) return b.rebuild(node, x, AxisArgs{x[0], args->dim + 1});
    if (const auto* args = node.args_if<ReduceArgs>())
      return args->dim.empty() ? x : b.rebuild(node, x, ReduceArgs{x[0], later(args->dim), args->keepdim});
    require(node.is<Cat>(), {"vmap of ", node.op().name, " is not supported; export after run_decompositions()"});
    for (Int i = 0; i < x.length(); ++i) x[i] = expand(b, x[i], node.operand(i).shape().inserting(0, count));
    return {cat(b, x, Match<Cat>(node)->dim + 1)};
  }

  Dictionary<Int, Wholes> levels_;
};

}  // namespace lowering::detail
