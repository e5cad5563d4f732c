// Reductions.
#pragma once

#include "assembly.hpp"
#include "formula.hpp"

namespace lowering::detail::aten {

struct AccumulateArgs {
  Value self;
  Ints dim;
  bool keepdim = false;
  std::optional<DType> dtype;

  /// Integers and bools add up in int64.
  Value operand(AnyBuilder b) const {
    return cast(b, self, dtype.value_or(is_float(self.dtype()) ? self.dtype() : DType::Int64));
  }
};

template <class Op>
Value spell_accumulate(const AccumulateArgs& args, const Speller& b) {
  return b.make<Op>({args.operand(b), args.dim, args.keepdim});
}

inline Value spell_all(const AnyArgs& args, const Speller& b) {
  const Value any_false = b.make<Any>({logical_not(b, as_bool(b, args.self)), args.dim, args.keepdim});
  return cast(b, logical_not(b, any_false), Any::infer(args).dtype);
}

struct SpreadArgs {
  Value self;
  Ints dim;
  bool unbiased = true;
  std::optional<double> correction;
  bool keepdim = false;
};

inline Value spell_var(const SpreadArgs& args, const Speller& b) {
  return b.make<Var>({args.self, args.dim, args.correction.value_or(args.unbiased ? 1 : 0), args.keepdim});
}

inline Value spell_std(const SpreadArgs& args, const Speller& b) { return b.make<Sqrt>({spell_var(args, b)}); }

template <Value (*spread)(const SpreadArgs&, const Speller&)>
Values with_mean(const SpreadArgs& args, const Speller& b) {
  return {spread(args, b), b.make<MeanDim>({args.self, args.dim, args.keepdim})};
}

struct ArgExtremeArgs {
  Value self;
  std::optional<Int> dim;
  bool keepdim = false;
};

/// PyTorch has no largest of nothing.
inline void fail_if_empty(AnyBuilder b, Value x, const Ints& axes) {
  const Size count = element_count(x.shape().picked(reduced_axes(axes, x.rank())));
  if (!count.is_fixed()) fail_unless(b, count, "a maximum or a minimum is taken of no elements");
}

template <class Op>
Value spell_extreme(const ReduceArgs& args, const Speller& b) {
  fail_if_empty(b, args.self, args.dim);
  return b.make<Op>(args);
}

template <bool largest>
Value spell_arg_extreme(const ArgExtremeArgs& args, const Speller& b) {
  fail_if_empty(b, args.self, args.dim ? Ints{*args.dim} : Ints{});
  const Value x = args.dim ? with_an_axis(b, args.self) : flatten(b, args.self);
  const Value position = b.make<ArgMax>({largest ? x : order_reversed(b, x), args.dim.value_or(0)});
  const Ints axes = reduced_axes(args.dim ? Ints{*args.dim} : Ints{}, args.self.rank());
  return cast(b, reshape(b, position, reduced_shape(args.self.shape(), axes, args.keepdim)), DType::Int64);
}

template <class Op>
Values spell_extreme_and_position(const ArgExtremeArgs& args, const Speller& b) {
  return {b.make<Op>({args.self, {args.dim.value_or(0)}, args.keepdim}),
          spell_arg_extreme<std::is_same_v<Op, Amax>>(args, b)};
}

inline Value spell_nansum(const AccumulateArgs& args, const Speller& b) {
  return sum(as_recorded(b, where(is_nan(args.self), false, args.self)), args.dim, args.keepdim)(b);
}

inline Value spell_nanmean(const AccumulateArgs& args, const Speller& b) {
  return as_recorded(b, real(spell_nansum(args, b)) / count(!is_nan(args.self), args.dim, args.keepdim));
}

inline Value spell_logsumexp(const ReduceArgs& args, const Speller& b) {
  const Formula x = real(args.self), largest = reduced<Amax>(x, args.dim, true);
  const Formula shift = where(is_infinite(largest), 0, largest);
  return shaped_as_recorded(b, log(sum(exp(x - shift), args.dim, true)) + shift);
}

inline Value spell_sum_to_size(const ViewArgs& args, const Speller& b) {
  const Shape kept = with_rank(args.size, std::max(args.size.length(), args.self.rank()));
  Ints axes = iota(args.self.rank());
  axes.erase_if([&](Int axis) { return kept[axis] != 1; });
  return shaped_as_recorded(b, reduce<Sum>(b, as_recorded(b, args.self), axes));
}

template <class Deferred = void>
void add_reductions(Registry& r) {
  r.add("_is_all_true", [](const SelfArgs& args, const Speller& b) {
    return logical_not(b, b.make<Any>({logical_not(b, flatten(b, args.self)), Ints{0}}));
  });
  r.add("_is_any_true", [](const SelfArgs& args, const Speller& b) {
    return b.make<Any>({flatten(b, args.self), Ints{0}});
  });
  r.add("sum", &spell_accumulate<Sum>);
  r.add("prod", &spell_accumulate<Prod>);
  r.add("mean", &spell_accumulate<MeanDim>);
  r.add("amax max.default", &spell_extreme<Amax>);
  r.add("amin min.default", &spell_extreme<Amin>);
  r.add("max.dim", &spell_extreme_and_position<Amax>);
  r.add("min.dim", &spell_extreme_and_position<Amin>);
  r.add("argmax", &spell_arg_extreme<true>);
  r.add("argmin", &spell_arg_extreme<false>);
  r.add<Any>("any");
  r.add("all", &spell_all);
  r.add("var", &spell_var);
  r.add("std", &spell_std);
  r.add("var_mean", &with_mean<spell_var>);
  r.add("std_mean", &with_mean<spell_std>);
  r.add("aminmax", [](const ReduceArgs& args, const Speller& b) {
    return Values{spell_extreme<Amin>(args, b), b.make<Amax>(args)};
  });
  r.add("count_nonzero", [](const ReduceArgs& args, const Speller& b) {
    return as_recorded(b, count(as_bool(b, args.self), args.dim));
  });
  r.add("nansum", &spell_nansum);
  r.add("nanmean", &spell_nanmean);
  r.add("logsumexp special_logsumexp", &spell_logsumexp);
  r.add("sum_to_size", &spell_sum_to_size, Aliasing::IfPossible);
}

}  // namespace lowering::detail::aten
