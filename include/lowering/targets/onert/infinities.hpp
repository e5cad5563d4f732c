// onert's arithmetic gives the largest float in the place of an infinity. That shows where a program tests a
// value for infinity, or returns a quotient. So there the infinity is put back, after each step that may have lost it.
#pragma once

#include "../../../passes/shared/lower_bounds.hpp"

namespace lowering {

/// Puts infinities back where the program would see the difference.
struct RestoreInfinities {
  using emits = Set<SameOps, Abs, Equal, LogicalAnd, LogicalOr, Where>;
  using prefers = TypesAssigned;
  static constexpr Stage stage = Stage::Guard;
  static constexpr bool is_safeguard = true;

  PassResult operator()(Graph& graph) const {
    const Nodes order = graph.order();
    ValueMap<char> is_tested = tested_for_infinity(order), is_returned = returned(graph, order), may_be_infinite;
    Nodes lossy;
    for (const Node* node : order) {
      if (node->types().empty()) continue;
      const Value result = node->result();
      if (is_tested[result] != 0 && can_give_infinity(*node, may_be_infinite)) may_be_infinite[result] = 1;
      const bool shows = may_be_infinite[result] != 0 || (is_returned[result] != 0 && may_divide_by_zero(*node));
      if (shows && saturates(*node) && !is_restored(*node)) lossy.push_back(node);
    }
    for (const Node* node : lossy) {
      const Value copy = graph.add_like(*node, node->operands()).result();
      graph.replace(node->result(), restored(Builder<emits>(graph, node->source()), copy));
      graph.erase_if_unused(*node);
    }
    return {!lossy.empty()};
  }

 private:
  static constexpr double largest = std::numeric_limits<float>::max();

  static bool saturates(const Node& node) {
    return is_any<Arithmetic, Reciprocal>(node) && node.result().type().storage() == DType::Float32;
  }

  static bool is_infinity(Value x) { return detail::is_number(x, infinity) || detail::is_number(x, -infinity); }

  static bool passes_infinity_on(const Node& node) {
    return node.op().moves_data ||
           is_any<Arithmetic, Reciprocal, Neg, Abs, Sqrt, Log, Exp, Maximum, Minimum, Where, Amax, Amin, Sum>(node);
  }

  static ValueMap<char> tested_for_infinity(const Nodes& order) {
    ValueMap<char> is_tested;
    for (const Node* node : order.reversed()) {
      const bool tests = is_any<Comparisons>(*node) && (is_infinity(node->operand(0)) || is_infinity(node->operand(1)));
      const bool feeds_a_test = passes_infinity_on(*node) && is_tested[node->result()] != 0;
      if (!tests && !feeds_a_test) continue;
      for (const Value operand : node->operands()) is_tested[operand] = 1;
    }
    return is_tested;
  }

  static ValueMap<char> returned(const Graph& graph, const Nodes& order) {
    ValueMap<char> is_returned;
    for (const Value output : graph.output_values()) is_returned[output] = 1;
    for (const Node* node : order.reversed()) {
      if (!node->op().moves_data || is_returned[node->result()] == 0) continue;
      for (const Value operand : node->operands()) is_returned[operand] = 1;
    }
    return is_returned;
  }

  static bool has_number(Value x, bool (*is_wanted)(double)) {
    const LazyTensor* data = unquantized_data(x);
    if (data == nullptr || data->count() > limits::table_elements) return true;
    const Reals numbers = data->load().reals();
    return std::any_of(numbers.begin(), numbers.end(), is_wanted);
  }

  static bool may_be_zero(Value x) {
    while (is_any<Sqrt, Reshape, Expand>(x.node())) x = x.node().operand(0);
    if (x.node().is<Maximum>() && constant_number(x.node().operand(1)) > 0) return false;
    if (x.node().is<SizeValue>()) return Match<SizeValue>(x.node())->size.range().low <= 0;
    return !(detail::least_of(x) > 0) && has_number(x, [](double number) { return number == 0; });
  }

  static bool may_divide_by_zero(const Node& node) {
    return is_any<Div, Reciprocal>(node) && may_be_zero(node.operands().back());
  }

  static bool can_give_infinity(const Node& node, ValueMap<char>& may_be_infinite) {
    if (!is_float(node.result().dtype())) return false;
    if (node.is<Constant>()) return has_number(node.result(), [](double number) { return std::isinf(number); });
    if (is_any<Input, Log, Exp>(node) || may_divide_by_zero(node)) return true;
    return passes_infinity_on(node) && may_be_infinite.of(node.operands()).contains(1);
  }

  static bool is_restored(const Node& node) {
    const Nodes users = node.users();
    const auto looks_for_largest = [](const Node* user) {
      return user->is<Equal>() && detail::is_number(user->operand(1), largest);
    };
    return std::any_of(users.begin(), users.end(), looks_for_largest);
  }

  /// A sum or a product may rightly be the largest float, as a mask is. It is infinite only if an operand is.
  static Value restored(Builder<emits> b, Value x) {
    Value is_top = equal(b, x, largest), is_bottom = equal(b, x, -largest);
    if (!is_any<Div, Reciprocal>(x.node())) {
      const auto is_infinite = [&](Int i) { return equal(b, b.make<Abs>({x.node().operand(i)}), infinity); };
      const Value first = is_infinite(0), either = logical_or(b, first, is_infinite(1));
      is_top = logical_and(b, is_top, either);
      is_bottom = logical_and(b, is_bottom, either);
    }
    return where(b, is_top, infinity, where(b, is_bottom, -infinity, x));
  }
};

LOWERING_PASSES(RestoreInfinities)

}  // namespace lowering
