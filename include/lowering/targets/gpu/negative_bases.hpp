// The accelerator's power is NaN for a negative base, even where the exponent is whole.
#pragma once

#include "../../../ops/patterns.hpp"
#include "../../../passes/common.hpp"
#include "forms.hpp"

namespace lowering {

/// A power that may have both a negative base and a whole exponent.
struct PowOfNegative : Form<Pow> {
  static bool matches(Match<Pow> power) {
    if (!is_float(power->self.dtype()) || !detail::gpu::has_plain_types(power.node())) return false;
    if (is_any<Abs, Exp, Sigmoid, Softmax>(power->self.node()) || detail::is_never_negative(power->self)) return false;
    if (is_flipped_for(power->self, power->other)) return false;
    return may_have(power->self, [](double x) { return x < 0; }) &&
           may_have(power->other, [](double y) { return y == std::floor(y); });
  }

 private:
  /// Whether `base` has lost its sign wherever `exponent` is whole.
  static bool is_flipped_for(Value base, Value exponent) {
    using pattern::op;
    static const pattern::Capture x, y;
    static const auto flipped = op<Where>(op<LogicalAnd>(op<Greater>(0, x), op<Equal>(op<Floor>(y), y)), x * -1, x);
    const auto found = match(base, flipped);
    return found && found[y] == exponent;
  }

  static bool may_have(Value x, bool (*is_such)(double)) {
    if (unquantized_data(x) == nullptr) return true;
    const Reals values = unquantized_data(x)->load().reals();
    return std::any_of(values.begin(), values.end(), is_such);
  }
};

/// Raises the magnitude, and puts the sign back for an odd exponent.
struct RaiseMagnitudes {
  using emits = Set<Pow, Floor, Mul, Greater, Equal, NotEqual, LogicalAnd, Where>;
  using prefers = TypesAssigned;
  static constexpr Stage stage = Stage::Guard;
  static constexpr bool is_safeguard = true;

  PassResult operator()(Graph& graph) const {
    Nodes faulty = graph.nodes_of<Pow>();
    faulty.erase_if([](const Node* node) { return !PowOfNegative::matches(Match<Pow>(*node)); });
    for (const Node* node : faulty) {
      const Builder<emits> b(graph, node->source());
      const Formula x = node->operand(0), y = node->operand(1);
      const auto half = y * 0.5;
      const auto is_flipped = 0 > x && equal(applied<Floor>(y), y);
      const auto power = applied<Pow>(where(is_flipped, x * -1, x), y);
      const auto is_odd = applied<NotEqual>(applied<Floor>(half), half);
      graph.replace(node->result(), b(where(is_flipped && is_odd, power * -1, power)));
      graph.erase_if_unused(*node);
    }
    return {!faulty.empty()};
  }
};

LOWERING_PASSES(RaiseMagnitudes)

}  // namespace lowering
