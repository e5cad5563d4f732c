// Functions of one element.
#pragma once

#include <cmath>
#include <numbers>

#include "movement.hpp"

namespace lowering {

/// One tensor.
struct UnaryArgs {
  Value self;
};

namespace detail {

inline Tensor map_reals(Tensor x, Callback<double(double)> function) {
  for (Int i = 0; i < x.count(); ++i) x.set_real(i, function(x.real(i)));
  return x;
}

inline Type float_like(Value x) {
  require_float(x);
  return {x.dtype(), x.shape()};
}

/// `Op` gives `static double of(double)`.
template <class Op>
struct FloatFunction {
  using Args = UnaryArgs;
  static constexpr Layout layout = Layout::Pointwise;

  static Type infer(const Args& args) { return float_like(args.self); }
  static Tensor evaluate(const Args& args, const Evaluation& e) { return map_reals(e[args.self], &Op::of); }
};

/// `Op` also gives `static Int of_integer(Int)`.
template <class Op>
struct NumberFunction {
  using Args = UnaryArgs;
  static constexpr Layout layout = Layout::Pointwise;

  static Type infer(const Args& args) { return {args.self.dtype(), args.self.shape()}; }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    Tensor x = e[args.self];
    if (is_float(x.dtype())) return map_reals(x, &Op::of);
    for (Int i = 0; i < x.count(); ++i) x.set_integer(i, Op::of_integer(x.integer(i)));
    return x;
  }
};

/// Integer arithmetic wraps round, as it does in PyTorch.
inline std::uint64_t modular(Int number) { return static_cast<std::uint64_t>(number); }

}  // namespace detail

/// -x.
struct Neg : detail::NumberFunction<Neg> {
  static double of(double x) { return -x; }
  static Int of_integer(Int x) { return static_cast<Int>(0 - detail::modular(x)); }
};

/// |x|.
struct Abs : detail::NumberFunction<Abs> {
  static double of(double x) { return std::abs(x); }
  static Int of_integer(Int x) { return x < 0 ? Neg::of_integer(x) : x; }
};

/// e to the x.
struct Exp : detail::FloatFunction<Exp> {
  static double of(double x) { return std::exp(x); }
};

/// exp(x) - 1, exact near 0.
struct Expm1 : detail::FloatFunction<Expm1> {
  static double of(double x) { return std::expm1(x); }
};

/// The natural logarithm.
struct Log : detail::FloatFunction<Log> {
  static double of(double x) { return std::log(x); }
};

/// The square root.
struct Sqrt : detail::FloatFunction<Sqrt> {
  static double of(double x) { return std::sqrt(x); }
};

/// 1 / sqrt(x), which is infinite at 0.
struct Rsqrt : detail::FloatFunction<Rsqrt> {
  static double of(double x) { return 1 / std::sqrt(x); }
};

/// 1 / x.
struct Reciprocal : detail::FloatFunction<Reciprocal> {
  static double of(double x) { return 1 / x; }
};

/// The sine of an angle in radians.
struct Sin : detail::FloatFunction<Sin> {
  static double of(double x) { return std::sin(x); }
};

/// The cosine of an angle in radians.
struct Cos : detail::FloatFunction<Cos> {
  static double of(double x) { return std::cos(x); }
};

/// The hyperbolic tangent.
struct Tanh : detail::FloatFunction<Tanh> {
  static double of(double x) { return std::tanh(x); }
};

/// 1 / (1 + exp(-x)).
struct Sigmoid : detail::FloatFunction<Sigmoid> {
  static double of(double x) { return 1 / (1 + std::exp(-x)); }
};

/// Gauss's error function.
struct Erf : detail::FloatFunction<Erf> {
  static double of(double x) { return std::erf(x); }
};

/// Rounds down, and stays a float.
struct Floor : detail::FloatFunction<Floor> {
  static double of(double x) { return std::floor(x); }
};

/// Rounds up, and stays a float.
struct Ceil : detail::FloatFunction<Ceil> {
  static double of(double x) { return std::ceil(x); }
};

/// Halves go to the even neighbour.
struct Round : detail::FloatFunction<Round> {
  static double of(double x) { return std::nearbyint(x); }
};

/// x where that is positive, and exp(x) - 1 elsewhere.
struct Elu : detail::FloatFunction<Elu> {
  static double of(double x) { return x > 0 ? x : std::expm1(x); }
};

/// x * clamp(x + 3, 0, 6) / 6.
struct HardSwish : detail::FloatFunction<HardSwish> {
  static double of(double x) { return x * std::clamp(x + 3, 0.0, 6.0) / 6; }
};

/// A tensor, and "tanh" if the approximation is meant.
struct GeluArgs {
  Value self;
  std::string approximate = "none";  ///< or "tanh"
};

/// x times the normal distribution at x, exact or by tanh.
struct Gelu {
  using Args = GeluArgs;
  static constexpr Layout layout = Layout::Pointwise;
  static constexpr double tanh_gain = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  static constexpr double tanh_cubic = 0.044715;

  static Type infer(const Args& args) {
    require(args.approximate == "none" || args.approximate == "tanh",
            {"approximate='", args.approximate, "' is unknown"});
    return detail::float_like(args.self);
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return detail::map_reals(e[args.self], args.approximate == "tanh" ? &through_tanh : &exact);
  }

  static double exact(double x) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }
  static double through_tanh(double x) { return x * (1 + std::tanh(tanh_gain * (x + tanh_cubic * x * x * x))) / 2; }
};

/// A tensor, and the slope below zero.
struct LeakyReluArgs {
  Value self;
  double negative_slope = 0.01;
};

/// x, times the slope where it is negative.
struct LeakyRelu {
  using Args = LeakyReluArgs;
  static constexpr Layout layout = Layout::Pointwise;

  static Type infer(const Args& args) { return detail::float_like(args.self); }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return detail::map_reals(e[args.self], [&](double x) { return x > 0 ? x : x * args.negative_slope; });
  }
};

namespace detail {

inline Tensor clamped(Tensor x, Range bounds) {
  if (bounds == Range{}) return x;
  for (Int i = 0; i < x.count(); ++i) x.set_real(i, std::min(std::max(x.real(i), bounds.low), bounds.high));
  return x;
}

}  // namespace detail

/// A tensor and its bounds, either of which may be infinite.
struct ClampArgs {
  Value self;
  Range bounds;
};

/// ReLU and its relatives. For floats.
struct Clamp {
  using Args = ClampArgs;
  static constexpr Layout layout = Layout::Pointwise;

  static Type infer(const Args& args) {
    require(args.bounds.low <= args.bounds.high, {"its bounds are not in order"});
    return detail::float_like(args.self);
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) { return detail::clamped(e[args.self], args.bounds); }
};

/// The opposite of each bool.
struct LogicalNot : detail::NumberFunction<LogicalNot> {
  static Type infer(const Args& args) {
    require(args.self.dtype() == DType::Bool, {"it takes bools, not ", args.self.dtype()});
    return args.self.type();
  }
  static double of(double x) { return x == 0 ? 1 : 0; }
  static Int of_integer(Int x) { return x == 0 ? 1 : 0; }
};

/// A tensor and its new dtype.
struct CastArgs {
  Value self;
  DType dtype;
};

/// Floats are truncated toward zero, integers wrap round, and anything but zero is true.
struct Cast {
  using Args = CastArgs;
  static constexpr Layout layout = Layout::Pointwise;

  static Type infer(const Args& args) { return {args.dtype, args.self.shape()}; }
  static Tensor evaluate(const Args& args, const Evaluation& e) { return e[args.self].cast(args.dtype); }
};

/// A cast from a float to the nearest integer, which saturates.
struct RoundToInteger : Cast {
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const auto nearest = [&](double x) {
      return std::clamp(std::nearbyint(x), lowest_of(args.dtype), highest_of(args.dtype));
    };
    return detail::map_reals(e[args.self].cast(DType::Float64), nearest).cast(args.dtype);
  }
};

/// The bits of a float32 as an int32, or the other way round.
struct BitCast {
  using Args = UnaryArgs;
  static constexpr Layout layout = Layout::Pointwise;

  static Type infer(const Args& args) {
    const DType dtype = args.self.dtype();
    require(dtype == DType::Float32 || dtype == DType::Int32, {"it takes float32 or int32, not ", dtype});
    return {is_float(dtype) ? DType::Int32 : DType::Float32, args.self.shape()};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor& x = e[args.self];
    Tensor result = e.result();
    for (Int i = 0; i < x.count(); ++i) {
      is_float(x.dtype()) ? result.set_integer(i, std::bit_cast<std::int32_t>(static_cast<float>(x.real(i))))
                          : result.set_real(i, std::bit_cast<float>(static_cast<std::int32_t>(x.integer(i))));
    }
    return result;
  }
};

/// A copy.
struct Identity {
  using Args = UnaryArgs;
  static constexpr bool moves_data = true;

  static Type infer(const Args& args) { return {args.self.dtype(), args.self.shape()}; }
  static Tensor evaluate(const Args& args, const Evaluation& e) { return e[args.self]; }
};

/// The elementwise ops of one tensor that a program may come with.
using UnaryOps = Set<Neg, Abs, Exp, Expm1, Log, Sqrt, Rsqrt, Reciprocal, Sin, Cos, Tanh, Sigmoid, Erf, Floor, Ceil,
                     Round, HardSwish, Gelu, LeakyRelu, Clamp, LogicalNot, Cast>;

/// Makes no node if `x` has that dtype already.
inline Value cast(Builder<Cast> b, Value x, DType dtype) { return x.dtype() == dtype ? x : b.make<Cast>({x, dtype}); }

/// A bound may be infinite.
inline Value clamp(Builder<Clamp> b, Value x, Range bounds) {
  return bounds == Range{} ? x : b.make<Clamp>({x, bounds});
}

/// Makes LogicalNot.
inline Value logical_not(Builder<LogicalNot> b, Value x) { return b.make<LogicalNot>({x}); }

}  // namespace lowering
