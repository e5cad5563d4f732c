// The passes that fold and simplify.
#include <passes/cleanup/fold_constants.hpp>
#include <passes/cleanup/merge_common_subexpressions.hpp>
#include <passes/cleanup/remove_dead_code.hpp>
#include <passes/cleanup/simplify_arithmetic.hpp>
#include <passes/cleanup/simplify_cats.hpp>
#include <passes/cleanup/simplify_movement.hpp>

#include "../support.hpp"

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

TEST_CASE("DropReducedAxes takes only a reshape that drops just those axes") {
  Example g;
  const Value x = g.input({2, 3, 4});
  g.output(flatten(g, reduce<Sum>(g, x, {1})));
  g.run(DropReducedAxes{}).changes_nothing();
  g.output(squeeze(g, reduce<Amax>(g, x, {1}), 1));
  g.run(DropReducedAxes{}).changes().never_feeds<Amax, Reshape>();
}

TEST_CASE("SimplifyCats joins a chain once, and lets slices read the parts") {
  Example g(exactly);
  Value rows = g.input({1, 2});
  for (Int i = 0; i < 80; ++i) rows = cat(g, {rows, g.input({1, 2})}, 0);
  g.outputs({rows, slice(g, rows, 0, 70, 1)});
  g.run(SimplifyCats{}).has<Cat>(1).never_feeds<Cat, Slice>();
}

TEST_CASE("FoldConstants views the rows that a gather takes in one run, and copies any others") {
  Example g;
  const Value table = g.weight({3, 6, 2});
  const Value run = g.make<Gather>({table, 1, g.constant(Tensor(DType::Int64, {2, 2}, {2, 3, 4, 5}))});
  g.outputs({run, g.make<Gather>({table, 0, g.integers({0, 2})}), g.make<Gather>({table, 2, g.integers({1, 0})})});
  g.run(FoldConstants{}).lacks<Gather>();

  Graph graph = clone(g.graph());
  const SharedStorage stored = constant_data(graph.output_values()[0].node().operand(0))->view().storage;
  lowering::run(FoldConstants{}, graph);
  CHECK(constant_data(graph.output_values()[0])->view().storage == stored);
}

}  // namespace
}  // namespace lowering
