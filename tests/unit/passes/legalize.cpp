// The passes that fit dtypes, shapes, windows and sizes to a format.
#include <passes/cleanup/fold_constants.hpp>
#include <passes/legalize/guard_special_values.hpp>
#include <passes/legalize/keep_quotients_exact.hpp>
#include <passes/legalize/legalize_causal_mask_value.hpp>
#include <passes/legalize/legalize_dtypes.hpp>
#include <passes/legalize/legalize_shapes.hpp>
#include <passes/legalize/legalize_windows.hpp>
#include <passes/legalize/limit_permute_rank.hpp>
#include <passes/legalize/limit_rank.hpp>
#include <passes/legalize/limit_strides.hpp>
#include <passes/legalize/materialize_sizes.hpp>
#include <passes/legalize/narrow_int64.hpp>
#include <passes/legalize/pad_before_slices.hpp>
#include <passes/legalize/replace_dtypes.hpp>
#include <passes/legalize/round_half_casts.hpp>
#include <passes/legalize/separate_outputs.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

/// The lowest number in the constants that nodes of `Op` read.
template <class Op>
double lowest_read_by(const testing::Outcome& outcome) {
  double lowest = infinity;
  for (const Node* node : outcome.graph().order()) {
    for (const Value operand : node->is<Op>() ? node->operands() : Values{}) {
      for (const double value : is_constant(operand) ? constant_data(operand)->load().reals() : Reals{})
        lowest = std::min(lowest, value);
    }
  }
  return lowest;
}

TEST_CASE("LegalizeCausalMaskValue moderates a mask for its softmax, and for no other reader") {
  Example g;
  const Value scores = g.input({2, 2}), mask = g.constant_of({2, 2}, {0, -3e38, 0, 0});
  g.outputs({g.make<Softmax>({unsqueeze(g, add(g, scores, mask), 0), -1}), minimum(g, scores, mask)});
  CHECK(lowest_read_by<Add>(g.run(LegalizeCausalMaskValue{})) == -120);
  CHECK(lowest_read_by<Add>(g.run(LegalizeCausalMaskValue{-50})) == -50);
  CHECK(lowest_read_by<Minimum>(g.run(LegalizeCausalMaskValue{})) < -1e38);
}

TEST_CASE("LegalizeCausalMaskValue takes masked_fill, and runs in a pipeline only if asked") {
  Example g;
  const Value hidden = g.constant_of({2, 2}, {0, 1, 0, 0}, DType::Bool);
  g.output(g.make<Softmax>({where(g, hidden, -infinity, g.input({2, 2})), -1}));
  CHECK(lowest_read_by<Where>(g.lower_through<LegalizeCausalMaskValue>(float_targets(), {.mask_value = -100})) == -100);
  CHECK(lowest_read_by<Where>(g.lower_through<LegalizeCausalMaskValue>(float_targets())) == -infinity);
}

TEST_CASE("LegalizeCausalMaskValue spares what is no mask, or is seen before a softmax") {
  Example g;
  const Value scores = g.input({2});
  const Value seen = add(g, scores, g.constant_of({2}, {0, -infinity}));
  g.outputs({seen, g.make<Softmax>({seen, 0}), g.make<Tanh>({add(g, scores, g.constant_of({2}, {0, -infinity}))})});
  for (const Reals& bias : {Reals{1, -infinity}, Reals{0, -1e4}})
    g.output(g.make<Softmax>({add(g, scores, g.constant_of({2}, bias)), 0}));
  g.run(LegalizeCausalMaskValue{}).changes_nothing();
}

TEST_CASE("WidenNarrowArithmetic computes in int32, and still wraps round") {
  Example g;
  const Value x = g.input_of({2}, {100, -128}, DType::Int8);
  g.outputs({add(g, x, x), less(g, x, 0)});
  g.run(WidenNarrowArithmetic{}).computes_in<Add>(DType::Int32).returns(DType::Int8);
}

TEST_CASE("Bools are moved as integers where a runtime needs that") {
  Example g;
  const Value flags = g.input({2, 4, 3}, DType::Bool);
  g.outputs({transpose(g, flags), g.make<GatherRows>({flags, g.input({2, 5}, DType::Int32)})});
  g.run(WidenBoolMovement{}).computes_in<Permute>(DType::Int32).returns(DType::Bool);
  g.run(WidenBoolGatherRows{}).computes_in<GatherRows>(DType::Int32).computes_in<Permute>(DType::Bool);
}

TEST_CASE("WidenHalfStatistics computes in float32") {
  Example g;
  g.output(g.make<LayerNorm>({g.input({2, 4}, DType::Float16), {4}, g.weight({4}, DType::Float16)}));
  g.run(WidenHalfStatistics{}).computes_in<LayerNorm>(DType::Float32).returns(DType::Float16);
}

TEST_CASE("DecomposeCast truncates toward zero, and connects bools with floats") {
  Example g;
  const Value x = g.input_of({7}, {-2.7, -1.5, -0.4, 0, 0.6, 1.5, 2.7});
  g.outputs({cast(g, x, DType::Int32), cast(g, cast(g, x, DType::Bool), DType::Float32)});
  g.run(DecomposeCast{}).has<RoundToInteger>(1);
}

TEST_CASE("The passes for dtypes leave float32 and int32 alone") {
  Example g;
  const Value integers = g.input({1, 4, 2}, DType::Int32);
  const Value picked = g.make<GatherRows>({add(g, integers, 1), g.input({1, 2}, DType::Int32)});
  g.output(g.make<Softmax>({cast(g, transpose(g, picked), DType::Float32), -1}));
  g.run(sequence(WidenNarrowArithmetic{}, WidenBoolMovement{}, WidenBoolGatherRows{}, WidenHalfStatistics{},
                 DecomposeCast{}, NarrowInt64{}, ReplaceDTypes{{{DType::Float64, DType::Float32}}}))
      .changes_nothing();
}

TEST_CASE("NarrowInt64 narrows indices, and keeps the dtypes of the ends") {
  Example g;
  const Value tokens = g.input({3}, DType::Int64);
  g.output(gather(g, g.weight({5, 2}), 0, add(g, tokens, 1)));
  g.run(NarrowInt64{}).computes_in<Add>(DType::Int32);
}

TEST_CASE("NarrowInt64 keeps what may be large, unless it is told not to") {
  Example g;
  g.output(mul(g, g.input({3}, DType::Int64), 1000));
  g.run(NarrowInt64{}).computes_in<Mul>(DType::Int64);
  g.run(NarrowInt64{false}).computes_in<Mul>(DType::Int32).returns(DType::Int64);
}

TEST_CASE("ReplaceDTypes says so, wraps bytes round, and refuses a constant that does not fit") {
  const ReplaceDTypes pass{{{DType::Int64, DType::Int32}, {DType::UInt8, DType::Int32}}};
  Example g;
  g.output(add(g, g.input_of({2}, {200, 3}, DType::UInt8), 100));
  g.run(pass).returns(DType::Int32).notes("uint8 tensors are int32");
  g.output(add(g, g.input({2}, DType::Int64), Int{1} << 40));
  g.is_refused_by(pass, "does not fit in int32");
}

TEST_CASE("AlignRanks gives all operands the rank of the result") {
  Example g;
  g.output(where(g, g.input({3}, DType::Bool), g.input({3, 3}), 0));
  g.run(AlignRanks{}).has<Reshape>(2);
}

TEST_CASE("Reductions keep their axes, and take them one at a time") {
  Example g;
  g.output(g.make<Sum>({g.input({3, 3, 3}), {0, 2}}));
  g.run(KeepReducedAxes{}).has<Sum>(1).has<Reshape>(1);
  g.run(ReduceOneAxisAtATime{}).has<Sum>(2);
}

TEST_CASE("RegularizeMatMul takes flags and broadcast batches") {
  Example g;
  g.output(g.make<MatMul>({g.input({2, 1, 3, 3}), g.input({2, 3, 3}), true, false}));
  g.output(g.make<MatMul>({g.input({2, 3}), g.input({4, 3}), false, true}));
  g.run(RegularizeMatMul{}).changes().has<MatMul>(2);
}

TEST_CASE("LowerGatherToRows takes any axis, and indices of any rank") {
  Example g;
  const Value x = g.input({4, 4, 4});
  g.outputs({gather(g, x, 0, g.input({}, DType::Int64)), gather(g, x, 1, g.input({2, 3}, DType::Int32)),
             gather(g, x, 2, Ints{3, 0})});
  g.run(LowerGatherToRows{}).has<GatherRows>(3);
}

TEST_CASE("DecomposeSteppedSlice takes every start and step") {
  Example g;
  const Value x = g.input({2, 7});
  for (const Int step : {2, 3, 5}) {
    for (const Int start : {0, 1}) g.output(slice(g, x, 1, start, detail::ceil_quotient(7 - start, step), step));
  }
  g.run(DecomposeSteppedSlice{}).changes();
}

TEST_CASE("SplitLongCat keeps the order of the parts") {
  Example g;
  Values parts;
  for (Int i = 0; i < 2 * LongCat::limit + 1; ++i) parts.push_back(g.weight({1}));
  g.output(cat(g, parts, 0));
  g.run(SplitLongCat{}).has<Cat>(3);
}

TEST_CASE("RegularizeRmsNorm gives it a weight, one axis and a rank that kernels take") {
  Example g;
  g.outputs(
      {g.make<RmsNorm>({g.input({4}), {4}}), g.make<RmsNorm>({g.input({2, 2, 2, 2, 3, 2}), {3, 2}, g.weight({3, 2})})});
  g.run(RegularizeRmsNorm{}).changes().has<RmsNorm>(2);
}

TEST_CASE("FlattenLinear takes the ops between two layers along") {
  Example g;
  g.output(g.make<Linear>({g.make<Tanh>({g.make<Linear>({g.input({1, 3, 4}), g.weight({4, 4})})}), g.weight({2, 4})}));
  const testing::Outcome outcome = g.run(FlattenLinear{});
  CHECK(outcome.only<Tanh>().result().rank() == 2);
}

TEST_CASE("LimitRank brings each kind of op down to rank 4") {
  Example g;
  const Value x = g.input({2, 2, 2, 2, 2, 2});
  const Ints ones = Ints::filled(6, 1);
  g.outputs({add(g, x, g.input({2, 1, 2, 1, 2, 1})), mul(g, x, g.input({2, 2})), g.make<Sum>({x, {0, 2, 4}})});
  g.outputs({cat(g, {x, x}, 3), g.make<Softmax>({x, 2}), pad(g, x, ones, ones.with(2, 0)), g.make<ArgMax>({x, 1})});
  g.outputs({g.make<Slice>({x, to_shape(ones.with(0, 0)), to_shape(ones), ones}), gather(g, x, 2, Ints{1, 1, 0})});
  g.outputs({g.make<MatMul>({x, g.input({2, 1, 2, 1, 2, 2})}), g.make<Linear>({x, g.weight({3, 2})})});
  g.outputs(g.make_all<TopK>({x, 1}) + Values{expand(g, g.input({1, 2, 1, 2, 1, 2}), x.shape())});
  g.run(LimitRank{}).changes().lacks<HighRank>();
}

TEST_CASE("LimitPermuteRank takes any permutation of rank 7") {
  Random random(0);
  Example g;
  const Value x = g.input({2, 2, 2, 1, 2, 2, 2});
  for (Int i = 0; i < 20; ++i) g.output(permute(g, x, random.permutation(7)));
  g.run(LimitPermuteRank<4>{}).changes();
  g.run(LimitPermuteRank<5>{}).changes();
}

TEST_CASE("The passes for shapes leave regular ops alone") {
  Example g;
  const Value x = g.input({2, 3, 3});
  g.outputs({add(g, x, reduce<Sum>(g, x, {1})), g.make<MatMul>({x, x}), slice(g, x, 1, 1, 2)});
  g.outputs({cat(g, Values::filled(LongCat::limit, x), 0), g.make<RmsNorm>({x, {3}, g.weight({3})})});
  g.outputs({g.make<Linear>({g.input({2, 3}), g.weight({3, 3})}),
             g.make<Tanh>({permute(g, g.input({2, 2, 2, 2}), {3, 2, 1, 0})})});
  g.run(sequence(AlignRanks{}, KeepReducedAxes{}, ReduceOneAxisAtATime{}, RegularizeMatMul{}, LowerGatherToRows{},
                 DecomposeSteppedSlice{}, SplitLongCat{}, RegularizeRmsNorm{}, FlattenLinear{}, LimitRank{},
                 LimitPermuteRank<4>{}, LimitPermuteRank<5>{}))
      .changes_nothing();
}

TEST_CASE("Windows get explicit padding, exact strides and a bias") {
  Example g;
  const Value x = g.input({1, 6, 6, 2});
  g.output(g.make<NhwcConv2d>({x, g.weight({2, 3, 3, 2}), {}, {2, 2}, {1, 1, 0, 0}}));
  g.output(g.make<NhwcMaxPool2d>({sub(g, x, 9), {3, 3}, {2, 2}, {1, 1, 1, 1}}));
  g.output(g.make<NhwcAvgPool2d>({x, {3, 3}, {2, 2}, {1, 1, 1, 1}, {0, 6}}));
  g.run(MakePaddingExplicit{}).has<Pad>(3);
  g.run(MakeStridesExact{}).has<Slice>(1);
  g.run(AddZeroBias{}).has<Constant>(3);
}

TEST_CASE("Windows that a format can say are left alone") {
  Example g;
  const Value x = g.input({1, 6, 6, 2});
  g.output(g.make<NhwcConv2d>({x, g.weight({2, 3, 3, 2}), g.weight({2}), {2, 2}, {0, 1, 0, 1}}));
  g.output(g.make<NhwcMaxPool2d>({x, {2, 2}, {2, 2}}));
  g.run(MakePaddingExplicit{} | MakeStridesExact{} | AddZeroBias{}).changes_nothing();
}

TEST_CASE("MaterializeSizes gives a graph that is right at other sizes than the example's") {
  const Size n = Size::symbol("n", 6, {4, 64}), m = Size::symbol("m", 3, {2, 64});
  Example g;
  const Value x = g.input({n, m});
  g.outputs({reshape(g, x, {m, n}), slice(g, x, 0, 1, floor_div(n, 2)), expand(g, g.input({1}), {n * m + 1})});
  g.outputs({arange(g, min(n, m)), number(g, n * 2 - m, DType::Float32)});
  const testing::Outcome outcome = g.run(MaterializeSizes{});
  const Tensors other{Random(0).tensor(DType::Float32, {5, 9}), Tensor(DType::Float32, {1}, {7})};
  CHECK(interpret(outcome.graph(), other) == interpret(g.graph(), other));
  g.is_refused_by(RequireFixedSizes{}, "--dim x0:0=6");
}

TEST_CASE("Sizes that a constant can say need no computing") {
  const Size n = Size::symbol("n", 6, {4, 64});
  Example dynamic, plain;
  dynamic.output(flatten(dynamic, slice(dynamic, dynamic.input({n, 2}), 0, 1, n - 2)));
  dynamic.run(MaterializeSizes{}).changes_nothing();
  plain.output(plain.input({2}));
  plain.run(RequireFixedSizes{}).changes_nothing();
}

TEST_CASE("SeparateOutputs copies an output that is an input, a constant or a repeat") {
  Example g;
  const Value x = g.input({2}), y = g.make<Sin>({x});
  g.output(y);
  g.run(SeparateOutputs{}).changes_nothing();
  g.outputs({y, x, g.weight({2})});
  g.run(SeparateOutputs{}).has<Identity>(3);
}

TEST_CASE("CopyReadOutputs copies an output that another op reads") {
  Example g;
  const Value y = g.make<Sin>({g.input({2})});
  g.output(g.make<Cos>({y}));
  g.run(CopyReadOutputs{}).changes_nothing();
  g.output(y);
  g.run(CopyReadOutputs{}).has<Identity>(1);
}

TEST_CASE("CopyLateSizedOutputs copies the fixed output of a branch that has a dynamic size") {
  const auto summing = [](const std::string& length) {
    const std::string branch = "graph(%t: float32[" + length + "]) { %s = Sum(self=%t, dim=[0]) return %s }";
    return Example::of_text("symbol n = 4 in 2..9 graph(%p: bool[], %x: float32[" + length +
                            "]) { %y = Cond(pred=%p, true_graph=" + branch + ", false_graph=" + branch +
                            ", operands=[%x]) return %y }");
  };
  summing("4").run(CopyLateSizedOutputs{}).changes_nothing();
  summing("n").run(CopyLateSizedOutputs{}).has<Identity>(1);
}

TEST_CASE("LimitStrides takes strides above 3") {
  Example g;
  const Value x = g.input({1, 13, 13, 2});
  g.output(g.make<NhwcMaxPool2d>({x, {2, 2}, {3, 3}}));
  g.run(LimitStrides{}).changes_nothing();
  g.output(g.make<NhwcConv2d>({x, g.weight({2, 3, 3, 2}), {}, {4, 5}, {1, 0, 1, 1}}));
  g.output(g.make<NhwcAvgPool2d>({x, {3, 3}, {6, 1}, {1, 1, 1, 1}}));
  g.run(LimitStrides{}).has<Slice>(3);
}

TEST_CASE("LimitRankAboveSix spares rank 6") {
  Example g;
  const Value x = g.input({2, 2, 2, 2, 2, 2});
  g.output(g.make<Sum>({x, {1, 3}}));
  g.run(LimitRankAboveSix{}).changes_nothing();
  g.output(g.make<Sum>({stack(g, {x, x}, 0), {1, 3}}));
  g.run(LimitRankAboveSix{}).changes();
}

TEST_CASE("RoundHalfCasts rounds to even, through subnormals and up to infinity") {
  Example g(exactly);
  const Value x = g.input_of({6}, {2049, 2051, 0x1.8p-24, 65519, -65520, 257});
  for (const DType dtype : {DType::Float16, DType::BFloat16}) g.output(cast(g, cast(g, x, dtype), DType::Float32));
  g.run(RoundHalfCasts{}).changes();
  const Tensors got = g.evaluate(g.lower({target_called("tflite")}).graph());
  CHECK(got[0].reals() == Reals{2048, 2052, 0x1p-23, 65504, -infinity, 257});
  CHECK(got[1].reals() == Reals{2048, 2048, 0x1.8p-24, 65536, -65536, 256});
}

TEST_CASE("A quotient is refined where its last bit counts, and nowhere else") {
  Example g(exactly);
  const Value x = g.input_of({4}, {82, 55, -183, 0}), y = g.input_of({4}, {41, 55, 61, 3});
  g.outputs({g.make<Floor>({div(g, x, y)}), g.make<Tanh>({div(g, y, add(g, x, 1))})});
  const testing::Outcome outcome = g.run(RefineQuotients{}).has<Div>(1);
  CHECK(g.evaluate(outcome.graph())[0].reals() == Reals{2, 1, -3, 0});
}

TEST_CASE("A refined root is whole for a square, and right at zero and infinity") {
  Example g(exactly);
  g.output(g.make<Ceil>({g.make<Sqrt>({g.input_of({5}, {0, 49, 1681, 1682, infinity})})}));
  CHECK(g.evaluate(g.run(RefineRoots{}).lacks<Sqrt>().graph())[0].reals() == Reals{0, 7, 41, 42, infinity});
}

TEST_CASE("FindNanInArgMax finds the first NaN, also behind infinity") {
  Example g;
  const Value x = g.input_of({2, 3}, {infinity, not_a_number, not_a_number, 1, 5, 5});
  g.output(g.make<ArgMax>({x, 1}));
  CHECK(g.evaluate(g.run(FindNanInArgMax{}).changes().graph())[0].reals() == Reals{1, 1});
  g.lower({target_called("exynos"), target_called("qualcomm")}).has<NotEqual>(1);
}

TEST_CASE("int64 stays wide where it may be large, and is narrowed where it cannot be") {
  Example g;
  const Value large = g.input_of({2}, {0x1p45 + 1, -7}, DType::Int64);
  g.outputs({floor_div(g, large, 1000), add(g, cast(g, g.input({2}, DType::Int8), DType::Int64), 5)});
  const testing::Outcome outcome = g.lower({target_called("tflite")});
  CHECK(g.evaluate(outcome.graph())[0].reals() == Reals{35184372088, -1});
  CHECK(outcome.runs()[0].result.notes.empty());
}

TEST_CASE("A constant that does not fit stays refused, whatever could be folded into it") {
  Example g;
  g.output(trunc_div(g, g.input({2, 2}, DType::Int64), reshape(g, g.scalar((Int{1} << 33) + 1, DType::Int64), {1, 1})));
  g.is_refused_by(NarrowInt64{.keep_exact = false} | FoldConstants{}, "does not fit in int32");
}

TEST_CASE("A branch computes a size from its operand's, though no symbol is among those") {
  const Size n = Size::symbol("n", 4), m = Size::symbol("m", 4);
  for (const Size& length : {n + m, min(n, m)}) {
    const Subgraph branch = std::make_shared<Graph>();
    const AnyBuilder inner(*branch);
    inner.input("x", {length});
    inner.output(number(inner, length * 3 + 1, DType::Float32));
    Graph graph;
    const AnyBuilder b(graph);
    const Values inputs{b.input("x", {n}), b.input("y", {m})};
    const Value operand = slice(b, cat(b, inputs, 0), 0, 0, length), test = greater(b, select(b, operand, 0, 0), 0);
    b.output(b.make<Cond>({test, branch, std::make_shared<Graph>(clone(*branch)), {operand}}));
    const Example g(std::move(graph), {Tensor(DType::Float32, {5}), Tensor(DType::Float32, {2})}, {});
    CHECK(g.evaluate(g.lower({target_called("tflite")}).graph())[0].real(0) == (length == n + m ? 22 : 7));
  }
}

TEST_CASE("PadBeforeSlices keeps the scale of a quantized slice, and a target refuses one that has lost it") {
  const std::string head = "symbol n = 4 in 2..9 graph(%x: float32[n]{int8 scale 0.5 zero 1}) { %y";
  const std::string tail = " = Slice(self=%x, starts=[2], sizes=[n-2], steps=[1]) return %y }";
  Example::of_text(head + ": float32[n-2]{int8 scale 0.5 zero 1}" + tail)
      .run(PadBeforeSlices{})
      .changes()
      .computes_in<Slice>(DType::Int8);
  const Graph scaleless = parse_graph<AllOps>(head + tail);
  MemorySink sink;
  CHECK_THROWS_WITH(target_called("tflite").write({{"main", &scaleless}}, sink, {}), says("lost the scale"));
}

}  // namespace
}  // namespace lowering
