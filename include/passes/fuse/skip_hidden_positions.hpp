// Lets a token pay only for the part of a cache that it can see: the filled part, or that in its window.
#pragma once

#include "recompose_attention.hpp"

namespace lowering {

namespace detail {

/// Whether it is an input into which the program has just written, with more than `short_length` positions.
inline bool is_long_cache(Value x, Int short_length) {
  while (made_by<Reshape>(x)) x = x.node().operand(0);
  const auto write = made_by<Scatter>(x);
  if (!write || !made_by<Input>((*write)->self)) return false;
  const Size length = x.size((*write)->dim);
  return length.is_fixed() && length.fixed() > short_length;
}

}  // namespace detail

/// Cuts keys, values and mask down to the stretch of positions that the mask shows to some row. The file finds that
/// stretch in the mask itself at each call, so nothing is assumed of how the mask is made.
struct SkipHiddenPositions {
  using emits =
      Set<Attention, DefineSize, Arange, Slice, Reshape, Cast, Add, Sub, Mul, Less, Floor, Minimum, Amax, Amin>;
  using only_for = Set<DefineSize>;

  Int short_length = 256;  ///< a cache of up to this many positions is read whole
  Int block = 32;          ///< stretches are whole blocks, since a runtime plans anew whenever a size changes

  /// Calibrated scales and integer kernels want fixed sizes.
  static bool is_wanted(const Setup& setup) { return !setup.calibrates(); }

  PassResult run_on_program(Graph& graph) const {
    ValueMap<std::optional<Stretch>> stretches;  // by mask, which layers share
    PassResult result;
    for (const Node* node : graph.nodes_of<Attention>()) {
      AttentionArgs args = *Match<Attention>(*node);
      if (!is_worth_it(args)) continue;
      const Builder<emits> b(graph, node->source());
      if (!stretches[*args.mask]) stretches[*args.mask] = shown_by(b, *args.mask);
      const Stretch shown = stretches[*args.mask].value_or(Stretch{});
      args.key = slice(b, args.key, 2, shown.start, shown.length);
      args.value = slice(b, args.value, 2, shown.start, shown.length);
      args.mask = shown.mask;
      graph.replace(node->result(), b.make<Attention>(args));
      graph.erase_if_unused(*node);
      result.changed = true;
    }
    return result;
  }

 private:
  struct Stretch {
    Size start, length;
    Value mask;
  };

  bool is_worth_it(const AttentionArgs& args) const {
    constexpr Int countable = 1 << 23;  // in float32
    if (!args.mask || args.mask->rank() == 0 || is_constant(*args.mask) || args.mask->dtype() != DType::Float32)
      return false;
    return detail::is_long_cache(args.value, short_length) && args.mask->size(-1) == args.value.size(2) &&
           never_above(args.value.size(2), countable) && never_above(1, element_count(args.mask->shape()));
  }

  /// A position is hidden from a row if the mask is so far below that row's highest that no score could make up for it.
  /// So a row that is masked throughout shows all of them, as it does in PyTorch.
  Stretch shown_by(Builder<emits> b, Value mask) const {
    constexpr double out_of_reach = 1e30;
    const Int length = mask.size(-1).fixed();
    const Value rows = merge_axes(b, mask, 0, mask.rank() - 1);
    const Value is_hidden = less(b, rows, sub(b, reduce<Amax>(b, rows, {1}), out_of_reach));
    const Value from_all = reduce<Amin>(b, cast(b, is_hidden, DType::Float32), {0}, false);
    const Value penalty = mul(b, from_all, 2 * length), places = cast(b, arange(b, length), DType::Float32);
    const Value first = block_start(b, reduce<Amin>(b, add(b, places, penalty), {0}, false));
    const Value last = block_start(b, reduce<Amax>(b, sub(b, places, penalty), {0}, false));
    const Size start = as_size(b, first, 0, {0, static_cast<double>(length - 1)});
    const Value count = sub(b, minimum(b, add(b, last, block), length), first);
    const Size shown = as_size(b, count, length, {1, static_cast<double>(length)});
    return {start, shown, slice(b, mask, mask.rank() - 1, start, shown)};
  }

  Value block_start(Builder<emits> b, Value place) const {
    return mul(b, b.make<Floor>({mul(b, add(b, place, 0.5), 1 / static_cast<double>(block))}), block);
  }

  static Size as_size(Builder<emits> b, Value count, Int example, Range range) {
    Size symbol = Size::symbol(detail::text({"shown", b.graph().id_limit()}), example, range);
    b.make<DefineSize>({cast(b, count, DType::Int32), symbol});
    return symbol;
  }
};

/// Finds the attention that SkipHiddenPositions is for, where the target has no use for any other.
struct RecomposeCachedAttention : RecomposeAttention {
  using only_for = SkipHiddenPositions::only_for;

  static bool is_wanted(const Setup& setup) { return SkipHiddenPositions::is_wanted(setup); }

  Rewrite operator()(Match<MatMul> second, Builder<emits> b) const {
    if (!detail::is_long_cache(second->other, SkipHiddenPositions{}.short_length)) return decline();
    return RecomposeAttention::operator()(second, b);
  }
};

}  // namespace lowering
