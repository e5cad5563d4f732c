// Activation functions, softmax and dropout.
#pragma once

#include "elementwise.hpp"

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

inline Value spell_log_softmax(const SoftmaxArgs& args, const Speller& b) {
  const Value x = args.operand(b);
  const Value shifted = sub(b, x, reduce<Amax>(b, x, {args.dim}));
  const Value total = reduce<Sum>(b, b.make<Exp>({shifted}), {args.dim});
  return reshape(b, sub(b, shifted, b.make<Log>({total})), args.self.shape());
}

struct DropoutArgs {
  Value input;
  double p = 0;

  bool train = true;
};

inline void require_eval_mode(bool holds) {
  require(holds,
          {"it is in training mode, where it is random or uses batch statistics; call model.eval() before exporting"});
}

inline Value spell_dropout(const DropoutArgs& args, const Speller& /*b*/) {
  require_eval_mode(!args.train || args.p == 0);
  return args.input;
}

inline void add_activations(Registry& r) {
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
  r.add("softmax _softmax special_softmax", &spell_softmax);
  r.add("log_softmax _log_softmax special_log_softmax", &spell_log_softmax);
  r.add("dropout feature_dropout alpha_dropout feature_alpha_dropout", &spell_dropout, Aliasing::Always);
}

}  // namespace lowering::detail::aten
