// LiteRT sizes its tensors when an app resizes an input, as far as it can compute the operands that hold sizes by then.
// It computes shapes, ranges, slices, joins and products that early, but no sum, minimum, maximum or quotient.
#pragma once

#include "../../../passes/common.hpp"

namespace lowering {

namespace detail {

/// Does arithmetic on sizes by counting: a sum is the length of two ranges joined, and a difference or a quotient is
/// the length of a slice of one. Throws a Refusal for a size that comes from the data, or is too large to count to.
class SizeCounter {
 public:
  using emits = Set<Cat, Reshape, Mul, DynamicArange, DynamicSlice, ShapeOf>;

  explicit SizeCounter(Builder<emits> b) : b_(b) {}

  /// The same vector or scalar of sizes, from ops that LiteRT computes early.
  Value counted(Value sizes) {
    if (!needs_counting(sizes)) return sizes;
    if (!counted_[sizes]) {
      const Value result = sizes.node().is<Cat>() ? joined(sizes.node().operands()) : clamped(number_in(sizes)).value;
      counted_[sizes] = reshape(b_, result, sizes.shape());
    }
    return counted_[sizes];
  }

 private:
  /// A tensor of one element that is never negative, and the size that it holds.
  struct Count {
    Value value;
    Size size;
  };

  /// A number of any sign.
  struct Difference {
    Count plus, minus;
  };

  static constexpr Int largest_count = 1 << 20;

  static bool needs_counting(Value x) {
    if (is_any<Add, Minimum, Maximum, FloorDiv>(x.node())) return true;
    return is_any<Cat, Reshape, Mul>(x.node()) && ranges::any_of(x.node().operands(), &needs_counting);
  }

  Value joined(Values parts) {
    for (Value& part : parts) part = counted(part);
    return cat(b_, parts, 0);
  }

  Count constant(Int number) const { return {b_.integers({number}), number}; }

  Count length_of(Value vector) const { return {b_.make<ShapeOf>({vector}), vector.size(0)}; }

  Value range_to(const Count& end) const {
    require_in_reach(end.size.in_example() <= largest_count, {"the size is too large to count to"});
    return b_.make<DynamicArange>({reshape(b_, end.value, {}), end.size});
  }

  Count sum(const Count& x, const Count& y) const {
    if (x.size == 0 || y.size == 0) return x.size == 0 ? y : x;
    if (x.size.is_fixed() && y.size.is_fixed()) return constant((x.size + y.size).fixed());
    return length_of(cat(b_, {range_to(x), range_to(y)}, 0));
  }

  Count product(const Count& x, const Count& y) const {
    const Size size = x.size * y.size;
    return size.is_fixed() ? constant(size.fixed()) : Count{mul(b_, x.value, y.value), size};
  }

  Count steps_between(const Count& start, const Count& end, Int step) const {
    const Size steps = ceil_div(max(end.size - start.size, 0), step);
    if (steps.is_fixed()) return constant(steps.fixed());
    return length_of(b_.make<DynamicSlice>({range_to(end), start.value, end.value, {step}, {steps}}));
  }

  /// The number, or 0 if it is negative.
  Count clamped(const Difference& x) const { return x.minus.size == 0 ? x.plus : steps_between(x.minus, x.plus, 1); }

  Count excess(const Difference& x, const Difference& y) const {
    return clamped({sum(x.plus, y.minus), sum(x.minus, y.plus)});
  }

  /// (p - m) / d is (p + (d - 1) m) / d - m, whose dividend is never negative.
  Difference quotient(const Difference& x, Int divisor) const {
    require_in_reach(divisor > 0, {"the divisor is not positive"});
    const Count rest = constant(divisor - 1);
    return {steps_between(rest, sum(x.plus, product(rest, x.minus)), divisor), x.minus};
  }

  Difference number_in(Value x) {
    const Node& node = x.node();
    require_in_reach(x.dtype() == DType::Int32 && element_count(x.shape()) == 1, {"it is not one size"});
    if (node.is<Reshape>()) return number_in(node.operand(0));
    if (node.is<ShapeOf>()) return {{x, node.operand(0).size(0)}, constant(0)};
    if (node.is<Slice>() && node.operand(0).node().is<ShapeOf>()) {
      const Value measured = node.operand(0).node().operand(0);
      return {{x, measured.size(Match<Slice>(node)->starts[0].fixed())}, constant(0)};
    }
    if (is_constant(x)) {
      const Int number = Match<Constant>(node)->data.load().integer(0);
      return {constant(std::max<Int>(number, 0)), constant(std::max<Int>(-number, 0))};
    }
    require_in_reach(is_any<Add, Mul, Minimum, Maximum, FloorDiv>(node), {"the size comes from the data"});
    if (!numbers_[x]) {
      const Difference left = number_in(node.operand(0)), right = number_in(node.operand(1));
      numbers_[x] = combined(node, left, right);
    }
    return numbers_[x].value();
  }

  Difference combined(const Node& node, const Difference& x, const Difference& y) const {
    if (node.is<Add>()) return {sum(x.plus, y.plus), sum(x.minus, y.minus)};
    if (node.is<Minimum>()) return {x.plus, sum(x.minus, excess(x, y))};
    if (node.is<Maximum>()) return {sum(x.plus, excess(y, x)), x.minus};
    if (node.is<FloorDiv>()) return quotient(x, (y.plus.size - y.minus.size).fixed());
    const Count alike = product(x.minus, y.minus), unlike = product(x.minus, y.plus);
    return {sum(product(x.plus, y.plus), alike), sum(product(x.plus, y.minus), unlike)};
  }

  Builder<emits> b_;
  ValueMap<Value> counted_;
  ValueMap<std::optional<Difference>> numbers_;
};

/// The places of the operands that decide the shape of a node's result.
inline Ints sizing_operands(const Node& node) {
  if (is_any<DynamicArange, Draw>(node)) return {0};
  if (is_any<DynamicReshape, DynamicExpand, DynamicResizeBilinear, DynamicTopK>(node)) return {1};
  if (node.is<DynamicSlice>()) return {1, 2};
  return node.is<SegmentSum>() ? Ints{2} : Ints{};
}

}  // namespace detail

/// Spells the arithmetic behind each size in ops that LiteRT computes early. A CompiledModel then knows how large its
/// output buffers must be, and no call has to plan its memory again.
struct ComputeSizesOnResize {
  using emits = Set<detail::SizeCounter::emits, SameOps>;
  using never_adds = Set<AnyForm>;
  static constexpr Stage stage = Stage::Finish;

  static constexpr bool suits(const TargetTable& target) { return target.accepts<detail::SizeCounter::emits>(); }

  PassResult operator()(Graph& graph) const {
    PassResult result;
    if (graph.nodes_of<ShapeOf>().empty()) return result;
    detail::SizeCounter counter{Builder<emits>(graph)};
    for (const Node* node : graph.order()) {
      Values operands = node->operands();
      try {
        for (const Int place : detail::sizing_operands(*node)) operands[place] = counter.counted(operands[place]);
      } catch (const Refusal&) {
        continue;  // the call computes this size
      }
      if (operands == node->operands()) continue;
      const Builder<emits> b(graph, node->source());
      graph.replace(node->result(), b.rebuild(*node, operands, {}, node->result().type().quantization)[0]);
      result.changed = true;
    }
    graph.erase_unused();
    return result;
  }
};

LOWERING_PASSES(ComputeSizesOnResize)

}  // namespace lowering
