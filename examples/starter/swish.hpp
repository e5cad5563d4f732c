// An op of the runtime's own, and a pass that finds it where a model spells it out.
#pragma once

#include <lowering/pipeline/stage.hpp>
#include <lowering/pipeline/step.hpp>
#include <ops/patterns.hpp>

namespace tiny {
using namespace lowering;

struct SwishArgs {
  Value x;
  float beta = 1;
};

/// x * sigmoid(beta * x)
struct Swish {
  using Args = SwishArgs;
  static constexpr Layout layout = Layout::Pointwise;

  static Type infer(const Args& args) {
    require(is_float(args.x.dtype()), {"it takes floats, not ", args.x.dtype()});
    return {args.x.dtype(), args.x.shape()};
  }

  static Tensor evaluate(const Args& args, const Evaluation& e) {
    Tensor x = e[args.x];
    for (Int i = 0; i < x.count(); ++i) x.set_real(i, x.real(i) * Sigmoid::of(args.beta * x.real(i)));
    return x;
  }
};

/// x * sigmoid(x)  becomes  swish(x).
struct FuseSwish {
  using matches = Set<Mul>;
  using emits = Set<Swish>;
  static constexpr Stage stage = Stage::Optimize;

  Rewrite operator()(Match<Mul> product, Builder<emits> b) const {
    static const pattern::Capture x;
    const auto found = match(product.result(), x * sigmoid(x));
    if (!found) return decline();
    return b.make<Swish>({found[x]});
  }
};

}  // namespace tiny
