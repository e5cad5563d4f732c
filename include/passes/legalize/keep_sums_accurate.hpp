// Runtimes add float32 one element after the other, so their error grows with the length of a sum. PyTorch's does not:
// it adds in a tree, and keeps a running sum in float64.
#pragma once

#include "../common.hpp"

namespace lowering {

namespace detail {

/// Whether the terms are 0 or 1, whose sum is exact up to 2^24. No mask without a bound is expected to be longer.
inline bool counts_flags(Value x, const Size& terms) {
  if (!made_by<Cast>(x) || x.node().operand(0).dtype() != DType::Bool) return false;
  return (is_bounded(terms) ? terms.range().high : static_cast<double>(terms.in_example())) <= 0x1p24;
}

}  // namespace detail

/// A long sum or mean becomes one of shorter ones.
struct SplitLongSums {
  using matches = Set<Sum, MeanDim>;
  using emits = Set<SameOps, Sum, Div, Reshape, Pad, Slice, SizeValue>;
  static constexpr bool is_safeguard = true;

  static constexpr Int longest = 1 << 16;  ///< terms that are left to one kernel
  static constexpr Int most_signal_channels = 4, dynamic_block = 256;

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    const auto& args = node.args<ReduceArgs>();
    if (args.self.dtype() != DType::Float32 || !is_long(args)) return decline();
    Ints axes = args.dim;
    axes.erase_if([&](Int axis) { return args.self.size(axis) == 1; });
    const Value total = axes.length() > 1 ? by_axes(b, node, axes) : by_blocks(b, node, axes[0]);
    return reshape(b, total, node.result().shape());
  }

 private:
  /// Nearly any dynamic size lacks a bound. To split all those would slow down every network that pools its features,
  /// so it is done where the example is long, or has the few channels of a sound or a photo.
  static bool is_long(const ReduceArgs& args) {
    const Size terms = element_count(args.self.shape().picked(args.dim));
    if (terms.range().high <= longest || adds_partial_sums(args) || detail::counts_flags(args.self, terms))
      return false;
    if (detail::is_bounded(terms) || terms.in_example() > longest) return true;
    Int lanes = 1;
    for (const Size& size : detail::reduced_shape(args.self.shape(), args.dim, false))
      lanes *= size.is_fixed() ? size.fixed() : 1;
    return lanes <= most_signal_channels;
  }

  /// Whether it adds the partial sums that this pass made. A dynamic number of those would be split without end.
  static bool adds_partial_sums(const ReduceArgs& args) {
    if (!is_any<Sum, MeanDim>(args.self.node()) || args.dim.size() != 1) return false;
    const auto& inner = args.self.node().args<ReduceArgs>();
    return inner.dim == Ints{args.dim[0] + 1} && inner.self.size(inner.dim[0]) == dynamic_block;
  }

  static Value reduced_like(Builder<emits> b, const Node& model, Value x, const Ints& axes) {
    return b.rebuild(model, {x}, ReduceArgs{x, axes, true})[0];
  }

  static Value by_axes(Builder<emits> b, const Node& node, const Ints& axes) {
    const Value x = node.operand(0);
    const auto is_shorter = [&](Int i, Int j) { return x.size(i).range().high < x.size(j).range().high; };
    const Int first = *std::max_element(axes.begin(), axes.end(), is_shorter);
    return reduced_like(b, node, reduced_like(b, node, x, {first}), axes.dropping(axes.index_of(first)));
  }

  /// The length of a block. It divides the whole length, if there is a divisor near its root.
  static Int block_for(const Size& length) {
    if (!length.is_fixed()) return dynamic_block;
    const Int root = detail::truncate(std::sqrt(static_cast<double>(length.fixed())));
    for (Int block = root; block > root / 4; --block) {
      if (length.fixed() % block == 0) return block;
    }
    return root;
  }

  static Value by_blocks(Builder<emits> b, const Node& node, Int axis) {
    const Value x = node.operand(0);
    const Size length = x.size(axis);
    const Int block = block_for(length);
    const auto in_blocks = [&](Value whole, const Size& count) {
      return reshape(b, whole, x.shape().with(axis, block).inserting(axis, count));
    };
    const Size count = floor_div(length, block);
    if (count * block == length)
      return reduced_like(b, node, reduced_like(b, node, in_blocks(x, count), {axis + 1}), {axis});
    const Value padded = slice(b, pad_axis(b, x, axis, 0, block), axis, 0, (count + 1) * block);
    const Value total = reduce<Sum>(b, reduce<Sum>(b, in_blocks(padded, count + 1), {axis + 1}), {axis});
    return node.is<Sum>() ? total : div(b, total, number(b, length, x.dtype()));
  }
};

/// The steps of a running sum tell what each addition lost. The running sum of those losses is added to it.
struct RefineLongCumSums {
  using matches = Set<CumSum>;
  using emits = Set<CumSum, Add, Sub, Pad, Slice, Equal, Where, Cast>;
  using only_for = Set<CumSum>;
  static constexpr bool is_safeguard = true;

  static constexpr Int longest = 512;  ///< terms that are left to one kernel

  bool has_float64 = false;  ///< whether the target can simply add as PyTorch does

  void set_up(const Setup& setup) { has_float64 = !detail::replaces(setup.dtypes.floats, DType::Float64); }

  Rewrite operator()(Match<CumSum> scan, Builder<emits> b) const {
    const Value x = scan->self;
    const double length = x.size(scan->dim).range().high;
    if (x.dtype() != DType::Float32 || length <= longest || detail::counts_flags(x, x.size(scan->dim)) ||
        is_refined(scan))
      return decline();
    if (has_float64) return cast(b, b.make<CumSum>({cast(b, x, DType::Float64), scan->dim}), x.dtype());

    const Value estimate = b.make<CumSum>(*scan);
    Value terms = x, sums = estimate, correction;
    for (Int round = 0; round < rounds_for(length); ++round) {
      const Value earlier = slice(b, pad_axis(b, sums, scan->dim, 1, 0), scan->dim, 0, x.size(scan->dim));
      terms = sub(b, terms, sub(b, sums, earlier));
      sums = b.make<CumSum>({terms, scan->dim});
      correction = correction ? add(b, correction, sums) : sums;
    }
    return detail::unless_nan(b, add(b, estimate, correction), estimate);
  }

 private:
  /// How often to correct. Each round leaves at most length / 2^24 of the error.
  static Int rounds_for(double length) {
    if (length <= 0x1p13) return 1;
    return length <= 0x1p18 ? 2 : 3;
  }

  /// Whether it is terms - (sums - earlier), for the running sums of those terms.
  static bool is_loss(Value x) {
    if (!made_by<Sub>(x) || !made_by<Sub>(x.node().operand(1))) return false;
    const Value sums = x.node().operand(1).node().operand(0);
    return made_by<CumSum>(sums) && sums.node().operand(0) == x.node().operand(0);
  }

  static bool is_refined(Match<CumSum> scan) {
    for (const Node* step : scan.node().users()) {
      for (const Node* user : step->users()) {
        if (is_loss(user->result())) return true;
      }
    }
    return is_loss(scan->self);
  }
};

}  // namespace lowering
