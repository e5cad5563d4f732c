#include <lowering/targets/litert/roots_of_zero.hpp>
#include <passes/decompose/decompose_activations.hpp>
#include <passes/decompose/decompose_add_tensor.hpp>
#include <passes/decompose/decompose_arithmetic.hpp>
#include <passes/decompose/decompose_expm1.hpp>
#include <passes/decompose/decompose_fill.hpp>
#include <passes/decompose/decompose_pow.hpp>

#include "../../helpers/corner_cases.hpp"

namespace lowering {
namespace {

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

TEST_CASE("DecomposeIntegerWhere spares floats, and does not overflow") {
  Example g;
  const Value condition = g.input_of({2, 1}, {0, 1}, DType::Bool);
  g.output(where(g, condition, g.input({2}), 0));
  g.run(DecomposeIntegerWhere{}).changes_nothing();
  g.output(where(g, condition, g.input_of({2}, {2147483647, -5}, DType::Int32), -2147483647));
  g.run(DecomposeIntegerWhere{}).has<Where>(1).returns(DType::Int32, 1);
}

}  // namespace
}  // namespace lowering
