// Activation functions, softmax and dropout.
#pragma once

#include "elementwise.hpp"
#include "functions.hpp"

namespace lowering::detail::aten {

struct HardTanhArgs {
  Value self;
  Scalar min_val = -1, max_val = 1;
};

struct SoftmaxArgs {
  Value self;
  Int dim;
  std::optional<DType> dtype;
  bool half_to_float = false;

  Value operand(AnyBuilder b) const {
    return with_an_axis(b, as_dtype(b, self, half_to_float ? DType::Float32 : dtype));
  }
};

inline Value spell_softmax(const SoftmaxArgs& args, const Speller& b) {
  return reshape(b, b.make<Softmax>({args.operand(b), args.dim}), args.self.shape());
}

inline Value log_softmax(AnyBuilder b, Value x, Int axis) {
  const Formula shifted = x - reduced<Amax>(x, {axis}, true);
  return (shifted - log(sum(exp(shifted), {axis}, true)))(b);
}

inline Value spell_log_softmax(const SoftmaxArgs& args, const Speller& b) {
  return reshape(b, log_softmax(b, args.operand(b), args.dim), args.self.shape());
}

/// A lane with nothing but -infinity gets zeros.
inline Value spell_safe_softmax(const SoftmaxArgs& args, const Speller& b) {
  const Value is_open = b.make<Any>({not_equal(b, args.self, -infinity), Ints{args.dim}, true});
  return where(b, is_open, spell_softmax(args, b), 0);
}

inline Formula log_sigmoid(const Formula& x) { return minimum(x, 0) - log1p(exp(-abs(x))); }

/// From 10 on, the factor is 1 in float32, and the power stays within float16.
inline Formula mish(const Formula& x) { return x * applied<Tanh>(log1p(exp(minimum(x, 10)))); }

struct EluArgs {
  Value self;
  double alpha = 1, scale = 1, input_scale = 1;
};

inline Value spell_elu(const EluArgs& args, const Speller& b) {
  const Formula x = real(args.self);
  return as_recorded(b, where(x > 0, x * args.scale, applied<Expm1>(x * args.input_scale) * (args.alpha * args.scale)));
}

struct SoftplusArgs {
  Value self;
  double beta = 1, threshold = 20;
};

inline Value spell_softplus(const SoftplusArgs& args, const Speller& b) {
  const Formula x = real(args.self), scaled = x * args.beta;
  return as_recorded(b, where(scaled > args.threshold, x, -log_sigmoid(-scaled) / args.beta));
}

struct PreluArgs {
  Value self, weight;
};

inline Value spell_prelu(const PreluArgs& args, const Speller& b) {
  const Value x = args.self;
  const Value slope = x.rank() < 2 ? reshape(b, args.weight, {}) : along_axis(b, args.weight, 1, x.rank());
  return where(x > 0, x, x * slope)(b);
}

struct ShrinkArgs {
  Value self;
  double lambd = 0.5;
};

struct ThresholdArgs {
  Value self;
  Scalar threshold, value;
};

struct GluArgs {
  Value self;
  Int dim = -1;
};

inline Value spell_glu(const GluArgs& args, const Speller& b) {
  const Size half = floor_div(args.self.size(args.dim), 2);
  const Value gate = slice(b, args.self, args.dim, half, half);
  return (slice(b, args.self, args.dim, 0, half) * applied<Sigmoid>(gate))(b);
}

struct DropoutArgs {
  OptionalValue input, self;  // the in-place variants differ in the name
  double p = 0;
  std::optional<Int> train;  // unset means true
};

inline void require_eval_mode(bool holds) {
  require(holds,
          {"it is in training mode, where it is random or uses batch statistics; call model.eval() before exporting"});
}

inline Value spell_dropout(const DropoutArgs& args, const Speller& /*b*/) {
  require_eval_mode(args.train == 0 || args.p == 0);
  return first_given({args.input, args.self});
}

struct RreluArgs {
  Value self;
  NoEffect noise, generator;  // for training
  double lower = 1.0 / 8, upper = 1.0 / 3;
  bool training = false;
};

inline Value spell_rrelu(const RreluArgs& args, const Speller& b) {
  require_eval_mode(!args.training);
  return b.make<LeakyRelu>({args.self, (args.lower + args.upper) / 2});
}

template <class Deferred = void>
void add_activations(Registry& r) {
  r.add("relu", [](const SelfArgs& args, const Speller& b) { return spell_clamp({args.self, 0, {}}, b); });
  r.add("relu6", [](const SelfArgs& args, const Speller& b) { return spell_clamp({args.self, 0, 6}, b); });
  r.add("hardtanh", [](const HardTanhArgs& args, const Speller& b) {
    return cast(b, spell_clamp({args.self, args.min_val, args.max_val}, b), args.self.dtype());
  });
  r.add("hardsigmoid", [](const SelfArgs& args, const Speller& b) {
    return mul(b, clamp(b, add(b, args.self, 3), {0, 6}), 1.0 / 6);
  });
  r.add("silu", [](const SelfArgs& args, const Speller& b) { return mul(b, args.self, b.make<Sigmoid>({args.self})); });
  r.add<HardSwish>("hardswish");
  r.add<Gelu>("gelu");
  r.add<LeakyRelu>("leaky_relu");
  r.add("rrelu rrelu_with_noise", &spell_rrelu);
  r.add("prelu", &spell_prelu);
  r.add("elu", &spell_elu);
  r.add("celu", [](const EluArgs& args, const Speller& b) {
    return spell_elu({args.self, args.alpha, 1, 1 / args.alpha}, b);
  });
  r.add("selu", [](const SelfArgs& args, const Speller& b) {
    return spell_elu({args.self, 1.6732632423543772, 1.0507009873554805}, b);
  });
  r.add("softplus", &spell_softplus);
  r.add("mish", &of_real<mish>);
  r.add("log_sigmoid", &of_real<log_sigmoid>);
  r.add("glu", &spell_glu);
  r.add("hardshrink",
        [](const ShrinkArgs& args, const Speller& b) { return where(abs(args.self) <= args.lambd, 0, args.self)(b); });
  r.add("softshrink", [](const ShrinkArgs& args, const Speller& b) {
    return sub(b, args.self, clamp(b, args.self, {-args.lambd, args.lambd}));
  });
  r.add("threshold", [](const ThresholdArgs& args, const Speller& b) {
    return where(args.self <= args.threshold, cast(args.value, args.self.dtype()), args.self)(b);
  });
  r.add("_safe_softmax", &spell_safe_softmax);
  r.add("softmax _softmax special_softmax", &spell_softmax);
  r.add("log_softmax _log_softmax special_log_softmax", &spell_log_softmax);
  r.add_view("dropout feature_dropout alpha_dropout feature_alpha_dropout", &spell_dropout);
  r.add("native_dropout", [](const DropoutArgs& args, const Speller& b) {
    return Values{spell_dropout(args, b), full(b, b.recorded().shape, true, DType::Bool)};
  });
}

}  // namespace lowering::detail::aten
