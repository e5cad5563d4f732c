// Bounds on the integers of a program that hold for every input, by interval arithmetic.
#pragma once

#include "../../ops/checks.hpp"
#include "../common.hpp"

namespace lowering::detail {

inline bool fits_in(Range range, DType dtype) {
  return range.low >= lowest_of(dtype) && range.high <= highest_of(dtype);
}

class IntegerRanges {
 public:
  explicit IntegerRanges(const Graph& program) { visit(program, {}); }

  Range of(Value value) const {
    const Range* found = ranges_.find(address_of(value));
    return found != nullptr ? *found : range_of(value.dtype());
  }

 private:
  /// No format has a size beyond int32.
  static Range of(const Size& size) {
    return {size.range().low, std::min(size.range().high, highest_of(DType::Int32))};
  }

  /// What does not fit its dtype wraps round, and so may be anything.
  void set(Value value, Range range) {
    if (!is_integer(value.dtype())) return;
    if (!fits_in(range, value.dtype())) range = range_of(value.dtype());
    if (!ranges_.insert(address_of(value), range)) ranges_[address_of(value)] = hull(of(value), range);
  }

  void visit(const Graph& graph, const Values& arguments) {
    for (Int i = 0; i < graph.inputs().length(); ++i)
      set(graph.inputs()[i], i < arguments.length() ? of(arguments[i]) : Range{});
    for (const Node* node : graph.order()) {
      for (const Subgraph& subgraph : node->subgraphs())
        visit(*subgraph, node->is<Cond>() ? node->operands().from(1) : Values{});
      for (const Value result : node->results()) {
        if (is_integer(result.dtype()) && !node->is<Input>()) set(result, computed(*node, result.index()));
      }
    }
  }

  Range computed(const Node& node, Int result) const {
    if (node.is<Constant>()) return of_constant(Match<Constant>(node)->data);
    if (node.is<SizeValue>()) return of(Match<SizeValue>(node)->size);
    if (node.is<Arange>()) return {0, of(Match<Arange>(node)->end).high - 1};
    if (node.is<ArgMax>()) return {0, of(node.operand(0).size(Match<ArgMax>(node)->dim)).high - 1};
    if (node.is<TopK>() && result == 1) return {0, of(node.operand(0).size(-1)).high - 1};
    if (node.is<Cond>())
      return hull(of(node.subgraphs()[0]->output_values()[result]), of(node.subgraphs()[1]->output_values()[result]));
    if (node.is<Pad>())
      return hull(of(node.operand(0)), {Match<Pad>(node)->value.real(), Match<Pad>(node)->value.real()});
    if (is_any<Cat, Where>(node) || (node.is<Scatter>() && Match<Scatter>(node)->reduce.empty()))
      return of_any_operand(node);
    if (node.op().moves_data || is_any<Cast, Amax, Amin, TopK, CheckIndex>(node)) return of(node.operand(0));
    if (node.is<Sum>()) return summed(node.operand(0), Match<Sum>(node)->dim);
    if (node.is<CumSum>()) return summed(node.operand(0), {Match<CumSum>(node)->dim});
    return node.op().layout == Layout::Pointwise ? of_arithmetic(node) : Range{};
  }

  static Range of_constant(const LazyTensor& data) {
    if (bits_of(data.dtype()) < 32 || data.count() == 0) return {};  // these may be large weights
    const Reals values = (data.is_splat() ? data.load_first(1) : data.load()).reals();
    const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
    return {*lowest, *highest};
  }

  Range of_any_operand(const Node& node) const {
    Values sources = node.operands();
    if (!node.is<Cat>()) sources = sources.dropping(node.is<Where>() ? 0 : 1);
    Range all = of(sources[0]);
    for (const Value source : sources) all = hull(all, of(source));
    return all;
  }

  Range summed(Value x, const Ints& axes) const {
    return times(of(x), {0, of(element_count(x.shape().picked(axes))).high});
  }

  Range of_arithmetic(const Node& node) const {
    const Range x = of(node.operand(0)), y = of(node.operands().back());
    const double size = std::max(-x.low, x.high);
    if (node.is<Add>()) return {x.low + y.low, x.high + y.high};
    if (node.is<Sub>()) return {x.low - y.high, x.high - y.low};
    if (node.is<Mul>()) return times(x, y);
    if (node.is<Clamp>()) {
      const Range bounds = Match<Clamp>(node)->bounds;
      return {std::min(std::max(x.low, bounds.low), bounds.high), std::min(std::max(x.high, bounds.low), bounds.high)};
    }
    if (node.is<Neg>()) return {-x.high, -x.low};
    if (node.is<Abs>()) return {0, size};
    if (node.is<Maximum>()) return {std::max(x.low, y.low), std::max(x.high, y.high)};
    if (node.is<Minimum>()) return {std::min(x.low, y.low), std::min(x.high, y.high)};
    if (!is_any<FloorDiv, TruncDiv>(node)) return {};
    return y.low > 0 ? Range{std::min(x.low, 0.0) / y.low - 1, std::max(x.high, 0.0) / y.low} : Range{-size, size};
  }

  Dictionary<const void*, Range> ranges_;
};

}  // namespace lowering::detail
