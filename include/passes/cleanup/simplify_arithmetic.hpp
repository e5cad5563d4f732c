#pragma once

#include "../common.hpp"

namespace lowering {

/// Identities that hold for every input, infinities and NaN included. Only the sign of a zero may change.
struct SimplifyArithmetic {
  using matches = Set<Add, Sub, Mul, Div, LogicalAnd, LogicalOr, LogicalNot, Where, Cast, Clamp, Reductions, Gather>;
  using emits = Set<Cast, Clamp, Reshape, Expand, Slice>;

  Rewrite operator()(Match<Add> sum, Builder<emits> /*b*/) const { return without_neutral(sum.node(), 0, true); }
  Rewrite operator()(Match<Sub> difference, Builder<emits> /*b*/) const {
    return without_neutral(difference.node(), 0, false);
  }
  Rewrite operator()(Match<Mul> product, Builder<emits> /*b*/) const {
    return without_neutral(product.node(), 1, true);
  }
  Rewrite operator()(Match<Div> quotient, Builder<emits> /*b*/) const {
    return without_neutral(quotient.node(), 1, false);
  }
  Rewrite operator()(Match<LogicalAnd> both, Builder<emits> /*b*/) const {
    return without_neutral(both.node(), 1, true);
  }
  Rewrite operator()(Match<LogicalOr> either, Builder<emits> /*b*/) const {
    return without_neutral(either.node(), 0, true);
  }

  Rewrite operator()(Match<LogicalNot> outer, Builder<emits> /*b*/) const {
    const auto inner = made_by<LogicalNot>(outer->self);
    return inner ? Rewrite((*inner)->self) : decline();
  }

  Rewrite operator()(Match<Where> choice, Builder<emits> b) const {
    const std::optional<double> condition = constant_number(choice->condition);
    if (!condition) return decline();
    return expand(b, *condition != 0 ? choice->self : choice->other, choice.result().shape());
  }

  Rewrite operator()(Match<Cast> outer, Builder<emits> /*b*/) const {
    if (outer->self.dtype() == outer->dtype) return outer->self;
    const auto inner = made_by<Cast>(outer->self);
    if (!inner || (*inner)->self.dtype() != outer->dtype) return decline();
    const DType narrow = outer->dtype, wide = (*inner)->dtype;
    const bool lossless =
        narrow == DType::Bool || (promote(narrow, wide) == wide && is_float(narrow) == is_float(wide));
    return lossless ? Rewrite((*inner)->self) : decline();
  }

  Rewrite operator()(Match<Clamp> outer, Builder<emits> b) const {
    const auto inner = made_by<Clamp>(outer->self);
    if (!inner) return decline();
    const auto inside = [&](double bound) { return std::clamp(bound, outer->bounds.low, outer->bounds.high); };
    return clamp(b, (*inner)->self, {inside((*inner)->bounds.low), inside((*inner)->bounds.high)});
  }

  /// Constant indices that run on are a slice.
  Rewrite operator()(Match<Gather> picks, Builder<emits> b) const {
    const LazyTensor* data = unquantized_data(picks->index);
    if (data == nullptr || data->count() == 0 || data->count() > limits::table_elements) return decline();
    const Tensor index = data->load();
    const Int length =
        picks->self.size(picks->dim).is_fixed() ? picks->self.size(picks->dim).fixed() : limits::tensor_elements;
    try {
      for (Int i = 0; i < index.count(); ++i) detail::checked_index(index, i, length);
    } catch (const Refusal& error) {
      b.refuse(picks.node(), error.what());
      throw;
    }
    if (!detail::counts_up(index)) return decline();
    return reshape(b, slice(b, picks->self, picks->dim, index.integer(0), index.count()), picks.result().shape());
  }

  /// A reduction over axes of size 1.
  Rewrite operator()(const Node& reduction, Builder<emits> b) const {
    const auto& args = reduction.args<ReduceArgs>();
    if (element_count(args.self.shape().picked(args.dim)) != 1) return decline();
    return reshape(b, args.self, reduction.result().shape());
  }

 private:
  static Rewrite without_neutral(const Node& node, double neutral, bool commutes) {
    for (const auto& [kept, dropped] : detail::either_order(node.operand(0), node.operand(1))) {
      if (kept.shape() == node.result().shape() && detail::is_number(dropped, neutral)) return kept;
      if (!commutes) break;
    }
    return decline();
  }
};

/// Lets an op broadcast an operand itself, instead of reading an expanded copy or a constant full of one number.
struct SkipBroadcasts {
  using matches = Set<Arithmetic, Comparisons, Maximum, Minimum, LogicalAnd, LogicalOr, Where, Pow>;
  using emits = Set<SameOps>;
  using prefers = Gone<AddTensor, Fill>;

  Rewrite operator()(const Node& node, Builder<emits> b) const {
    Values operands = node.operands();
    for (Int i = 0; i < operands.length(); ++i) {
      const Value smaller = unexpanded(operands[i], b);
      if (smaller == operands[i]) continue;
      Shape shape;
      for (const Value operand : operands.with(i, smaller)) shape = broadcast(shape, operand.shape());
      if (shape == node.result().shape()) operands[i] = smaller;
    }
    return operands == node.operands() ? decline() : b.rebuild(node, operands);
  }

 private:
  static Value unexpanded(Value x, Builder<emits> b) {
    if (const auto expanded = made_by<Expand>(x)) return (*expanded)->self;
    const LazyTensor* data = unquantized_data(x);
    if (data == nullptr || data->count() == 1 || !data->is_splat()) return x;
    const Ints ones = Ints::filled(x.rank(), 1);
    return b.constant(data->sliced(Ints::filled(x.rank(), 0), ones, ones));
  }
};

}  // namespace lowering
