// Reductions, scans and selection.
#pragma once

#include "assembly.hpp"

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

inline Value spell_cumsum(const AccumulateArgs& args, const Speller& b) {
  require(args.dim.size() == 1, {"it takes one axis"});
  return reshape(b, b.make<CumSum>({with_an_axis(b, args.operand(b)), args.dim[0]}), args.self.shape());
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

template <bool largest>
Value spell_arg_extreme(const ArgExtremeArgs& args, const Speller& b) {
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

struct TopKAlongArgs {
  Value self;
  Int k;
  Int dim = -1;
  bool largest = true;
  NoEffect sorted = {};  // unsorted results may come in any order
};

inline Values spell_topk(const TopKAlongArgs& args, const Speller& b) {
  const Value x = move_axis(b, with_an_axis(b, args.self), args.dim, -1);
  Values best = b.make_all<TopK>({args.largest ? x : order_reversed(b, x), args.k});
  if (!args.largest) best[0] = order_reversed(b, best[0]);
  best[1] = cast(b, best[1], DType::Int64);
  for (Value& each : best) each = args.self.rank() == 0 ? reshape(b, each, {}) : move_axis(b, each, -1, args.dim);
  return best;
}

struct DistanceArgs {
  Value x1, x2;
  double p = 2;
  NoEffect compute_mode;  // chooses between formulas for the same value
};

struct VectorNormArgs {
  Value self;
  double ord = 2;
  Ints dim = {};
  bool keepdim = false;
  std::optional<DType> dtype = {};
};

inline Value spell_vector_norm(const VectorNormArgs& args, const Speller& b) {
  const Value x = as_dtype(b, args.self, args.dtype);
  const auto total = [&](Value terms) { return b.make<Sum>({terms, args.dim, args.keepdim}); };
  if (args.ord == 0) return total(cast(b, not_equal(b, x, 0), x.dtype()));
  if (args.ord == 2) return b.make<Sqrt>({total(mul(b, x, x))});
  const Value magnitudes = b.make<Abs>({x});
  if (args.ord == infinity) return b.make<Amax>({magnitudes, args.dim, args.keepdim});
  if (args.ord == -infinity) return b.make<Amin>({magnitudes, args.dim, args.keepdim});
  return b.make<PowScalar>({total(b.make<PowScalar>({magnitudes, args.ord})), 1 / args.ord});
}

struct DiffArgs {
  Value self;
  Int n = 1, dim = -1;
  OptionalValue prepend, append;
};

inline Value spell_diff(const DiffArgs& args, const Speller& b) {
  if (args.n == 0) return args.self;
  Values parts{args.self};
  if (args.prepend) parts = Values{*args.prepend} + parts;
  if (args.append) parts.push_back(*args.append);
  Value x = cat(b, in_common_dtype(b, parts), args.dim);
  for (Int i = 0; i < args.n && x.size(args.dim) != 0; ++i) {
    const Value later = slice(b, x, args.dim, 1, x.size(args.dim) - 1);
    const Value earlier = slice(b, x, args.dim, 0, x.size(args.dim) - 1);
    x = x.dtype() == DType::Bool ? not_equal(b, later, earlier) : sub(b, later, earlier);
  }
  return x;
}

inline void add_reductions(Registry& r) {
  r.add("sum", &spell_accumulate<Sum>);
  r.add("prod", &spell_accumulate<Prod>);
  r.add("mean", &spell_accumulate<MeanDim>);
  r.add<Amax>("amax max.default");
  r.add<Amin>("amin min.default");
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
  r.add("cumsum", &spell_cumsum);
  r.add("diff", &spell_diff);
  r.add("linalg_vector_norm", &spell_vector_norm);
  r.add("topk", &spell_topk);
  r.add("cdist _cdist_forward", [](const DistanceArgs& args, const Speller& b) {
    return b.make<CDist>({args.x1, args.x2, args.p});
  });
}

}  // namespace lowering::detail::aten
