// Decompositions of elementwise ops, reductions, scans and scatters.
#include <passes/decompose/decompose_activations.hpp>
#include <passes/decompose/decompose_add_tensor.hpp>
#include <passes/decompose/decompose_any.hpp>
#include <passes/decompose/decompose_arithmetic.hpp>
#include <passes/decompose/decompose_cdist.hpp>
#include <passes/decompose/decompose_expm1.hpp>
#include <passes/decompose/decompose_fill.hpp>
#include <passes/decompose/decompose_mean_dim.hpp>
#include <passes/decompose/decompose_pow.hpp>
#include <passes/decompose/decompose_reductions.hpp>
#include <passes/decompose/decompose_scatter.hpp>
#include <passes/decompose/decompose_softmax.hpp>
#include <passes/decompose/decompose_top_k.hpp>
#include <passes/decompose/decompose_var.hpp>
#include <passes/decompose/lower_pow2_to_mul.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

Reals corners() { return {-7, -3, -2.5, -1.5, -1, -0.5, -0.1, 0, 0.1, 0.5, 1, 1.5, 2.5, 3, 7}; }

template <class Op>
Example unary_on(const Reals& points = corners(), DType dtype = DType::Float32) {
  Example g;
  g.output(g.make<Op>({g.input_of({points.length()}, points, dtype)}));
  return g;
}

/// On each of `left` with each of `right`.
template <class Op>
Example binary_on(const Reals& left, const Reals& right, DType dtype = DType::Float32) {
  Example g;
  g.output(g.make<Op>({g.input_of({left.length(), 1}, left, dtype), g.input_of({right.length()}, right, dtype)}));
  return g;
}

TEST_CASE("Functions of one element decompose, and hold at their corners") {
  unary_on<Neg>().run(DecomposeNeg{}).lacks<Neg>();
  unary_on<Reciprocal>().run(DecomposeReciprocal{}).lacks<Reciprocal>();
  unary_on<Sqrt>({0, 0.25, 2, infinity}).run(DecomposeSqrt{}).lacks<Sqrt>();
  unary_on<Rsqrt>({0, 0.25, 2, infinity}).run(DecomposeUnguardedRsqrt{}).lacks<Rsqrt>();
  unary_on<Ceil>().run(DecomposeCeil{}).lacks<Ceil>();
  unary_on<Round>().run(DecomposeRound{}).lacks<Round>();
  unary_on<Erf>().run(DecomposeErf{}).lacks<Erf>();
  unary_on<Gelu>().run(DecomposeGelu{}).has<Erf>(1);
  unary_on<HardSwish>().run(DecomposeHardSwish{}).lacks<HardSwish>();
  unary_on<LogicalNot>({0, 1}, DType::Bool).run(DecomposeLogicalNot{}).lacks<LogicalNot>();
}

TEST_CASE("Functions of two elements decompose, and hold at their corners") {
  const Reals some{-2, 0, 0.5, 2, infinity, not_a_number};
  binary_on<Div>(corners(), {-2, 0, 0.5, 3}).run(DecomposeDiv{}).lacks<Div>();
  binary_on<Less>(some, some).run(DecomposeLess{}).lacks<Less>();
  binary_on<LessEqual>(some, some).run(DecomposeLessEqual{}).lacks<LessEqual>();
  binary_on<NotEqual>(some, some).run(DecomposeNotEqual{}).lacks<NotEqual>();
  binary_on<LogicalOr>({0, 1}, {0, 1}, DType::Bool).run(DecomposeLogicalOr{}).lacks<LogicalOr>();
  binary_on<FloorDiv>({-7, -6, -1, 0, 1, 6, 7}, {-3, -1, 1, 3}, DType::Int32)
      .run(DecomposeFloorDiv{})
      .lacks<FloorDiv>();
  binary_on<Pow>({-2, -1, 0, 0.5, 2}, {-2, -1, 0, 0.5, 2, 3}).run(DecomposePow{}).has<PowOfPositive>(1);
}

TEST_CASE("Activations with arguments honour them") {
  Example g;
  const Value x = g.input_of({corners().length()}, corners());
  g.outputs({g.make<Gelu>({x, "tanh"}), g.make<LeakyRelu>({x, 2.5})});
  for (const Range bounds : {Range{-1, 2}, Range{-infinity, 1}, Range{0, 6}, Range{0, infinity}})
    g.output(clamp(g, x, bounds));
  g.run(DecomposeGelu{}).has<Tanh>(1).lacks<Erf>();
  g.run(DecomposeLeakyRelu{}).lacks<LeakyRelu>();
  g.run(DecomposeClamp{}).has<Clamp>(2).has<Minimum>(2).has<Maximum>(1);
}

TEST_CASE("Elementwise decompositions leave other ops and forms alone") {
  Example g;
  const Value x = g.make<Exp>({g.input({4})});
  g.outputs({g.make<Rsqrt>({add(g, x, 1e-5)}), clamp(g, x, {0, 6}), greater(g, x, 1), g.make<Floor>({x})});
  g.run(sequence(DecomposeNeg{}, DecomposeReciprocal{}, DecomposeSqrt{}, DecomposeUnguardedRsqrt{}, DecomposeCeil{},
                 DecomposeRound{}, DecomposeErf{}, DecomposeGelu{}, DecomposeHardSwish{}, DecomposeLogicalNot{},
                 DecomposeDiv{}, DecomposeLess{}, DecomposeLessEqual{}, DecomposeNotEqual{}, DecomposeLogicalOr{},
                 DecomposeFloorDiv{}, DecomposePow{}, DecomposeLeakyRelu{}, DecomposeClamp{}, DecomposeAddTensor{},
                 DecomposeExpM1{}, DecomposeFill{}, DecomposePowScalar{}))
      .changes_nothing();
}

TEST_CASE("DecomposeAddTensor honours alpha and promotion") {
  Example g;
  g.output(g.make<AddTensor>({g.input({2, 3}, DType::Int32), g.input({3}), -2.5}));
  g.output(g.make<AddTensor>({g.input({3}, DType::Int64), g.input({3}, DType::Int8)}));
  g.run(DecomposeAddTensor{}).has<Mul>(1).returns(DType::Float32, 0).returns(DType::Int64, 1);
}

TEST_CASE("LowerPow2ToMul makes a float of an integer to the power 2.0") {
  Example g;
  const Value integers = g.input_of({2}, {-3, 100}, DType::Int8);
  g.outputs(
      {g.make<PowScalar>({integers, 2.0}), g.make<PowScalar>({integers, 2}), g.make<PowScalar>({g.input({3}), 2})});
  g.run(LowerPow2ToMul{}).lacks<PowScalar>().has<Mul>(3).returns(DType::Float32, 0).returns(DType::Int8, 1);
}

TEST_CASE("Other powers are for DecomposePowScalar") {
  for (const double exponent : {0.0, 1.0, 3.0, -2.0, 0.5, -0.5, 2.001, 7.0, 11.0}) {
    Example g;
    g.output(g.make<PowScalar>({g.input_of({5}, {-1.5, -1, 0, 0.5, 1.5}), exponent}));
    g.run(LowerPow2ToMul{}).changes_nothing();
    g.run(DecomposePowScalar{}).lacks<PowScalar>();
  }
}

TEST_CASE("DecomposeExpM1 stays accurate near 0") {
  for (const double x : {1e-20, -1e-7, 1e-3, 0.249, -0.251, 3.0, -30.0}) {
    const Example g = unary_on<Expm1>({x});
    const testing::Outcome outcome = g.run(DecomposeExpM1{}).has<Exp>(1);
    CHECK(std::abs(g.evaluate(outcome.graph())[0].real(0) / std::expm1(x) - 1) < 1e-6);
  }
}

TEST_CASE("DecomposeFill keeps the dtype") {
  for (const DType dtype : {DType::Float16, DType::Int32, DType::Bool}) {
    Example g;
    g.output(g.make<Fill>({transpose(g, g.input({2, 3}, dtype)), 2.5}));
    g.run(DecomposeFill{}).lacks<Fill, Expand, Permute>().returns(dtype);
  }
}

TEST_CASE("DecomposeFill expands at run time to a dynamic size") {
  Example g;
  g.output(g.make<Fill>({g.input({Size::symbol("n", 3), 2}), -1}));
  g.run(DecomposeFill{}).has<Expand>(1);
}

TEST_CASE("DecomposeMeanDim sums and multiplies once, over any axes") {
  for (const Ints& axes : List<Ints>{{}, {0}, {-1}, {-2, -1}, {4, 0, 2}}) {
    for (const bool keepdim : {false, true}) {
      Example g;
      g.output(g.make<MeanDim>({g.input({2, 3, 2, 3, 3}), axes, keepdim}));
      g.run(DecomposeMeanDim{}).has<Mul>(1).has_at_least<Sum>(1).lacks<AvgPool2d, NhwcPools, Permute>();
    }
  }
}

TEST_CASE("DecomposeMeanDim takes a scalar and a dynamic count") {
  Example g;
  g.outputs({g.make<MeanDim>({g.input({})}), g.make<MeanDim>({g.input({Size::symbol("n", 5), 2}), {0}})});
  g.run(DecomposeMeanDim{}).has<Div>(1);
}

TEST_CASE("DecomposeAny takes any dtype, and any list of axes") {
  for (const DType dtype : {DType::Bool, DType::UInt8, DType::Int64, DType::Float32}) {
    Example g;
    const Value x = g.input_of({2, 3}, {0, 0, 0, -1, 0, 1}, dtype);
    g.outputs(
        {g.make<Any>({x}), g.make<Any>({x, Ints{-1}}), g.make<Any>({x, Ints{0, 1}, true}), g.make<Any>({x, Ints{}})});
    g.output(g.make<Any>({g.input({2, 0}, dtype), Ints{1}}));
    g.run(DecomposeAny{}).lacks<Any>().returns(dtype == DType::UInt8 ? dtype : DType::Bool);
  }
}

TEST_CASE("DecomposeVar honours every correction, and does not cancel") {
  for (const double correction : {0.0, 1.0, 1.5, 2.0, 9.0}) {
    Example g;
    g.output(g.make<Var>({g.input({2, 3, 4}), {0, -1}, correction, true}));
    g.output(g.make<Var>({g.input_of({4}, {10000, 10001, 10002, 10003}), {}, correction}));
    g.output(g.make<Var>({g.input({Size::symbol("n", 5)}), {}, correction}));
    g.run(DecomposeVar{}).lacks<Var>();
  }
}

TEST_CASE("DecomposeCDist honours p, and broadcasts batches") {
  for (const double p : {0.0, 0.5, 1.0, 2.0, 3.0, infinity}) {
    Example g;
    const Value x = g.input({2, 1, 3, 4});
    g.outputs({g.make<CDist>({x, g.input({3, 5, 4}), p}), g.make<CDist>({x, x, p})});
    g.run(DecomposeCDist{}).lacks<CDist>();
  }
}

TEST_CASE("Reductions and scans decompose for floats and integers") {
  for (const DType dtype : {DType::Float32, DType::Int32}) {
    Example g;
    const Value x = g.input_of({2, 5}, {3, -1, 3, 2, -2, -4, 1, 2, 2, 1}, dtype);
    g.outputs({g.make<Amin>({x, {1}}), g.make<Prod>({x, {1}}), g.make<Prod>({x}), g.make<CumSum>({x, 1}),
               g.make<ArgMax>({x, 1})});
    g.run(DecomposeAmin{}).lacks<Amin>();
    g.run(DecomposeProd{}).lacks<Prod>();
    g.run(DecomposeCumSum{}).lacks<CumSum>();
    g.run(DecomposeIntegerProd{}).has<Prod>(is_float(dtype) ? 2 : 0);
    const testing::Outcome search = g.run(DecomposeIntegerArgMax{});
    is_float(dtype) ? search.changes_nothing() : search.changes();
  }
}

TEST_CASE("DecomposeTopK puts the earlier of equals first") {
  for (const Int k : {1, 3, 6, 8}) {
    Example g;
    g.outputs(g.make_all<TopK>({g.input({3, 8}, DType::Int32), k}));
    g.outputs(g.make_all<TopK>({g.input_of({8}, {1, -infinity, 5, not_a_number, 5, -infinity, 0, 1}), k}));
    g.run(DecomposeTopK{}).lacks<TopK>();
  }
}

TEST_CASE("DecomposeScatter takes repeated indices, known or not, with every reduction") {
  for (const char* reduce : {"", "sum", "prod", "amax", "amin"}) {
    Example g;
    const Value x = g.input({2, 4, 3}), source = g.input({2, 3, 3});
    g.output(g.make<Scatter>({x, 1, g.input_of({3}, {2, 0, 2}, DType::Int64), source, reduce}));
    g.output(g.make<Scatter>({x, 1, g.integers({3, 3, 1}), source, reduce}));
    g.run(LowerScatterToUpdateSlice{}).changes_nothing();
    g.run(DecomposeScatter{}).lacks<Scatter>();
  }
}

TEST_CASE("LowerScatterToUpdateSlice takes writes to neighbouring slices") {
  Example g;
  const Value cache = g.input({2, 5, 3});
  g.output(g.make<Scatter>({cache, 1, g.input_of({1}, {3}, DType::Int64), g.input({2, 1, 3})}));
  g.output(g.make<Scatter>({cache, 1, g.integers({2, 3}), g.input({2, 2, 3})}));
  g.run(LowerScatterToUpdateSlice{}).has<UpdateSlice>(2);
}

TEST_CASE("The passes for other reductions leave a sum and a maximum alone") {
  Example g;
  g.outputs({g.make<Sum>({g.input({2, 3}), {1}}), g.make<Amax>({g.input({2, 3})})});
  g.run(sequence(DecomposeMeanDim{}, DecomposeAny{}, DecomposeVar{}, DecomposeCDist{}, DecomposeAmin{}, DecomposeProd{},
                 DecomposeCumSum{}, DecomposeTopK{}, DecomposeScatter{}))
      .changes_nothing();
}

TEST_CASE("DecomposeFloatHardSwish spares a quantized one") {
  unary_on<HardSwish>().run(DecomposeFloatHardSwish{}).lacks<HardSwish>();
  Example g;
  const Value quantized = g.make<Identity>({g.input({4})}, share({DType::Int8, {0.1}, {0}}));
  g.output(g.make<HardSwish>({quantized}));
  g.run(DecomposeFloatHardSwish{}).changes_nothing();
}

TEST_CASE("DecomposeIntegerWhere spares floats, and does not overflow") {
  Example g;
  const Value condition = g.input_of({2, 1}, {0, 1}, DType::Bool);
  g.output(where(g, condition, g.input({2}), 0));
  g.run(DecomposeIntegerWhere{}).changes_nothing();
  g.output(where(g, condition, g.input_of({2}, {2147483647, -5}, DType::Int32), -2147483647));
  g.run(DecomposeIntegerWhere{}).has<Where>(1).returns(DType::Int32, 1);
}

TEST_CASE("TransposeQuantizedSoftmax pays for transposes only if there will be integers") {
  Example g;
  const Value x = g.input({3, 3, 3});
  g.outputs({g.make<Softmax>({x, 0}), g.make<Softmax>({x, -1})});
  g.run(TransposeQuantizedSoftmax{}).changes_nothing();
  g.run(TransposeQuantizedSoftmax{true}).lacks<InnerSoftmax>().has<Permute>(2);
}

}  // namespace
}  // namespace lowering
