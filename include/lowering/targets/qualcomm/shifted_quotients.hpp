// The NPU divides an integer by a constant power of two with a shift, which rounds a negative one down.
#pragma once

#include "../../../ops/patterns.hpp"
#include "../../../passes/common.hpp"

namespace lowering {

/// Adds one where the quotient was rounded away from zero. On a CPU it never is.
struct TruncateShiftedQuotients {
  using emits = Set<TruncDiv, Mul, Add, Greater, LogicalAnd, Cast>;
  static constexpr Stage stage = Stage::Guard;
  static constexpr bool is_safeguard = true;

  PassResult operator()(Graph& graph) const {
    Nodes shifts = graph.nodes_of<TruncDiv>();
    shifts.erase_if([](const Node* node) { return !is_power_of_two(constant_number(node->operand(1)).value_or(0)); });
    shifts.erase_if(&is_corrected);
    for (const Node* node : shifts) {
      const Builder<emits> b(graph, node->source());
      const Formula x = node->operand(0), divisor = node->operand(1);
      const auto quotient = applied<TruncDiv>(x, divisor);
      graph.replace(node->result(), b(quotient + cast(0 > x && x > quotient * divisor, node->result().dtype())));
      graph.erase_if_unused(*node);
    }
    return {!shifts.empty()};
  }

 private:
  static bool is_corrected(const Node* shift) {
    using pattern::op;
    static const pattern::Capture x, divisor;
    static const auto quotient = op<TruncDiv>(x, divisor);
    static const auto sum = quotient + op<Cast>(op<LogicalAnd>(op<Greater>(0, x), op<Greater>(x, quotient * divisor)));
    const auto corrects = [](const Node* user) { return static_cast<bool>(match(user->result(), sum)); };
    return shift->result().use_count() == 2 && ranges::any_of(shift->users(), corrects);
  }

  static bool is_power_of_two(double number) {
    int exponent = 0;
    return number > 1 && std::frexp(number, &exponent) == 0.5;
  }
};

LOWERING_PASSES(TruncateShiftedQuotients)

}  // namespace lowering
