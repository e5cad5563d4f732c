#pragma once

#include "../../ops/patterns.hpp"
#include "../shared/sums_of_squares.hpp"

namespace lowering {

/// A program adds 1e-8, or clamps at it, so as not to divide by zero or take its logarithm. In float16 that is zero
/// too, so the results at zero are written out.
struct KeepTinyFloors : detail::HalfPrecisionPass {
  using emits = Set<Log, Div, Where, Equal, Maximum, LogicalAnd>;
  using prefers = Ran<KeepNormsInRange>;

  static bool is_wanted(const Setup& setup) { return !setup.calibrates(); }

  PassResult operator()(Graph& graph) const {
    bool changed = false;
    for (const Node* node : graph.nodes_of<Log>() + graph.nodes_of<Div>()) {
      const Value floored = node->operands().back();
      const std::optional<detail::WithNumber> offset = detail::with_positive_number<Add>(floored);
      const std::optional<detail::WithNumber> parts = offset ? offset : detail::with_floor(floored);
      if (!parts || parts->number >= detail::least_normal_half || is_written_out(*node, parts->x)) continue;
      const Builder<emits> b(graph, node->source());
      const Value is_at_floor = equal(b, offset ? parts->x : maximum(b, parts->x, 0), 0);
      graph.replace(node->result(), node->is<Log>()
                                        ? where(b, is_at_floor, std::log(parts->number), b.make<Log>({floored}))
                                        : quotient(b, node->operand(0), floored, is_at_floor));
      graph.erase_if_unused(*node);
      changed = true;
    }
    return {changed};
  }

 private:
  /// Whether the node's one reader takes something else where `x` is at its floor.
  static bool is_written_out(const Node& node, Value x) {
    if (node.result().use_count() != 1 || node.users().empty()) return false;
    static const pattern::Capture floored, instead, plain;
    static const auto at_floor = either(pattern::op<Maximum>(floored, 0), floored);
    static const auto choice = pattern::op<Where>(pattern::op<Equal>(at_floor, 0), instead, plain);
    const auto found = match(node.users()[0]->result(), choice);
    return found && found[floored] == x && found[plain] == node.result();
  }

  /// Any dividend but zero gives a quotient that float16 hardly holds.
  static Value quotient(Builder<emits> b, Value x, Value divisor, Value is_at_floor) {
    return div(b, x, where(b, logical_and(b, is_at_floor, equal(b, x, 0)), 1, divisor));
  }
};

}  // namespace lowering
