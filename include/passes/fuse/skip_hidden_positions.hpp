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

/// Branches to the shortest of a few stretches of the cache that holds all positions which the mask shows. The file
/// finds those in the mask itself at each call, so nothing is assumed of how the mask is made.
///
/// All sizes stay fixed. Cutting out just what is shown would copy a full cache, which takes longer than attending to
/// it.
struct SkipHiddenPositions {
  using emits = Set<Attention, Cond, Arange, Gather, Reshape, Cast, Add, Sub, Mul, Less, Minimum, Amax, Amin>;
  using only_for = Set<DefineSize>;  // the targets for CPUs, which branch cheaply

  Int shortest = 128;  ///< positions; a cache of up to twice as many is read whole

  /// Each branch would need its own ranges, and the samples may reach none but the first.
  static bool is_wanted(const Setup& setup) { return !setup.calibrates(); }

  PassResult run_on_program(Graph& graph) const {
    ValueMap<Values> bounds;  // by mask, which layers share
    PassResult result;
    for (const Node* node : graph.nodes_of<Attention>()) {
      const AttentionArgs& args = *Match<Attention>(*node);
      if (!is_worth_it(args)) continue;
      const Builder<emits> b(graph, node->source());
      const Value mask = args.mask.value_or(Value());
      if (bounds[mask].empty()) bounds[mask] = shown_by(b, mask);
      const Values operands = Values{args.query, args.key, args.value, mask} + bounds[mask];
      graph.replace(node->result(), branch(b, *node, operands));
      graph.erase_if_unused(*node);
      result.changed = true;
    }
    return result;
  }

 private:
  /// The operands of each branch. The last two are the first position that is shown, and how far the last is from it.
  enum Role : std::uint8_t { Query, Keys, Contents, Mask, First, Span };

  bool is_worth_it(const AttentionArgs& args) const {
    constexpr Int countable = 1 << 22;  // in float32
    const Value mask = args.mask.value_or(Value());
    if (!mask || mask.rank() == 0 || is_constant(mask) || mask.dtype() != DType::Float32) return false;
    return detail::is_long_cache(args.value, 2 * shortest) && mask.size(-1) == args.value.size(2) &&
           never_above(args.value.size(2), countable) && never_above(1, element_count(mask.shape()));
  }

  /// A position is hidden from a row if the mask is so far below that row's highest that no score could make up for it.
  /// So a row that is masked throughout shows all of them, as it does in PyTorch.
  static Values shown_by(Builder<emits> b, Value mask) {
    constexpr double out_of_reach = 1e30;
    const Int length = mask.size(-1).fixed();
    const Value rows = merge_axes(b, mask, 0, mask.rank() - 1);
    const Value is_hidden = less(b, rows, sub(b, reduce<Amax>(b, rows, {1}), out_of_reach));
    const Value from_all = reduce<Amin>(b, cast(b, is_hidden, DType::Float32), {0}, false);
    const Value penalty = mul(b, from_all, 2 * length), places = cast(b, arange(b, length), DType::Float32);
    const Value first = reduce<Amin>(b, add(b, places, penalty), {0}),
                last = reduce<Amax>(b, sub(b, places, penalty), {0});
    return {cast(b, first, DType::Int32), cast(b, sub(b, last, first), DType::Int32)};
  }

  /// Each branch on the way takes time, so the first one leads straight to the whole cache, which is slow already.
  Value branch(Builder<emits> b, const Node& attention, const Values& x) const {
    Int longest = shortest;
    while (4 * longest <= x[Keys].size(2).fixed()) longest *= 2;
    const Subgraph part = graph_of(attention, x, [&](Builder<emits> inner, const Values& y) {
      return first_that_fits(inner, attention, y, shortest, longest);
    });
    const Subgraph whole = graph_of(attention, x, [&](Builder<emits> inner, const Values& y) {
      return inner.make<Attention>({y[Query], y[Keys], y[Contents], y[Mask], Match<Attention>(attention)->scale});
    });
    return b.make<Cond>({less(b, x[Span], longest), part, whole, x});
  }

  /// Attends to `length` positions if that is enough, and otherwise tries twice as many. `longest` is enough.
  static Value first_that_fits(Builder<emits> b, const Node& attention, const Values& x, Int length, Int longest) {
    if (length == longest) return attend_to_stretch(b, attention, x, length);
    const Subgraph fits = graph_of(attention, x, [&](Builder<emits> inner, const Values& y) {
      return attend_to_stretch(inner, attention, y, length);
    });
    const Subgraph longer = graph_of(attention, x, [&](Builder<emits> inner, const Values& y) {
      return first_that_fits(inner, attention, y, 2 * length, longest);
    });
    return b.make<Cond>({less(b, x[Span], length), fits, longer, x});
  }

  static Value attend_to_stretch(Builder<emits> b, const Node& attention, const Values& x, Int length) {
    const Int whole = x[Keys].size(2).fixed();
    const Value places = add(b, arange(b, length), minimum(b, x[First], whole - length));
    const Value mask = gather(b, x[Mask], x[Mask].rank() - 1, places);
    const Value keys = gather(b, x[Keys], 2, places), contents = gather(b, x[Contents], 2, places);
    return b.make<Attention>({x[Query], keys, contents, mask, Match<Attention>(attention)->scale});
  }

  static Subgraph graph_of(const Node& attention, const Values& operands,
                           detail::Callback<Value(Builder<emits>, const Values&)> compute) {
    auto graph = std::make_shared<Graph>();
    for (const Value operand : operands)
      graph->add_input(detail::text({"operand", graph->inputs().size()}), operand.type());
    graph->add_output(compute({*graph, attention.source()}, graph->inputs()));
    return graph;
  }
};

/// Finds the attention that SkipHiddenPositions is for, where the target has no use for any other.
struct RecomposeCachedAttention : RecomposeAttention {
  using only_for = SkipHiddenPositions::only_for;

  static bool is_wanted(const Setup& setup) { return SkipHiddenPositions::is_wanted(setup); }

  Rewrite operator()(Match<MatMul> second, Builder<emits> b) const {
    if (!detail::is_long_cache(second->other, 2 * SkipHiddenPositions{}.shortest)) return decline();
    return RecomposeAttention::operator()(second, b);
  }
};

}  // namespace lowering
