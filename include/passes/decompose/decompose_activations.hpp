// Activation functions, for the targets that have no operator for them.
#pragma once

#include "../common.hpp"

namespace lowering {

/// gelu(x)  becomes  x * (erf(x / sqrt(2)) + 1) / 2, or its approximation by tanh.
struct DecomposeGelu {
  using removes = Set<Gelu>;
  using emits = Set<Erf, Tanh, Add, Mul>;
  using prefers = TypesAssigned;

  Value operator()(Match<Gelu> gelu, Builder<emits> b) const {
    const Formula x = gelu->self;
    if (gelu->approximate != "tanh") return b(x * (applied<Erf>(x * (1 / std::numbers::sqrt2)) * 0.5 + 0.5));
    const auto inner = x * (x * x * (Gelu::tanh_gain * Gelu::tanh_cubic) + Gelu::tanh_gain);
    return b(x * (applied<Tanh>(inner) * 0.5 + 0.5));
  }
};

/// erf(x) = tanh(x * P(x * x)). P is a minimax fit on [0, 4], good to a relative 1e-7; beyond, erf is 1 in float32.
struct DecomposeErf {
  using removes = Set<Erf>;
  using emits = Set<Clamp, Tanh, Add, Mul>;
  using prefers = TypesAssigned;

  Value operator()(Match<Erf> function, Builder<emits> b) const {
    const auto x = clamp(Formula(function->self), {-4, 4});
    const Reals fit{1.128379274,   0.1027690547,  -1.918262981e-4, -6.197903651e-4,
                    8.76402498e-5, -5.6691021e-6, 1.418985207e-7};
    return b(applied<Tanh>(x * polynomial(x * x, fit)));
  }
};

/// hardswish(x)  becomes  x * relu6(x + 3) / 6.
struct DecomposeHardSwish {
  using removes = Set<HardSwish>;
  using emits = Set<Clamp, Add, Mul>;
  using prefers = TypesAssigned;

  Value operator()(Match<HardSwish> function, Builder<emits> b) const {
    const Formula x = function->self;
    return b(x * (clamp(x + 3, {0, 6}) * (1.0 / 6)));
  }
};

/// DecomposeHardSwish, for a target that keeps the operator only on quantized tensors.
struct DecomposeFloatHardSwish : DecomposeHardSwish {
  using removes = Set<FloatHardSwish>;
};

/// leaky_relu(x)  becomes  where(x > 0, x, x * slope).
struct DecomposeLeakyRelu {
  using removes = Set<LeakyRelu>;
  using emits = Set<Greater, Mul, Where>;
  using prefers = TypesAssigned;

  Value operator()(Match<LeakyRelu> function, Builder<emits> b) const {
    const Formula x = function->self;
    return b(where(x > 0, x, x * function->negative_slope));
  }
};

/// A clamp that is no ReLU or ReLU6 becomes a maximum and a minimum.
struct DecomposeClamp {
  using removes = Set<GeneralClamp>;
  using emits = Set<Maximum, Minimum>;

  Value operator()(Match<Clamp> clamped, Builder<emits> b) const {
    const auto [low, high] = clamped->bounds;
    const Value raised = low == -infinity ? clamped->self : maximum(b, clamped->self, low);
    return high == infinity ? raised : minimum(b, raised, high);
  }
};

}  // namespace lowering
