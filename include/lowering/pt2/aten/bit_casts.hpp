// view(dtype). Integers are regrouped by arithmetic, so that holds whatever dtype a target keeps them in.
#pragma once

#include "formula.hpp"
#include "views.hpp"

namespace lowering::detail::aten {

inline Formula floored(const Formula& x, Int divisor) { return applied<FloorDiv>(x, divisor); }

/// The number of `dtype` that has the low bits of `x`.
inline Formula low_bits(const Formula& x, DType dtype) {
  const Int period = Int{1} << bits_of(dtype);
  const Formula rest = x - floored(x, period) * period;
  return dtype == DType::UInt8 ? rest : where(rest < period / 2, rest, rest - period);
}

/// Each element becomes several, the lowest first.
inline Value split_bits(AnyBuilder b, Value x, DType dtype) {
  Formula rest = cast(x, promote(x.dtype(), DType::Int32));
  Values parts;
  for (Int bit = 0; bit < bits_of(x.dtype()); bit += bits_of(dtype)) {
    parts.push_back(cast(low_bits(rest, dtype), dtype)(b));
    rest = floored(rest, Int{1} << bits_of(dtype));
  }
  return parts.size() == 1 ? parts[0] : merge_axes(b, stack(b, parts, -1), x.rank() - 1, x.rank() + 1);
}

inline Value join_bits(AnyBuilder b, Value x, DType dtype) {
  const Int period = Int{1} << bits_of(x.dtype()), count = bits_of(dtype) / bits_of(x.dtype());
  const Shape groups = x.shape().with(x.rank() - 1, floor_div(x.size(-1), count)) + Shape{count};
  const Values parts = unbind(b, reshape(b, cast(b, x, promote(dtype, DType::Int32)), groups), -1);
  Formula total = where(parts.back() < period / 2, parts.back(), parts.back() - period);
  for (const Value part : parts.reversed().from(1)) total = total * period + where(part < 0, part + period, part);
  return cast(total, dtype)(b);
}

struct ViewAsArgs {
  Value self;
  DType dtype;
};

inline Value spell_bit_cast(const ViewAsArgs& args, const Speller& b) {
  if (args.dtype == args.self.dtype()) return args.self;
  for (const DType dtype : {args.self.dtype(), args.dtype}) {
    require(dtype == DType::Float32 || is_integer(dtype) || (dtype == DType::Bool && dtype != args.dtype),
            {"targets do not keep the bits of ", dtype, "; view float32 or integers"});
  }
  Value x = is_float(args.self.dtype()) ? b.make<BitCast>({args.self}) : args.self;
  if (x.dtype() == DType::Bool) x = cast(b, x, DType::UInt8);
  const DType whole = is_float(args.dtype) ? DType::Int32 : args.dtype;
  if (whole != x.dtype()) x = bits_of(whole) <= bits_of(x.dtype()) ? split_bits(b, x, whole) : join_bits(b, x, whole);
  return is_float(args.dtype) ? b.make<BitCast>({x}) : x;
}

template <class Deferred = void>
void add_bit_casts(Registry& r) {
  r.add("view.dtype", &spell_bit_cast, Aliasing::Unfollowed);
}

}  // namespace lowering::detail::aten
