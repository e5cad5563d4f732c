#pragma once

#include <range/v3/algorithm/any_of.hpp>

#include "../common.hpp"

namespace lowering {

/// A cast to float16 or bfloat16 rounds. Where a target computes those in float32, arithmetic does the rounding.
///
/// A program that is in half precision throughout widens a value for a few steps, and casts it back. Such a cast is
/// left alone if only half-precision arithmetic reads it, since the results of that are not rounded either.
struct RoundHalfCasts {
  using emits = Set<Cast, Abs, Round, Mul, Add, Sub, Less, LessEqual, Where>;
  using only_for = Set<Where>;
  static constexpr bool is_safeguard = true;

  List<DType> dtypes = {DType::Float16, DType::BFloat16};  ///< those that will be replaced
  bool may_run_in_half = false;  ///< in float16 that arithmetic fails, and the number is then kept

  static bool is_wanted(const Setup& setup) { return !setup.calibrates(); }

  void set_up(const Setup& setup) {
    may_run_in_half = setup.target.computes_in_half;
    dtypes.clear();
    for (const DTypeReplacement& each : setup.replaced_floats()) dtypes.push_back(each.from);
  }

  PassResult operator()(Graph& graph) const {
    Nodes casts = graph.nodes_of<Cast>();
    casts.erase_if([&](const Node* node) { return !loses_bits(*Match<Cast>(*node)); });
    if (casts.empty()) return {};
    ValueMap<char> stems = stems_from_half(graph), shows = shows_its_bits(graph);
    casts.erase_if([&](const Node* node) { return stems[node->operand(0)] != 0 && shows[node->result()] == 0; });
    for (const Node* node : casts) {
      graph.replace(node->result(), rounded(Builder<emits>(graph, node->source()), *Match<Cast>(*node)));
      graph.erase_if_unused(*node);
    }
    return {!casts.empty()};
  }

 private:
  /// From here on, a number rounds to infinity.
  static double overflow_of(DType dtype) { return dtype == DType::Float16 ? 65520 : 0x1.ffp127; }

  bool loses_bits(const CastArgs& args) const {
    const DType from = args.self.dtype();
    if (!is_half(args.dtype) || !dtypes.contains(args.dtype) || from == args.dtype || bits_of(from) <= 8) return false;
    const auto done = made_by<Where>(args.self);
    if (!done || !made_by<Less>((*done)->condition) || !made_by<Mul>((*done)->other)) return true;
    return !detail::is_number((*done)->condition.node().operand(1), overflow_of(args.dtype)) ||
           !detail::is_number((*done)->other.node().operand(1), infinity);
  }

  static ValueMap<char> stems_from_half(const Graph& graph) {
    ValueMap<char> stems;
    for (const Node* node : graph.order()) {
      const Values operands = node->operands();
      const bool is_half_leaf =
          node->is_leaf() && is_half(node->result().dtype()) && element_count(node->result().shape()) != 1;
      const bool any = is_half_leaf || ranges::any_of(operands, [&](Value x) { return stems[x] != 0; });
      for (const Value result : node->results()) stems[result] = any && is_float(result.dtype()) ? 1 : 0;
    }
    return stems;
  }

  static ValueMap<char> shows_its_bits(const Graph& graph) {
    ValueMap<char> shows;
    for (const Value output : graph.output_values()) shows[output] = 1;
    for (const Node* node : graph.order().reversed()) {
      const bool looks = is_any<Cast, Comparisons, Floor, Ceil, Round, ArgMax, AnyTopK, ControlFlowOps>(*node);
      const bool passes_on = node->op().moves_data && shows[node->result()] != 0;
      if (!looks && !passes_on) continue;
      for (const Value operand : node->operands()) shows[operand] = 1;
    }
    return shows;
  }

  Value rounded(Builder<emits> b, const CastArgs& args) const {
    if (const LazyTensor* data = unquantized_data(args.self)) return b.constant(data->cast(args.dtype));
    const Value x = cast(b, args.self, DType::Float32), size = b.make<Abs>({x});
    Value nearest = args.dtype == DType::Float16 ? nearest_float16(b, x, size) : nearest_bfloat16(b, x, size);
    if (may_run_in_half) {
      const Value last_bit = add(b, mul(b, size, args.dtype == DType::Float16 ? 0x1p-11 : 0x1p-8), 0x1p-25);
      nearest = where(b, less_equal(b, b.make<Abs>({sub(b, nearest, x)}), last_bit), nearest, x);
    }
    const Value fits = less(b, size, overflow_of(args.dtype));
    return cast(b, where(b, fits, nearest, mul(b, x, infinity)), args.dtype);
  }

  static Value nearest_float16(Builder<emits> b, Value x, Value size) {
    const Value is_subnormal = less(b, size, 0x1p-14);
    const Value subnormal = mul(b, b.make<Round>({mul(b, x, 0x1p24)}), 0x1p-24);
    return where(b, is_subnormal, subnormal, detail::leading_bits(b, x, 11));
  }

  /// Large numbers are scaled down on the way, or splitting them would overflow.
  static Value nearest_bfloat16(Builder<emits> b, Value x, Value size) {
    const Value is_small = less(b, size, 1);
    const Value large = mul(b, detail::leading_bits(b, mul(b, x, 0x1p-32), 8), 0x1p32);
    return where(b, is_small, detail::leading_bits(b, x, 8), large);
  }
};

}  // namespace lowering
