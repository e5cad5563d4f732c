// In float16 the square of 256 is infinite, and that of 0.0001 is zero. So what is squared is first divided by its
// largest element, which is multiplied back behind the root, or cancels.
#pragma once

#include "../shared/sums_of_squares.hpp"

namespace lowering {

namespace detail {

using EvenedOps = Set<Abs, Amax, Maximum, Div, Mul, Add, MeanDim, Sum, Sqrt, Rsqrt, Reshape, Equal, Where, PowScalar>;

/// A sum of squares as  gain * unit² * mean, where `mean` is near 1. Both keep the axes of the terms.
struct EvenedSquares {
  Value unit, mean;
  Values terms;  ///< divided by the unit

  EvenedSquares(Builder<EvenedOps> b, const SumOfSquares& sum) {
    const double least = least_unit(sum);
    Value sizes;
    for (const Value x : sum.terms) sizes = sizes ? maximum(b, sizes, b.make<Abs>({x})) : b.make<Abs>({x});
    if (!sum.axes.empty()) sizes = reduce<Amax>(b, sizes, sum.axes);
    unit = maximum(b, scale(b, sizes, 1 / largest_term(sum.count)), least);
    for (const Value x : sum.terms) {
      terms.push_back(div(b, x, unit));
      const Value square = mul(b, terms.back(), terms.back());
      mean = mean ? add(b, mean, square) : square;
    }
    if (!sum.axes.empty()) mean = reduce<MeanDim>(b, mean, sum.axes);
    const auto in_units = [&](double offset) {  // in two steps, so that each number is one that float16 has
      const Value root = scale(b, div(b, least, unit), std::sqrt(offset / sum.gain) / least);
      return mul(b, root, root);
    };
    if (sum.eps > 0) mean = add(b, mean, in_units(sum.eps));
    if (sum.floor > sum.eps) mean = maximum(b, mean, in_units(sum.floor));
  }

  /// Whether a term has been divided by its unit already.
  static bool is_evened(const SumOfSquares& sum) {
    const auto is_in_units = [](Value term) {
      const auto quotient = made_by<Div>(term);
      return quotient && made_by<Maximum>((*quotient)->other) && is_size_of((*quotient)->other, (*quotient)->self);
    };
    return std::any_of(sum.terms.begin(), sum.terms.end(), is_in_units);
  }

  /// Whether what keeps the sum above zero is so small that float16 loses it even in units.
  static bool loses_its_floor(const SumOfSquares& sum) {
    const double floor = std::max(sum.eps, sum.floor);
    return floor > 0 && floor / sum.gain / std::pow(least_unit(sum), 2) < least_normal_half;
  }

 private:
  static bool is_size_of(Value unit, Value x) {
    const Node& node = unit.node();
    if (node.is<Abs>()) return node.operand(0) == x;
    if (node.is<Maximum>()) return is_size_of(node.operand(0), x) || is_size_of(node.operand(1), x);
    const bool passes_on = node.is<Amax>() || (node.is<Mul>() && is_constant(node.operand(1)));
    return passes_on && is_size_of(node.operand(0), x);
  }

  static double least_unit(const SumOfSquares& sum) {
    return std::max(std::sqrt(std::max(sum.eps, sum.floor) / sum.gain), least_normal_half);
  }

  /// In a long mean it is above 1, or a single peak among zeros would vanish.
  static double largest_term(Int count) {
    double largest = 1;
    while (largest < 128 && static_cast<double>(count) > largest * largest * 4096) largest *= 2;
    return largest;
  }
};

}  // namespace detail

/// Keeps the squares and powers in norms, deviations, distances and magnitudes within float16.
struct KeepNormsInRange : detail::HalfPrecisionPass {
  using emits = detail::EvenedOps;
  using prefers = Set<Gone<LayerNorm, GroupNorm, Var, CDist>, Ran<DecomposeRmsNorm>>;

  static bool is_wanted(const Setup& setup) { return !setup.calibrates(); }

  /// Readers come first, so that each pattern is taken whole.
  PassResult operator()(Graph& graph) const {
    bool changed = false;
    for (const Node* node : graph.order().reversed()) {
      if (!node->is_alive() || !is_any<Mul, Div, Sqrt, Rsqrt, PowScalar, MeanDim>(*node)) continue;
      if (node->result().dtype() != DType::Float32 || node->result().type().quantization) continue;
      const Builder<emits> b(graph, node->source());
      const Value evened = is_any<Mul, Div>(*node) ? direction(b, *node) : magnitude(b, node->result());
      if (!evened) continue;
      graph.replace(node->result(), reshape(b, evened, node->result().shape()));
      graph.erase_if_unused(*node);
      changed = true;
    }
    return {changed};
  }

 private:
  using SumOfSquares = detail::SumOfSquares;

  /// The sum whose root is `length`.
  static std::optional<SumOfSquares> under_root(Value length) {
    while (made_by<Reshape>(length)) length = length.node().operand(0);
    const std::optional<detail::WithNumber> raised = detail::with_floor(length);
    if (!raised) {
      const Value radicand = detail::base_of(length, 0.5);
      return radicand ? detail::sum_of_squares(radicand) : std::nullopt;
    }
    std::optional<SumOfSquares> sum = under_root(raised->x);
    if (sum) sum->floor = std::max(sum->floor, raised->number * raised->number);
    return sum;
  }

  static std::optional<SumOfSquares> under_inverse_root(Value inverse) {
    if (const Value length = detail::base_of(inverse, -1)) return under_root(length);
    const Value radicand = detail::base_of(inverse, -0.5);
    return radicand ? detail::sum_of_squares(radicand) : std::nullopt;
  }

  /// x divided by a length that it is a term of. Null if the node is something else.
  static Value direction(Builder<emits> b, const Node& node) {
    for (const auto& [x, other] : detail::either_order(node.operand(0), node.operand(1))) {
      const std::optional<SumOfSquares> sum = node.is<Div>() ? under_root(other) : under_inverse_root(other);
      if (sum && sum->terms.contains(x) && !detail::EvenedSquares::is_evened(*sum) &&
          x.shape() == node.result().shape() &&
          with_rank(other.shape(), x.rank()) == detail::reduced_shape(x.shape(), sum->axes, true) &&
          std::all_of(sum->terms.begin(), sum->terms.end(), [rank = x.rank()](Value y) { return y.rank() == rank; })) {
        const detail::EvenedSquares evened(b, *sum);
        Value mean = evened.mean;
        if (detail::EvenedSquares::loses_its_floor(*sum)) mean = where(b, equal(b, mean, 0), 1, mean);
        return mul(b, evened.terms[sum->terms.index_of(x)], scale(b, b.make<Rsqrt>({mean}), 1 / std::sqrt(sum->gain)));
      }
      if (node.is<Div>()) break;
    }
    return {};
  }

  /// A root, its reciprocal, a mean of squares or a norm of another order. Null for anything else.
  static Value magnitude(Builder<emits> b, Value result) {
    const Node& node = result.node();
    const bool is_root = static_cast<bool>(detail::base_of(result, 0.5));
    if (node.is<PowScalar>() && !is_root && !detail::base_of(result, -0.5)) return of_any_order(b, node);
    const std::optional<SumOfSquares> sum = detail::sum_of_squares(node.is<MeanDim>() ? result : node.operand(0));
    if (!sum || detail::EvenedSquares::is_evened(*sum)) return {};
    const detail::EvenedSquares evened(b, *sum);
    if (node.is<MeanDim>()) return mul(b, mul(b, evened.mean, evened.unit), evened.unit);
    const Value root = scale(b, b.make<Sqrt>({evened.mean}), std::sqrt(sum->gain));
    return is_root ? mul(b, root, evened.unit) : div(b, div(b, 1, root), evened.unit);
  }

  /// sum(|x| ** p) ** (1 / p), for p above 1.
  static Value of_any_order(Builder<emits> b, const Node& root) {
    const auto total = made_by<Sum>(root.operand(0));
    const auto powers = total ? made_by<PowScalar>((*total)->self) : made_by<PowScalar>(root.operand(0));
    if (!total || !powers || !made_by<Abs>((*powers)->self) || (*powers)->self.dtype() != DType::Float32) return {};
    const double order = (*powers)->exponent.real(), inverse = Match<PowScalar>(root)->exponent.real();
    if (order <= 1 || inverse != 1 / order) return {};
    const Value sizes = (*powers)->self;
    const Value unit = maximum(b, reduce<Amax>(b, sizes, (*total)->dim), detail::least_normal_half);
    const Value sum = reduce<Sum>(b, b.make<PowScalar>({div(b, sizes, unit), order}), (*total)->dim);
    return mul(b, b.make<PowScalar>({sum, inverse}), unit);
  }
};

/// The same for the norms that calibrating has left in float.
struct KeepFloatNormsInRange : KeepNormsInRange {
  using emits = Without<detail::EvenedOps, PowScalar>;
  using needs_absent = Set<PowScalar>;
  using prefers = TypesAssigned;

  static bool is_wanted(const Setup& setup) { return setup.calibrates(); }
};

}  // namespace lowering
