// The ops of a quantized graph.
//
// While a graph is being decomposed, FakeQuantize marks where values are rounded, and every type is plain. Later the
// marks become quantized types, and the other ops here stand where a type changes.
#pragma once

#include "quantization.hpp"

namespace lowering {

/// A tensor, and the scales that it is to have; none stands for float.
struct RequantizeArgs {
  Value self;
  SharedQuantization quantization;
};

/// A float that is rounded to what `quantization` can hold. With none, it says that its readers are to compute in
/// float.
struct FakeQuantize {
  using Args = RequantizeArgs;
  static constexpr Layout layout = Layout::Pointwise;

  static Type infer(const Args& args) {
    require(!args.quantization || args.quantization->per_tensor(), {"it takes one scale for the whole tensor"});
    return detail::float_like(args.self);
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return args.quantization ? detail::snapped(e[args.self], *args.quantization) : e[args.self];
  }
};

/// The same real numbers in another quantization. With none on one side, it quantizes or dequantizes.
struct Requantize {
  using Args = RequantizeArgs;

  static Type infer(const Args& args) {
    return {detail::float_like(args.self).dtype, args.self.shape(), args.quantization};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) { return e[args.self]; }
};

/// The same bits: integers as a quantized tensor, or without a quantization the other way round.
struct Reinterpret {
  using Args = RequantizeArgs;

  static Type infer(const Args& args) {
    const Type& from = args.self.type();
    require(args.quantization ? from.dtype == args.quantization->storage : from.quantization != nullptr,
            {"it cannot view ", from, " so"});
    return {args.quantization ? DType::Float32 : from.storage(), from.shape, args.quantization};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    if (args.quantization) return detail::dequantized(e[args.self], *args.quantization);
    const Quantization& q = *args.self.type().quantization;
    return detail::quantized(e[args.self], q, detail::range_of(q.storage));
  }
};

/// A quantized tensor, and the entries that its integers stand for.
struct TableArgs {
  Value self;
  LazyTensor entries;               ///< 256 for int8; 513 for int16, between which it interpolates
  SharedQuantization quantization;  ///< of the entries
};

/// Any function of one quantized element. For int16 the result has seven more bits than the entries.
struct Table {
  using Args = TableArgs;
  static constexpr Int spacing = 128;  ///< between the int16 inputs that have an entry

  static Type infer(const Args& args) {
    const bool wide = args.self.type().storage() == DType::Int16;
    require(args.self.type().quantization && args.quantization && args.entries.count() == (wide ? 513 : 256),
            {"its table does not fit its operand"});
    return {DType::Float32, args.self.shape(),
            wide ? share({DType::Int32, {args.quantization->scales[0] / spacing}, {0}}) : args.quantization};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor stored = Reinterpret::evaluate({args.self, nullptr}, e);
    const Tensor entries = detail::dequantized(args.entries.load(), *args.quantization);
    const Int step = stored.dtype() == DType::Int16 ? spacing : 1;
    Tensor result = e.result();
    for (Int i = 0; i < result.count(); ++i) {
      const Int position = stored.integer(i) - detail::truncate(lowest_of(stored.dtype()));
      const double share = static_cast<double>(position % step) / static_cast<double>(step);
      result.set_real(i, std::lerp(entries.real(position / step), entries.real((position + step - 1) / step), share));
    }
    return result;
  }
};

/// A division of quantized int32 tensors without offsets. The result's scale is the quotient of theirs.
struct FixedPointDiv : Div {};

/// A float16 weight as float32, at run time. Unlike a Cast it is never folded, so the file keeps the small one.
struct WidenWeights {
  using Args = UnaryArgs;

  static Type infer(const Args& args) { return {DType::Float32, detail::float_like(args.self).shape}; }
  static Tensor evaluate(const Args& args, const Evaluation& e) { return e[args.self].cast(DType::Float32); }
};

/// Makes no node if `x` has that quantization already.
inline Value requantize(Builder<Requantize> b, Value x, const SharedQuantization& quantization) {
  return same_quantization(x.type().quantization, quantization) ? x : b.make<Requantize>({x, quantization});
}

/// A quantized constant with the values of a float one.
inline Value quantized_constant(const detail::BuilderCore& b, const Tensor& values, const SharedQuantization& q) {
  return b.constant(detail::quantized(values, *q, detail::range_of(q->storage)), q);
}

/// The ops that applying scales and zero points takes.
using ScalingOps = Set<Add, Sub, Mul, Reshape>;

namespace detail {

inline Value per_channel_constant(Builder<Reshape> b, const Reals& values, const Quantization& q, Value like) {
  if (q.per_tensor()) return b.scalar(values[0], like.dtype());
  return along_axis(b, b.constant(Tensor(like.dtype(), {values.length()}, values)), q.axis, like.rank());
}

}  // namespace detail

/// Turns stored numbers, held as floats, into the real ones.
inline Value apply_scales(Builder<ScalingOps> b, Value stored, const Quantization& q) {
  const Reals zero_points(q.zero_points.begin(), q.zero_points.end());
  const Value steps = detail::all_are(q.zero_points, 0)
                          ? stored
                          : sub(b, stored, detail::per_channel_constant(b, zero_points, q, stored));
  return mul(b, steps, detail::per_channel_constant(b, q.scales, q, stored));
}

/// How many steps of the scale each real number is from zero, not yet rounded.
inline Value count_steps(Builder<ScalingOps> b, Value x, const Quantization& q) {
  Reals inverses = q.scales;
  for (double& scale : inverses) scale = 1 / scale;
  return mul(b, x, detail::per_channel_constant(b, inverses, q, x));
}

/// Turns steps of the scale into the numbers that are stored.
inline Value add_zero_points(Builder<ScalingOps> b, Value steps, const Quantization& q) {
  if (detail::all_are(q.zero_points, 0)) return steps;
  return add(b, steps, detail::per_channel_constant(b, {q.zero_points.begin(), q.zero_points.end()}, q, steps));
}

}  // namespace lowering
