// The passes that find patterns and fuse them.
#include <passes/cleanup/simplify_movement.hpp>
#include <passes/fuse/compute_only_read_rows.hpp>
#include <passes/fuse/fold_into_weights.hpp>
#include <passes/fuse/fold_pad_into_convolution.hpp>
#include <passes/fuse/fuse_activations.hpp>
#include <passes/fuse/narrow_safe_softmax.hpp>
#include <passes/fuse/recompose_activations.hpp>
#include <passes/fuse/recompose_rms_norm.hpp>
#include <passes/fuse/simplify_products.hpp>
#include <passes/fuse/wrap_in_composites.hpp>

#include "../support.hpp"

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

TEST_CASE("FoldPadIntoConvolution takes only zeros around the image") {
  const auto convolved = [](const Ints& before, double value) {
    Example g;
    const Value x = pad(g, g.input({1, 4, 4, 2}), before, {0, 0, 2, 0}, value);
    g.output(g.make<NhwcConv2d>({x, g.weight({2, 3, 3, x.size(3).fixed()}), {}, {2, 1}, {0, 1, 1, 0}}));
    return g.run(FoldPadIntoConvolution{});
  };
  convolved({0, 1, 0, 0}, 0).lacks<Pad>();
  convolved({0, 1, 0, 0}, 1).changes_nothing();
  convolved({0, 1, 0, 1}, 0).changes_nothing();
}

TEST_CASE("FuseActivations takes ReLU and ReLU6") {
  Example g;
  const Value x = g.input({1, 4, 4, 2});
  g.output(clamp(g, transpose(g, g.make<NhwcConv2d>({x, g.weight({2, 3, 3, 2})})), {0, 6}));
  g.outputs({clamp(g, add(g, x, x), {0, infinity}), clamp(g, g.make<NhwcAvgPool2d>({x, {2, 2}, {2, 2}}), {0, 6})});
  g.run(FuseActivations{}).lacks<Clamp>().has<ClampedAdd>(1);
}

TEST_CASE("FuseActivations spares other bounds, and a result that is read unclamped") {
  Example g;
  const Value x = g.input({4});
  const Value shared = add(g, x, 1);
  g.outputs({shared, clamp(g, shared, {0, 6}), clamp(g, add(g, x, 2), {0, 5})});
  g.run(FuseActivations{}).changes_nothing();
}

TEST_CASE("RecomposeGelu and RecomposeHardSwish go by value, so a constant that is off is no match") {
  for (const double error : {0.0, 1e-3}) {
    Example g;
    const Value x = g.input({8});
    g.output(mul(g, mul(g, x, 0.5), add(g, g.make<Erf>({div(g, x, std::numbers::sqrt2 + error)}), 1)));
    const Value cubic = add(g, x, mul(g, g.make<PowScalar>({x, 3}), 0.044715 + error));
    g.output(mul(g, mul(g, x, 0.5), add(g, g.make<Tanh>({mul(g, cubic, Gelu::tanh_gain)}), 1)));
    g.output(div(g, mul(g, x, clamp(g, add(g, x, 3 + error), {0, 6})), 6));
    g.run(RecomposeGelu{}).has<Gelu>(error == 0 ? 2 : 0);
    g.run(RecomposeHardSwish{}).has<HardSwish>(error == 0 ? 1 : 0);
  }
}

TEST_CASE("RecomposeSoftmax needs the sum of the same powers, with its axis kept") {
  Example g;
  const Value x = g.input({3, 3});
  const Value powers = g.make<Exp>({sub(g, x, reduce<Amax>(g, x, {1}))});
  g.outputs({div(g, powers, reduce<Sum>(g, powers, {1}, false)), div(g, powers, reduce<Sum>(g, x, {1}))});
  g.run(RecomposeSoftmax{}).changes_nothing();
  g.output(div(g, powers, reduce<Sum>(g, powers, {1})));
  g.run(RecomposeSoftmax{}).has<Softmax>(1);
}

/// mean(x ** exponent) + eps
Value mean_power(const Example& g, Value x, const Operand& eps = 0.01, const Ints& axes = {-1}, double exponent = 2) {
  return add(g, reduce<MeanDim>(g, g.make<PowScalar>({x, exponent}), axes), eps);
}

TEST_CASE("RecomposeRmsNorm finds each spelling, with or without gamma") {
  Example g;
  const Value x = g.input({2, 4, 4});
  g.output(mul(g, g.weight({4}), mul(g, x, g.make<Rsqrt>({mean_power(g, x)}))));
  const testing::Outcome outcome = g.run(RecomposeRmsNorm{}).lacks<Mul>();
  CHECK(outcome.only<RmsNorm>()->weight.has_value());
  CHECK(outcome.only<RmsNorm>()->eps == double{0.01F});

  g.output(div(g, x, g.make<Sqrt>({mean_power(g, x, 0.5, {1, 2})})));
  g.output(mul(g, g.make<PowScalar>({add(g, 0.1, reduce<MeanDim>(g, mul(g, x, x), {2})), -0.5}), x));
  g.run(RecomposeRmsNorm{}).has<RmsNorm>(3).lacks<MeanDim>();
  g.lower({target_called("circle")}).has<RmsNorm>(3);
}

TEST_CASE("RecomposeRmsNorm checks the exponent, the axes, the x and the epsilon") {
  Example g;
  const Value x = g.input({2, 4, 4});
  const Values radicands{mean_power(g, x, 0.01, {-1}, 4), mean_power(g, x, 0.01, {1}),
                         mean_power(g, g.input({2, 4, 4})), mean_power(g, x, g.input_of({}, {0.01})),
                         reduce<MeanDim>(g, mul(g, x, x), {-1})};
  for (const Value radicand : radicands) g.output(mul(g, x, g.make<Rsqrt>({radicand})));
  g.run(RecomposeRmsNorm{}).changes_nothing();
}

TEST_CASE("SimplifyProducts makes linear layers of products with one constant matrix") {
  Example g;
  const Value x = g.input({2, 3, 3});
  g.outputs({g.make<MatMul>({x, x}), g.make<MatMul>({x, g.weight({2, 3, 3})}), g.make<MatMul>({g.weight({3, 3}), x})});
  g.run(SimplifyProducts{}).changes_nothing();
  g.outputs({g.make<MatMul>({x, g.weight({3, 3})}), g.make<MatMul>({x, g.weight({1, 3, 3}), false, true})});
  g.run(SimplifyProducts{}).has<Linear>(2);
}

TEST_CASE("SimplifyProducts sees through the reshapes of Core ATen") {
  Example g;
  const Value batches = merge_axes(g, g.input({2, 2, 3, 3}), 0, 2);
  g.output(reshape(g, g.make<MatMul>({batches, batches}), {2, 2, 3, 3}));
  g.output(reshape(g, g.make<Linear>({merge_axes(g, g.input({2, 2, 3}), 0, 2), g.weight({3, 3})}), {2, 2, 3}));
  g.run(together(SimplifyProducts{}, SimplifyMovement{})).lacks<Reshape>();
}

TEST_CASE("AbsorbTransposes takes only a swap of the last two axes") {
  Example g;
  const Value x = g.input({3, 3, 3});
  g.output(g.make<MatMul>({x, transpose(g, x, 0, 2)}));
  g.run(AbsorbTransposes{}).changes_nothing();
  g.output(g.make<MatMul>({transpose(g, x), transpose(g, x), false, true}));
  g.run(AbsorbTransposes{}).has<Permute>(1);
}

TEST_CASE("NarrowSafeSoftmax looks at the mask alone, and only where scores are a product") {
  Example g;
  const auto safe_softmax = [&](Value scores) {
    const Value is_visible = g.make<Any>({logical_not(g, equal(g, scores, -infinity)), Ints{-1}, true});
    return where(g, logical_not(g, is_visible), 0, g.make<Softmax>({scores, -1}));
  };
  const Value x = g.input({2, 2, 2}), mask = g.input_of({2, 2}, {0, -infinity, -infinity, -infinity});
  g.output(safe_softmax(add(g, x, mask)));
  g.run(NarrowSafeSoftmax{}).changes_nothing();
  g.outputs({safe_softmax(g.make<MatMul>({x, x})), safe_softmax(add(g, g.make<MatMul>({x, x}), mask))});
  g.run(NarrowSafeSoftmax{}).has<Equal>(1).has<Mul>(1).has<Softmax>(3);
}

TEST_CASE("Norms are wrapped in composites whose bodies compute them, but for a single group") {
  Example g;
  const Value x = g.input({2, 4, 4, 4});
  g.output(g.make<GroupNorm>({x, 1}));
  g.run(WrapGroupNormInComposite{} | WrapRmsNormInComposite{}).changes_nothing();
  g.output(g.make<GroupNorm>({x, 2, g.weight({4}), {}, 0.1}));
  g.output(g.make<RmsNorm>({x, {4}, g.weight({4}), 0.1}));
  g.run(WrapGroupNormInComposite{}).has<GroupNormComposite>(1);
  g.run(WrapRmsNormInComposite{}).has<RmsNormComposite>(1);
}

TEST_CASE("A function that leaves an activation only far out is not taken for it") {
  Example g;
  const Value x = g.input_of({3}, {-1, 2, 9000});
  const Value gate = clamp(g, add(g, x, 3), {0, 6});
  g.output(div(g, mul(g, clamp(g, x, {-infinity, 5000}), gate), 6));
  g.run(RecomposeHardSwish{}).changes_nothing();
}

TEST_CASE("FoldIntoWeights lets no weight of float16 overflow or vanish") {
  for (const auto& [factor, folds] : {std::pair{2.0, true}, {1000.0, false}, {0x1p-23, false}}) {
    Example g;
    const Value x = g.input_of({1, 2}, {0.001, 0.002}, DType::Float16);
    g.output(mul(g, g.make<Linear>({x, g.constant_of({1, 2}, {100, 200}, DType::Float16)}), factor));
    g.run(FoldIntoWeights{}).has<Mul>(folds ? 0 : 1);
  }
}

TEST_CASE("ComputeOnlyReadRows runs a last layer on the token that is read") {
  Example g;
  const Value x = g.input({2, 6, 4});
  const auto heads = [&](Value y) { return transpose(g, reshape(g, y, {2, 6, 2, 2}), 1, 2); };
  const Value queries = heads(g.make<Linear>({x, g.weight({4, 4}), g.weight({4})}));
  const Value scores = add(g, g.make<MatMul>({queries, heads(x), false, true}), g.weight({6, 6}));
  const Value mixed = g.make<MatMul>({transpose(g, g.make<Softmax>({scores, 3})), heads(x), true});
  const Value sum = add(g, x, reshape(g, transpose(g, mixed, 1, 2), x.shape()));
  g.output(select(g, mul(g, sub(g, sum, reduce<MeanDim>(g, sum, {2})), g.weight({4})), 1, 4));
  const testing::Outcome outcome = g.run(ComputeOnlyReadRows{});
  CHECK(outcome.only<Linear>().result().shape() == Shape{2, 1, 4});
  g.lower(float_targets());
}

TEST_CASE("ComputeOnlyReadRows follows the last position of a sequence of any length") {
  Example g;
  const Size length = Size::symbol("n", 5);
  const Value logits = g.make<Linear>({g.input({length, 3}), g.weight({7, 3})});
  g.output(slice(g, g.make<Tanh>({logits}), 0, length - 1, 1));
  CHECK(g.run(ComputeOnlyReadRows{}).only<Linear>().result().shape() == Shape{1, 7});
}

TEST_CASE("ComputeOnlyReadRows leaves rows that are mixed, read otherwise, or cheap") {
  Example g;
  const auto layer = [&] { return g.make<Linear>({g.input({6, 3}), g.weight({6, 3})}); };
  const Value twice = layer(), whole = layer();
  g.outputs({slice(g, twice, 0, 0, 1), slice(g, twice, 0, 1, 1), slice(g, whole, 0, 0, 1), whole});
  const Values others{g.make<Softmax>({layer(), 0}), reshape(g, layer(), {9, 4}), g.make<Tanh>({g.input({6, 3})})};
  for (const Value x : others) g.output(slice(g, x, 0, 2, 1));
  const Value centred = layer();
  g.outputs({slice(g, sub(g, centred, reduce<MeanDim>(g, centred, {0})), 0, 0, 1), slice(g, layer(), 1, 0, 1)});
  g.run(ComputeOnlyReadRows{}).changes_nothing();
}

}  // namespace
}  // namespace lowering
