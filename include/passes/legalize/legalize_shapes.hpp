// For formats that are strict about shapes: equal ranks, one axis at a time, batches of exactly one axis, no steps.
#pragma once

#include "limit_rank.hpp"

namespace lowering {

/// Gives each operand of an elementwise op the rank of the result.
struct AlignRanks {
  using removes = Set<UnequalRanks>;
  using emits = Set<SameOps, Reshape>;

  Values operator()(const Node& node, Builder<emits> b) const {
    Values operands = node.operands();
    for (Value& x : operands) x = raise_rank(b, x, node.result().rank());
    return b.rebuild(node, operands);
  }
};

/// Makes a reduction keep its axes, and drops them with a reshape.
struct KeepReducedAxes {
  using removes = Set<DroppedAxes>;
  using emits = Set<SameOps, Reshape>;

  Value operator()(const Node& node, Builder<emits> b) const {
    const auto& args = node.args<ReduceArgs>();
    return reshape(b, b.rebuild(node, {args.self}, ReduceArgs{args.self, args.dim, true})[0], node.result().shape());
  }
};

/// Splits a reduction over several axes into one for each.
struct ReduceOneAxisAtATime {
  using removes = Set<SeveralReducedAxes>;
  using emits = Set<SameOps, Reshape>;

  Value operator()(const Node& node, Builder<emits> b) const {
    Value x = node.operand(0);
    for (const Int axis : node.args_if<ReduceArgs>()->dim) x = b.rebuild(node, {x}, ReduceArgs{x, {axis}, true})[0];
    return reshape(b, x, node.result().shape());
  }
};

/// Gives a product exactly one batch axis, and transposes its operands beforehand.
struct RegularizeMatMul {
  using removes = Set<IrregularMatMul>;
  using emits = Set<MatMul, Permute, detail::RankOps>;

  Value operator()(Match<MatMul> product, Builder<emits> b) const {
    if (!TransposingMatMul::matches(product)) return detail::product_with_batch_rank(b, product.node(), 1);
    const auto plain = [&](Value x, bool transposed) { return transposed ? transpose(b, x) : x; };
    return b.make<MatMul>(
        {plain(product->self, product->transpose_self), plain(product->other, product->transpose_other)});
  }
};

/// Views a gather along any axis as one of rows.
struct LowerGatherToRows {
  using removes = Set<Gather>;
  using emits = Set<GatherRows, Reshape, Expand, Cast>;
  using prefers = Ran<QuantizeWeights, CompactTables>;

  Value operator()(Match<Gather> picks, Builder<emits> b) const {
    const Value rows = detail::around_axis(b, picks->self, picks->dim);
    const Value index = flatten(b, cast(b, picks->index, DType::Int32));
    return reshape(b, b.make<GatherRows>({rows, expand(b, index, {rows.size(0), index.size(0)})}),
                   picks.result().shape());
  }
};

/// Views the axis as [count, step], and takes the first of each step.
struct DecomposeSteppedSlice {
  using removes = Set<SteppedSlice>;
  using emits = Set<Slice, Pad, Reshape>;

  Value operator()(Match<Slice> cut, Builder<emits> b) const {
    Value x = cut->self;
    for (Int axis = 0; axis < x.rank(); ++axis) {
      const Size count = cut->sizes[axis], step = cut->steps[axis], length = count * step;
      // Starting a little early spares a pad where the last step would run past the end.
      const Size start = max(min(cut->starts[axis], x.size(axis) - length), 0);
      const Size missing = max(start + length - x.size(axis), 0);
      x = slice(b, pad_axis(b, x, axis, 0, missing.fixed()), axis, start, length);
      if (step != 1)
        x = select(b, reshape(b, x, x.shape().with(axis, step).inserting(axis, count)), axis + 1,
                   cut->starts[axis] - start);
    }
    return x;
  }
};

namespace detail {

/// Joins `most` parts at a time, and then those results.
inline Value joined_in_rounds(Int most, Match<Cat> whole, Builder<Cat> b) {
  Values parts;
  for (auto first = whole->tensors.begin(); first != whole->tensors.end();) {
    const auto end = first + std::min(most, Int{whole->tensors.end() - first});
    parts.push_back(cat(b, {std::exchange(first, end), end}, whole->dim));
  }
  return cat(b, parts, whole->dim);
}

}  // namespace detail

/// Brings the number of parts of each Cat within the limit of a target.
template <class Target>
struct SplitLongCat {
  using Limit = detail::LimitOf<CatAbove, Target>;
  using removes = typename Limit::Forms;
  using emits = Set<Cat>;
  static_assert(Limit::lowest >= 2, "a Cat has at least two parts");

  Value operator()(Match<Cat> whole, Builder<emits> b) const {
    return detail::joined_in_rounds(Limit::lowest, whole, b);
  }
};

/// Gives an RMS norm a weight, one axis, and a rank of 3 or 4.
struct RegularizeRmsNorm {
  using removes = Set<IrregularRmsNorm>;
  using emits = Set<RmsNorm, Reshape>;
  using only_for = Set<RmsNorm, RmsNormComposite>;

  Value operator()(Match<RmsNorm> norm, Builder<emits> b) const {
    const Value x = norm->input;
    const Size length = element_count(norm->normalized_shape);
    const Value weight = norm->weight ? flatten(b, *norm->weight)
                                      : b.constant(Tensor::of_scalar(1, x.dtype()).expanded({length.fixed()}));
    Value rows = raise_rank(b, merge_axes(b, x, x.rank() - norm->normalized_shape.length(), x.rank()), 3);
    if (rows.rank() > 4) rows = merge_axes(b, rows, 0, rows.rank() - 2);
    return reshape(b, b.make<RmsNorm>({rows, {length}, weight, norm->eps}), x.shape());
  }
};

}  // namespace lowering
