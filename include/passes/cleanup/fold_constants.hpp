#pragma once

#include <algorithm>
#include <lowering/eval/interpreter.hpp>
#include <lowering/weights/joined.hpp>

#include "../common.hpp"

namespace lowering {

/// Computes now what depends on no input.
///
/// A view, a cast or a stack of weights stays lazy, whatever its size. Anything else goes through the interpreter, as
/// long as it is of modest size and does not blow small constants up into a large one.
struct FoldConstants {
  using matches = Set<AnyOp>;
  using emits = Set<>;
  using prefers = Ran<KeepIntegerWeights>;
  using clears = Ran<MergeCommonSubexpressions>;

  static constexpr Int small = detail::small_constant;  ///< elements that a fold may always create
  static constexpr Int large = 1 << 20;  ///< elements that a fold may read; the runtime computes what needs more

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    if (!b.graph().reads_only_constants(node) || !can_fold(node)) return decline();
    if (const Value view = as_view(node, b)) return view;

    Int read = 0;
    for (const Value operand : node.operands()) {
      if (operand.type().quantization) return decline();  // it would turn into floats
      read += element_count(operand.shape()).fixed();
    }
    const bool must_fold = is_any<QuantizePerTensor, QuantizePerChannel>(node);
    if (!must_fold && (read > large || element_count(node.types()[0].shape).fixed() > std::max(small, read)))
      return decline();
    if (is_any<DequantizePerTensor, DequantizePerChannel, WidenWeights, ScaledIntegers>(node)) return decline();

    if (const Value rows = node.is<Gather>() ? gathered_run(Match<Gather>(node), b) : Value()) return rows;

    Values constants;
    // A quantized weight is smaller than what the archive holds, so it does not count against the limit.
    for (const Tensor& result : evaluate_checked(node, b))
      constants.push_back(must_fold ? b.constant(LazyTensor(result)) : b.constant(result));
    return constants;
  }

 private:
  static bool can_fold(const Node& node) {
    for (Int i = 0; i < node.operand_count(); ++i) {
      if (!is_constant(node.operand(i))) return false;
    }
    if (node.is_leaf() || node.op().evaluate == nullptr || !node.subgraphs().empty() || !node.refusal().empty())
      return false;
    if (node.op().is_random) return false;
    if (node.is<SizeValue>() && !Match<SizeValue>(node)->size.is_fixed()) return false;
    return std::all_of(node.types().begin(), node.types().end(),
                       [](const Type& type) { return is_fixed(type.shape) && !type.quantization; });
  }

  /// What fails now, such as an index out of range, would fail or go wrong at run time.
  static Tensors evaluate_checked(const Node& node, Builder<emits> b) {
    try {
      return evaluate_constant(node);
    } catch (const Refusal& error) {
      if (is_any<Gather, Scatter, FloorDiv, TruncDiv>(node)) b.refuse(node, error.what());
      throw;
    }
  }

  /// The result as a view of the operand's data, or null if it is none.
  static Value as_view(const Node& node, Builder<emits> b) {
    if (node.is<Cat>()) return stacked(Match<Cat>(node), b);
    if (node.operand_count() != 1) return {};
    const Match<Constant> constant(node.operand(0).node());
    if (node.is<Permute>()) return detail::permuted_constant(b, constant, Match<Permute>(node)->dims);
    if (node.is<Reshape>()) return reshaped(constant, node.result().shape(), b);
    if (node.is<Slice>()) return sliced(constant, *Match<Slice>(node), b);
    if (constant->quantization) return node.is<Flip>() ? flipped(constant, Match<Flip>(node), b) : Value();
    if (node.is<FakeQuantize>() && Match<FakeQuantize>(node)->quantization)
      return quantized_constant(b, constant->data.load(), Match<FakeQuantize>(node)->quantization);
    const Type& type = node.types()[0];
    if (node.is<Expand>() && element_count(type.shape).fixed() <= small)
      return b.constant(constant->data.expanded(fixed(type.shape)));
    if (node.is<Cast>() && is_float(type.dtype) && is_float(constant->data.dtype()))
      return b.constant(constant->data.cast(type.dtype));
    return {};
  }

  /// Large weights that lie end to end in the result, as the matrices of experts do. Otherwise null.
  static Value stacked(Match<Cat> whole, Builder<emits> b) {
    const Shape& shape = whole.result().shape();
    if (element_count(shape.first(whole->dim)) != 1 || element_count(shape).fixed() <= small) return {};
    List<LazyTensor> parts;
    for (const Value part : whole->tensors) {
      if (unquantized_data(part) == nullptr) return {};
      parts.push_back(*unquantized_data(part));
    }
    const std::optional<LazyTensor> all = detail::joined(parts);
    return all ? b.constant(all->reshaped(fixed(shape))) : Value();
  }

  /// A gather as a slice, if its indices count up by one, as the positions of a sequence do. Otherwise null.
  static Value gathered_run(Match<Gather> picks, Builder<emits> b) {
    const LazyTensor& table = *unquantized_data(picks->self);
    const Tensor index = unquantized_data(picks->index)->load();
    const Int count = index.count(), first = count > 0 ? index.integer(0) : -1;
    if (first < 0 || first > table.shape()[picks->dim] - count || !detail::counts_up(index)) return {};
    const Int rank = table.shape().length();
    const LazyTensor rows = table.sliced(Ints::filled(rank, 0).with(picks->dim, first),
                                         table.shape().with(picks->dim, count), Ints::filled(rank, 1));
    return b.constant(rows.reshaped(fixed(picks.result().shape())));
  }

  static Value flipped(Match<Constant> constant, Match<Flip> flip, Builder<emits> b) {
    const SharedQuantization& q = constant->quantization;
    require(q->per_tensor() || q->axis != flip->dim, {"it would reverse the axis that the scales run along"});
    const Tensor stored = constant->data.load();
    const auto lookup = [&](Value) -> const Tensor& { return stored; };
    return b.constant(detail::evaluate_as(flip.node(), stored.type(), lookup), q);
  }

  static Value reshaped(Match<Constant> constant, const Shape& shape, Builder<emits> b) {
    const LazyTensor data = constant->data.reshaped(fixed(shape));
    if (!constant->quantization || constant->quantization->per_tensor())
      return b.constant(data, constant->quantization);
    Quantization moved = *constant->quantization;
    const std::optional<Int> axis = detail::axis_after_reshape(constant.result().shape(), moved.axis, shape);
    require(axis.has_value(), {"it would split the axis that the scales run along"});
    moved.axis = *axis;
    return b.constant(data, share(moved));
  }

  static Value sliced(Match<Constant> constant, const SliceArgs& cut, Builder<emits> b) {
    const LazyTensor data = constant->data.sliced(fixed(cut.starts), fixed(cut.sizes), cut.steps);
    if (!constant->quantization || constant->quantization->per_tensor())
      return b.constant(data, constant->quantization);
    Quantization part = *constant->quantization;
    require(part.block_size == 1, {"it would cut through blocks of scales"});
    Ints kept = iota(data.shape()[part.axis]);
    for (Int& index : kept) index = cut.starts[part.axis].fixed() + index * cut.steps[part.axis];
    part.scales = part.scales.picked(kept);
    part.zero_points = part.zero_points.picked(kept);
    return b.constant(data, share(part));
  }
};

}  // namespace lowering
