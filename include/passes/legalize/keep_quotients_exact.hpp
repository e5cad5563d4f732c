// 82 * (1 / 41) is just below 2. That is a rounding error until a floor, a cast or a comparison makes a whole step of
// it. So where one follows, a quotient is not left to a multiplication by the reciprocal.
#pragma once

#include "../shared/sums_of_squares.hpp"

namespace lowering {

namespace detail {

/// What depends on the last bit of a value.
struct Stakes {
  bool step = false;    ///< a result that jumps
  bool sign = false;    ///< a comparison with zero, which becomes a step behind a sum
  bool output = false;  ///< it is returned as it is
};

inline Stakes stakes_of_operands(const Node& node, const Stakes& after) {
  if (is_any<Comparisons>(node)) {
    const auto has = [&](double number) {
      return is_number(node.operand(0), number) || is_number(node.operand(1), number);
    };
    if (node.operand(0) == node.operand(1) || has(infinity) || has(-infinity)) return {};
    return has(0) ? Stakes{.sign = true} : Stakes{.step = true};
  }
  if (is_any<Floor, Ceil, Round, ArgMax, AnyTopK, ControlFlowOps>(node)) return {.step = true};
  if (node.is<Cast>() && !is_float(node.result().dtype())) return {.step = true};
  if (node.op().moves_data || node.is<Cast>()) return after;
  if (is_any<Add, Sub, Sum, MeanDim, CumSum>(node)) return {.step = after.step || after.sign};
  const bool keeps_exact =
      is_any<Mul, Div, Neg, Abs, Sqrt, PowScalar, Maximum, Minimum, Clamp, Where, Amax, Amin>(node);
  return keeps_exact ? Stakes{after.step, after.sign} : Stakes{};
}

using ExactSpelling = Callback<Value(Graph&, const Node&, const Stakes&)>;

/// Replaces each of the `candidates` for which `spell` gives a value. What a subgraph returns may be used for anything.
inline bool respell(Graph& graph, Items candidates, const ExactSpelling& spell,
                    const Stakes& of_outputs = {.output = true}) {
  bool changed = false;
  for (const Subgraph& subgraph : graph.subgraphs())
    changed = respell(*subgraph, candidates, spell, {.step = true}) || changed;
  const Nodes nodes = graph.nodes_at(candidates_for(graph, candidates));
  if (nodes.empty()) return changed;

  ValueMap<Stakes> stakes;
  for (const Value output : graph.output_values()) stakes[output] = of_outputs;
  for (const Node* node : graph.order().reversed()) {
    if (node->is_leaf() || node->types().empty()) continue;
    const Stakes added = stakes_of_operands(*node, stakes[node->result()]);
    for (const Value operand : node->operands()) {
      Stakes& all = stakes[operand];
      if (is_float(operand.dtype())) all = {all.step || added.step, all.sign || added.sign, all.output || added.output};
    }
  }
  for (const Node* node : nodes) {
    const Value exact = node->is_alive() ? spell(graph, *node, stakes[node->result()]) : Value();
    if (!exact) continue;
    graph.replace(node->result(), exact);
    graph.erase_if_unused(*node);
    changed = true;
  }
  return changed;
}

inline bool has_exact_reciprocal(double number) {
  int exponent = 0;
  return std::abs(std::frexp(number, &exponent)) == 0.5 && std::abs(exponent) < 14;
}

inline constexpr int half_the_bits = 12;

}  // namespace detail

/// mean(x)  becomes  sum(x) / N, as PyTorch has it. Runtimes multiply by 1 / N.
struct DivideSumsForSteps {
  using emits = Set<Sum, Div, SizeValue>;
  using only_for = Set<Sum>;
  static constexpr bool is_safeguard = true;

  double most_terms = infinity;

  static bool is_wanted(const Setup& setup) { return !setup.calibrates(); }

  /// In float16 a longer sum is not exact anyway, and may overflow.
  void set_up(const Setup& setup) {
    if (setup.target.computes_in_half) most_terms = 64;
  }

  PassResult run_on_program(Graph& program) const {
    const auto spell = [&](Graph& graph, const Node& node, const detail::Stakes& stakes) {
      const Match<MeanDim> mean(node);
      const Size count = element_count(mean->self.shape().picked(mean->dim));
      if (!stakes.step || is_half(mean->self.dtype()) || count.range().low > most_terms) return Value();
      if (count.is_fixed() && detail::has_exact_reciprocal(static_cast<double>(count.fixed()))) return Value();
      const Builder<emits> b(graph, node.source());
      const Value total = b.make<Sum>(*mean);
      return div(b, total, number(b, count, total.dtype()));
    };
    return {detail::respell(program, detail::items_of<MeanDim>, spell)};
  }
};

/// Makes a quotient exact: it keeps 12 bits of the estimate, whose products are then exact, and corrects it by the
/// remainder. A quotient of float16 is always computed in float32, where the reciprocal cannot overflow.
struct RefineQuotients {
  using emits = Set<Reciprocal, Mul, Sub, Add, Equal, Where, Cast>;
  using only_for = Set<InexactQuotient>;
  using prefers = Ran<DivideSumsForSteps>;
  static constexpr bool is_safeguard = true;

  static bool is_wanted(const Setup& setup) { return !setup.calibrates(); }

  PassResult run_on_program(Graph& program) const {
    const auto spell = [](Graph& graph, const Node& node, const detail::Stakes& stakes) {
      return quotient(Builder<emits>(graph, node.source()), *Match<Div>(node), stakes.step || stakes.output);
    };
    return {detail::respell(program, detail::items_of<Div>, spell)};
  }

 private:
  static Value quotient(Builder<emits> b, const BinaryArgs& args, bool must_be_exact) {
    const DType dtype = args.self.dtype();
    if (detail::has_exact_reciprocal(constant_number(args.other).value_or(0)) || !(must_be_exact || is_half(dtype)))
      return {};
    const Value x = cast(b, args.self, DType::Float32), y = cast(b, args.other, DType::Float32);
    const Value inverse = b.make<Reciprocal>({y}), estimate = mul(b, x, inverse);
    if (is_half(dtype)) return cast(b, estimate, dtype);
    const Formula head = detail::leading_bits(b, estimate, detail::half_the_bits);
    const Formula high = detail::leading_bits(b, y, detail::half_the_bits);
    const auto rest = x - head * high - head * (y - high);
    return cast(b, detail::unless_nan(b, b(head + rest * inverse), estimate), dtype);
  }
};

/// Makes a root exact in the same way, so that the root of a perfect square is a whole number.
struct RefineRoots {
  using emits = Set<RefineQuotients::emits, Rsqrt>;
  using only_for = Set<InexactRoot>;
  static constexpr bool is_safeguard = true;

  bool leaves_lengths = false;  ///< refining reads the sum of squares itself, which float16 may not hold

  static bool is_wanted(const Setup& setup) { return !setup.calibrates(); }

  void set_up(const Setup& setup) { leaves_lengths = setup.target.computes_in_half; }

  PassResult run_on_program(Graph& program) const {
    const auto spell = [&](Graph& graph, const Node& node, const detail::Stakes& stakes) {
      if (!stakes.step || node.result().dtype() == DType::Float64) return Value();
      if (leaves_lengths && detail::sum_of_squares(node.operand(0))) return Value();
      const Builder<emits> b(graph, node.source());
      return cast(b, root(b, cast(b, node.operand(0), DType::Float32)), node.result().dtype());
    };
    return {detail::respell(program, detail::items_of<Sqrt>, spell)};
  }

 private:
  static Value root(Builder<emits> b, const Formula<>& x) {
    const Value estimate = b(applied<Reciprocal>(applied<Rsqrt>(x)));
    const Formula head = detail::leading_bits(b, estimate, detail::half_the_bits);
    const Value refined =
        detail::unless_nan(b, b(head + (x - head * head) * applied<Reciprocal>(head + estimate)), estimate);
    // Some runtimes' quotients stop short of infinity, which puts the estimate off at both ends.
    return b(where(equal(x, infinity), x, where(equal(x, 0), x, refined)));
  }
};

}  // namespace lowering
