// Rewrites on the inputs where a likely assumption fails.
#include <lowering/pt2/archive/checksum.hpp>
#include <lowering/pt2/import/guard_expression.hpp>
#include <passes/cleanup/fold_constants.hpp>
#include <passes/cleanup/simplify_cats.hpp>
#include <passes/fuse/fold_into_weights.hpp>
#include <passes/fuse/recompose_activations.hpp>
#include <passes/legalize/guard_special_values.hpp>
#include <passes/legalize/keep_quotients_exact.hpp>
#include <passes/legalize/narrow_int64.hpp>
#include <passes/legalize/round_half_casts.hpp>
#include <passes/quantize/compact_tables.hpp>
#include <passes/quantize/quantize_weights.hpp>

#include "support.hpp"

namespace lowering {
namespace {

constexpr testing::Checks exactly{.tolerance = 0};

TEST_CASE("Sizes that are equal in the example are not provably equal") {
  const Size n = Size::symbol("n", 4), m = Size::symbol("m", 4);
  CHECK((equal_in_example(n, m) && equal_in_example(n, 4)));
  CHECK_FALSE((provably_equal(n, m) || provably_equal(n, 4)));
  CHECK(provably_equal(n + m, m + n));
}

TEST_CASE("A guard holds, fails, or depends on a size that is not known") {
  const auto holds = [](std::string_view guard, double size) {
    return detail::GuardExpression::holds(guard, [&](const detail::GuardedSize&) { return size; });
  };
  const std::string_view guard = "(L['x'].size()[0] // 2) % 3 == 1 and not max(L['x'].size()[0], 4) > 9";
  CHECK(holds(guard, 9) == true);
  CHECK(holds(guard, 6) == false);
  CHECK(holds(guard, 14) == false);
  CHECK_FALSE(holds(guard, detail::GuardExpression::unknown).has_value());
}

TEST_CASE("A function that leaves an activation only far out is not taken for it") {
  Example g;
  const Value x = g.input_of({3}, {-1, 2, 9000});
  const Value gate = clamp(g, add(g, x, 3), {0, 6});
  g.output(div(g, mul(g, clamp(g, x, {-infinity, 5000}), gate), 6));
  g.run(RecomposeHardSwish{}).changes_nothing();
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

TEST_CASE("FoldIntoWeights lets no weight of float16 overflow or vanish") {
  for (const auto& [factor, folds] : {std::pair{2.0, true}, {1000.0, false}, {0x1p-23, false}}) {
    Example g;
    const Value x = g.input_of({1, 2}, {0.001, 0.002}, DType::Float16);
    g.output(mul(g, g.make<Linear>({x, g.constant_of({1, 2}, {100, 200}, DType::Float16)}), factor));
    g.run(FoldIntoWeights{}).has<Mul>(folds ? 0 : 1);
  }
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
  g.lower({target_called("exynos"), target_called("qualcomm")}).lacks<NotEqual>();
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

TEST_CASE("SimplifyCats joins a chain once, and lets slices read the parts") {
  Example g(exactly);
  Value rows = g.input({1, 2});
  for (Int i = 0; i < 80; ++i) rows = cat(g, {rows, g.input({1, 2})}, 0);
  g.outputs({rows, slice(g, rows, 0, 70, 1)});
  g.run(SimplifyCats{}).has<Cat>(1).never_feeds<Cat, Slice>();
}

TEST_CASE("A table is rounded only if it is known to be an embedding") {
  const Tensor learned = Random(0).tensor(DType::Float32, {64, 64});
  const auto rounds = [](const Tensor& table, Value (*read)(Example&, Value)) {
    Example g({.tolerance = 0.03, .second_run = false});
    g.output(read(g, gather(g, g.constant(table), 0, g.input({4}, DType::Int32))));
    return g.run(QuantizeWeights{DType::Int8}).runs()[0].result.changed;
  };
  const auto projected = [](Example& g, Value rows) { return g.make<Linear>({rows, g.weight({2, 64})}); };
  CHECK(rounds(learned, projected));
  CHECK_FALSE(rounds(learned, [](Example& g, Value rows) { return g.make<Softmax>({rows, 1}); }));
  CHECK_FALSE(rounds(learned, [](Example& g, Value rows) { return mul(g, rows, g.input({4, 64})); }));
}

TEST_CASE("CompactTables keeps every value of a mask") {
  Example g(exactly);
  Reals mask;
  for (Int i = 0; i < Int{40} * 40; ++i) mask.push_back(i % 40 > i / 40 ? -infinity : 0.1);
  g.output(gather(g, g.constant_of({40, 40}, mask), 0, g.input({3}, DType::Int32)));
  g.run(CompactTables{}).changes();
}

Subgraph nested_branches(Int depth) {
  Subgraph graph = std::make_shared<Graph>();
  const AnyBuilder b(*graph);
  const Value x = b.input("x", {});
  if (depth == 0) {
    b.output(add(b, x, 1));
  } else {
    b.output(b.make<Cond>({greater(b, x, depth), nested_branches(0), nested_branches(depth - 1), {x}}));
  }
  return graph;
}

TEST_CASE("Branches that nest deeper than TOSA's level are refused") {
  Example(clone(*nested_branches(6))).lower({target_called("tosa")}).has<Cond>(6);
  const Example deeper(clone(*nested_branches(7)));
  CHECK(testing::count<Cond>(deeper.lower({target_called("tflite")}).graph()) == 7);
  try {
    deeper.lower({target_called("tosa")});
    FAIL("it was written");
  } catch (const testing::Failure& failure) {
    CHECK(std::string_view(failure.what()).find("nested more than 6 deep") != std::string_view::npos);
  }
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

TEST_CASE("A checksum is verified from reads in any order, and from none of the damaged part") {
  const std::string_view text = "123456789";
  constexpr std::uint32_t checksum = 0xcbf43926;  // the check value of CRC-32
  const auto stored = std::make_shared<MemoryStorage>(
      Bytes(std::as_bytes(std::span(text)).begin(), std::as_bytes(std::span(text)).end()));
  for (const bool is_damaged : {false, true}) {
    const detail::CheckedStorage entry(stored, "digits", checksum + (is_damaged ? 1 : 0));
    for (const auto& [offset, count] : {std::pair{6, 2}, {1, 3}, {2, 3}}) entry.read(offset, count);
    if (is_damaged) {
      CHECK_THROWS_AS(entry.verify(), FileError);
    } else {
      CHECK_NOTHROW(entry.verify());
    }
  }
}

}  // namespace
}  // namespace lowering
