// Arithmetic, comparisons and logic.
#pragma once

#include "formula.hpp"

namespace lowering::detail::aten {

template <class Op>
Value float_function(const SelfArgs& args, const Speller& b) {
  return b.make<Op>({as_float(b, args.self)});
}

/// Rounding leaves an integer as it is.
template <class Op>
Value rounding(const SelfArgs& args, const Speller& b) {
  return is_float(args.self.dtype()) ? b.make<Op>({args.self}) : args.self;
}

template <class Op>
Value binary(const PairArgs& args, const Speller& b) {
  return promoted(b, args, &make_pair_op<Op>);
}

template <class Op>
Value logical(const PairArgs& args, const Speller& b) {
  return in_dtype(b, args, DType::Bool, &make_pair_op<Op>);
}

/// A number outside a narrow integer dtype would wrap if it were cast to it.
template <class Op>
Value comparison(const PairArgs& args, const Speller& b) {
  DType dtype = result_dtype({args.self, args.other});
  if (is_integer(dtype) && !args.other.is_tensor()) {
    const Size number = args.other.number().size();
    const auto [low, high] = number.range();
    const bool fits_int32 = !number.is_fixed() || std::abs(low) < 0x1p31;
    if (low < lowest_of(dtype) || high > highest_of(dtype))
      dtype = promote(dtype, fits_int32 ? DType::Int32 : DType::Int64);
  }
  return in_dtype(b, args, dtype, &make_pair_op<Op>);
}

struct AddArgs {
  Operand self, other;
  Scalar alpha = 1;
};

inline Value spell_add(const AddArgs& args, const Speller& b) {
  const DType dtype = result_dtype({args.self, args.other});
  const DType working = working_dtype(dtype, {args.self, args.other, args.alpha});
  const Value self = as_tensor(b, args.self, working);
  return cast(b, b.make<AddTensor>({self, as_tensor(b, args.other, working), args.alpha}), dtype);
}

inline Value spell_sub(const AddArgs& args, const Speller& b) {
  if (args.alpha.is(1)) return binary<Sub>({args.self, args.other}, b);
  return spell_add(
      {args.self, args.other, is_float(args.alpha.dtype()) ? Scalar(-args.alpha.real()) : args.alpha.size() * -1}, b);
}

/// By squaring. An exponent of 64 or more overflows, unless the base is 0, 1 or -1, where its low bits suffice.
inline Formula integer_power(const Formula& base, const Formula& exponent) {
  constexpr Int exponent_bits = 6;
  Formula rest = abs(exponent), factor = base, power = 1;
  for (Int bit = 0; bit < exponent_bits; ++bit) {
    const Formula half = quotient(rest, 2);
    power = power * where(rest > half * 2, factor, 1);
    factor = square(where(half > 0, factor, 1));
    rest = half;
  }
  return where((exponent < 0 && not_equal(abs(base), 1)) || (rest > 0 && equal(quotient(base, 2) * 2, base)), 0, power);
}

inline Value spell_pow(const PowArgs& args, const Speller& b) {
  if (args.self.is_tensor() && !args.exponent.is_tensor())
    return b.make<PowScalar>({args.self.tensor(), args.exponent.number()});
  const DType dtype = b.recorded().dtype;
  if (is_integer(dtype)) return integer_power(cast(args.self, dtype), cast(args.exponent, dtype))(b);
  return binary<Pow>({args.self, args.exponent}, b);
}

struct ClampBetweenArgs {
  Value self;
  std::optional<Operand> min, max;
};

inline Value spell_clamp(const ClampBetweenArgs& args, const Speller& b) {
  const auto is_number = [](const std::optional<Operand>& bound) {
    return !bound || (!bound->is_tensor() && bound->number().is_fixed());
  };
  const DType dtype = result_dtype({args.self, args.min.value_or(false), args.max.value_or(false)});
  Value x = cast(b, args.self, dtype);
  if (is_float(dtype) && is_number(args.min) && is_number(args.max)) {
    const Range bounds{args.min.value_or(-infinity).number().real(), args.max.value_or(infinity).number().real()};
    if (bounds.low <= bounds.high) return clamp(b, x, bounds);
  }
  if (args.min) x = maximum(b, x, as_tensor(b, *args.min, dtype));
  return args.max ? minimum(b, x, as_tensor(b, *args.max, dtype)) : x;
}

struct SelectArgs {
  Value condition;
  Operand self, other;
};

inline Value spell_where(const SelectArgs& args, const Speller& b) {
  const DType dtype = result_dtype({args.self, args.other});
  return b.make<Where>({as_bool(b, args.condition), as_tensor(b, args.self, dtype), as_tensor(b, args.other, dtype)});
}

struct MaskedFillArgs {
  Value self, mask;
  Operand value;
};

template <class Deferred = void>
void add_elementwise(Registry& r) {
  r.add("exp", &float_function<Exp>);
  r.add("expm1 special_expm1", &float_function<Expm1>);
  r.add("log", &float_function<Log>);
  r.add("sqrt", &float_function<Sqrt>);
  r.add("rsqrt", &float_function<Rsqrt>);
  r.add("reciprocal", &float_function<Reciprocal>);
  r.add("sin", &float_function<Sin>);
  r.add("cos", &float_function<Cos>);
  r.add("tanh", &float_function<Tanh>);
  r.add("sigmoid special_expit", &float_function<Sigmoid>);
  r.add("erf special_erf", &float_function<Erf>);
  r.add("floor", &rounding<Floor>);
  r.add("ceil", &rounding<Ceil>);
  r.add<Abs>("abs absolute");
  r.add<Neg>("neg negative");
  r.add("square", [](const SelfArgs& args, const Speller& b) { return b.make<PowScalar>({args.self, 2}); });

  r.add("add", &spell_add);
  r.add("sub subtract", &spell_sub);
  r.add("rsub", [](const AddArgs& args, const Speller& b) {
    return spell_sub({args.other, args.self, args.alpha}, b);
  });
  r.add("mul multiply", &binary<Mul>);
  r.add("pow", &spell_pow);
  r.add("maximum max.other", &binary<Maximum>);
  r.add("minimum min.other", &binary<Minimum>);
  r.add("clamp clip clamp_min clamp_max", &spell_clamp);

  r.add("eq", &comparison<Equal>);
  r.add("ne not_equal", &comparison<NotEqual>);
  r.add("lt less", &comparison<Less>);
  r.add("le less_equal", &comparison<LessEqual>);
  r.add("gt greater", &comparison<Greater>);
  r.add("ge greater_equal", &comparison<GreaterEqual>);
  r.add("logical_and", &logical<LogicalAnd>);
  r.add("logical_or", &logical<LogicalOr>);
  r.add("logical_xor", &logical<NotEqual>);
  r.add("logical_not", [](const SelfArgs& args, const Speller& b) { return logical_not(b, as_bool(b, args.self)); });

  r.add("where", &spell_where);
  r.add("masked_fill", [](const MaskedFillArgs& args, const Speller& b) {
    return where(b, args.mask, as_tensor(b, args.value, args.self.dtype()), args.self);
  });
}

}  // namespace lowering::detail::aten
