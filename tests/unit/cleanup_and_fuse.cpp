// The passes that only improve a graph. Each has look-alikes that it must leave alone.
#include <passes/cleanup/fold_constants.hpp>
#include <passes/cleanup/merge_common_subexpressions.hpp>
#include <passes/cleanup/remove_dead_code.hpp>
#include <passes/cleanup/simplify_arithmetic.hpp>
#include <passes/cleanup/simplify_movement.hpp>
#include <passes/fuse/fold_into_weights.hpp>
#include <passes/fuse/fold_pad_into_convolution.hpp>
#include <passes/fuse/fuse_activations.hpp>
#include <passes/fuse/narrow_safe_softmax.hpp>
#include <passes/fuse/recompose_activations.hpp>
#include <passes/fuse/recompose_rms_norm.hpp>
#include <passes/fuse/simplify_products.hpp>
#include <passes/fuse/wrap_in_composites.hpp>

#include "support.hpp"

namespace lowering {
namespace {

TEST_CASE("FoldConstants computes what depends on no input") {
  Example g;
  const Value table = g.make<Exp>({slice(g, transpose(g, g.weight({3, 4})), 0, 1, 2, 2)});
  g.output(add(g, g.input({2, 3}), mul(g, table, 2)));
  g.run(FoldConstants{}).lacks<Permute, Slice, Exp, Mul>().has<Add>(1);
}

TEST_CASE("FoldConstants neither blows a constant up nor undoes quantization") {
  Example g;
  g.output(add(g, g.weight({1024, 1}), g.weight({1, 1024})));
  g.output(g.make<DequantizePerTensor>({g.weight({4}, DType::Int8), 0.5, 1, -128, 127, DType::Int8}));
  g.run(FoldConstants{}).changes_nothing();
}

TEST_CASE("A constant index out of range is refused") {
  Example g;
  g.output(gather(g, g.weight({3}), 0, Ints{3}));
  g.is_refused_by(FoldConstants{}, "index 3 is out of range");
  g.is_refused_by(SimplifyArithmetic{}, "index 3 is out of range");
}

TEST_CASE("MergeCommonSubexpressions merges chains, and equal small constants") {
  Example g;
  const Value x = g.input({3});
  g.output(sub(g, g.make<Sin>({mul(g, x, 2)}), g.make<Sin>({mul(g, x, 2)})));
  g.run(MergeCommonSubexpressions{}).has<Sin>(1).has<Mul>(1).has<Constant>(1);
}

TEST_CASE("MergeCommonSubexpressions tells arguments, dtypes and operand orders apart") {
  Example g;
  const Value x = g.input({3, 3}), y = g.input({3, 3});
  g.outputs({g.make<Flip>({x, 0}), g.make<Flip>({x, 1}), sub(g, x, y), sub(g, y, x), mul(g, x, 2), mul(g, x, 3)});
  g.outputs({g.scalar(0, DType::Int32), g.scalar(0.0, DType::Float32), g.scalar(-0.0, DType::Float32)});
  g.run(MergeCommonSubexpressions{}).changes_nothing();
}

TEST_CASE("RemoveDeadCode removes what no output needs, but no input") {
  Graph graph;
  const AnyBuilder b(graph);
  b.make<Cos>({b.make<Sin>({b.input("unused", {2})})});
  b.output(b.make<Exp>({b.input("x", {2})}));
  CHECK(run(RemoveDeadCode{}, graph).changed);
  CHECK(graph.nodes().size() == 3);
  CHECK(graph.inputs().size() == 2);
  CHECK_FALSE(run(RemoveDeadCode{}, graph).changed);
}

TEST_CASE("SimplifyArithmetic drops what changes nothing") {
  Example g;
  const Value x = g.input({4, 1}), flags = g.input({4}, DType::Bool);
  g.output(div(g, sub(g, mul(g, 1, add(g, x, 0)), 0), 1));
  g.output(logical_or(g, logical_and(g, logical_not(g, logical_not(g, flags)), true), false));
  g.outputs({where(g, g.scalar(false, DType::Bool), 1, x), cast(g, cast(g, x, DType::Float64), DType::Float32)});
  g.outputs({g.make<Sum>({x, {1}}), gather(g, x, 0, Ints{1, 2})});
  g.outputs({clamp(g, clamp(g, x, {-1, 0.5}), {0, 6}), clamp(g, clamp(g, x, {-2, -1}), {0, 6})});
  g.run(SimplifyArithmetic{})
      .lacks<Arithmetic, LogicalAnd, LogicalOr, LogicalNot, Where, Cast, Sum, Gather>()
      .never_feeds<Clamp, Clamp>();
}

TEST_CASE("SimplifyArithmetic keeps what only looks idle") {
  Example g;
  const Value x = g.input({3});
  g.outputs({sub(g, 0, x), div(g, 1, x), mul(g, x, 0), add(g, x, g.constant_of({2, 1}, {0, 0})),
             gather(g, x, 0, Ints{0, 2})});
  for (const DType narrow : {DType::Float16, DType::Int32}) g.output(cast(g, cast(g, x, narrow), DType::Float32));
  g.run(SimplifyArithmetic{}).changes_nothing();
}

TEST_CASE("SkipBroadcasts drops an expansion unless the shape depends on it") {
  Example g;
  const Value row = expand(g, g.input({1, 3}), {2, 3});
  g.output(add(g, row, g.input({3})));
  g.run(SkipBroadcasts{}).changes_nothing();
  g.output(mul(g, row, g.input({2, 3})));
  g.run(SkipBroadcasts{}).changes().never_feeds<Expand, Mul>().has<Expand>(1);
}

TEST_CASE("SimplifyMovement merges runs of one op") {
  Example g;
  const Value x = g.input({3, 3, 3});
  g.outputs({permute(g, permute(g, x, {1, 2, 0}), {0, 2, 1}), reshape(g, reshape(g, x, {27}), {9, 3})});
  g.output(slice(g, slice(g, g.input({20}), 0, 1, 9, 2), 0, 2, 3, 3));
  g.output(pad_axis(g, pad_axis(g, x, 0, 1, 0), 1, 0, 2));
  g.output(expand(g, expand(g, g.input({1, 1}), {2, 1}), {2, 3}));
  g.output(slice(g, cat(g, {x, g.input({3, 3, 3})}, 1), 1, 3, 3));
  g.run(SimplifyMovement{}).has<Permute>(1).has<Reshape>(1).has<Slice>(1).has<Pad>(1).has<Expand>(1).lacks<Cat>();
}

TEST_CASE("SimplifyMovement keeps pads of two values, and a slice across a seam") {
  Example g;
  const Value x = g.input({4});
  g.outputs({pad_axis(g, pad_axis(g, x, 0, 1, 1, 5), 0, 1, 1), slice(g, cat(g, {x, x}, 0), 0, 3, 2)});
  g.run(SimplifyMovement{}).changes_nothing();
}

TEST_CASE("LowerFreePermuteToReshape takes only permutes that move no data") {
  Example g;
  const Value x = g.input({2, 1, 2});
  g.output(permute(g, x, {2, 1, 0}));
  g.run(LowerFreePermuteToReshape{}).changes_nothing();
  g.output(permute(g, x, {1, 0, 2}));
  g.run(LowerFreePermuteToReshape{}).has<Permute>(1).has<Reshape>(1);
}

TEST_CASE("RemoveEmptyTensors makes constants of results without elements") {
  Example g;
  g.output(g.make<Sin>({g.input({2, 1})}));
  g.run(RemoveEmptyTensors{}).changes_nothing();
  g.output(g.make<Cos>({g.input({2, 0})}));
  g.run(RemoveEmptyTensors{}).lacks<Cos>();
}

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

TEST_CASE("DropReducedAxes takes only a reshape that drops just those axes") {
  Example g;
  const Value x = g.input({2, 3, 4});
  g.output(flatten(g, reduce<Sum>(g, x, {1})));
  g.run(DropReducedAxes{}).changes_nothing();
  g.output(squeeze(g, reduce<Amax>(g, x, {1}), 1));
  g.run(DropReducedAxes{}).changes().never_feeds<Amax, Reshape>();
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

}  // namespace
}  // namespace lowering
