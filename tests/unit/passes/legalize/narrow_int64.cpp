#include <passes/cleanup/fold_constants.hpp>
#include <passes/legalize/narrow_int64.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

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

}  // namespace
}  // namespace lowering
