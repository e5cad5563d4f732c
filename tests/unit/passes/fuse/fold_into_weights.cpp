#include <passes/fuse/fold_into_weights.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

TEST_CASE("FoldIntoWeights takes a scale and a shift by channel, through permutes") {
  Example g;
  const Value x = g.input({1, 5, 5, 3});
  for (const Value layer :
       {g.make<NhwcConv2d>({x, g.weight({3, 3, 3, 3}), g.weight({3})}),
        g.make<NhwcDepthwiseConv2d>({x, g.weight({1, 3, 3, 3})}),
        g.make<NhwcTransposeConv2d>({x, g.weight({3, 2, 2, 3})}), g.make<Linear>({x, g.weight({3, 3})})}) {
    const Value scaled = mul(g, permute(g, layer, {0, 3, 1, 2}), g.weight({3, 1, 1}));
    g.output(add(g, scaled, g.weight({3, 1, 1})));
  }
  g.run(FoldIntoWeights{}).lacks<Mul, Add>();
}

TEST_CASE("FoldIntoWeights spares a layer that is shared, clamped, or scaled along another axis") {
  Example g;
  const Value x = g.input({3, 3});
  const Value shared = g.make<Linear>({x, g.weight({3, 3})});
  g.outputs({shared, mul(g, shared, 2), add(g, g.make<Linear>({x, g.weight({3, 3}), {}, {0, 6}}), 1)});
  g.output(mul(g, g.make<Linear>({x, g.weight({3, 3})}), g.constant_of({3, 1}, {1, 2, 3})));
  g.run(FoldIntoWeights{}).changes_nothing();
}

TEST_CASE("A convolution, a batch norm and a ReLU become one TFLite operator") {
  Example g;
  const Value features = g.make<Conv2d>({g.input({1, 2, 5, 5}), g.weight({2, 2, 3, 3})});
  const Value normal =
      g.make<BatchNorm>({features, g.weight({2}), g.weight({2}), g.weight({2}), g.constant_of({2}, {1, 2})});
  g.output(clamp(g, normal, {0, infinity}));
  g.lower({target_called("tflite")}).has<NhwcConv2d>(1).lacks<Arithmetic, Clamp>();
}

TEST_CASE("FoldIntoWeights lets no weight of float16 overflow or vanish") {
  for (const auto& [factor, folds] : {std::pair{2.0, true}, {1000.0, false}, {0x1p-23, false}}) {
    Example g;
    const Value x = g.input_of({1, 2}, {0.001, 0.002}, DType::Float16);
    g.output(mul(g, g.make<Linear>({x, g.constant_of({1, 2}, {100, 200}, DType::Float16)}), factor));
    g.run(FoldIntoWeights{}).has<Mul>(folds ? 0 : 1);
  }
}

}  // namespace
}  // namespace lowering
