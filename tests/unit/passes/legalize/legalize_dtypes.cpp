#include <passes/legalize/legalize_dtypes.hpp>
#include <passes/legalize/narrow_int64.hpp>
#include <passes/legalize/replace_dtypes.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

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

}  // namespace
}  // namespace lowering
