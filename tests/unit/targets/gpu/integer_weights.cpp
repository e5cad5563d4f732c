#include <lowering/targets/gpu/integer_weights.hpp>

#include "../../helpers/quantized_examples.hpp"

namespace lowering {
namespace {

Value dequantized_weight(Example& g, Int zero_point) {
  const Tensor integers(DType::Int8, {2, 3}, Reals{-7, 0, 3, 100, -20, 1});
  return requantize(g, g.constant(integers, share({DType::Int8, {0.5, 0.25}, {0, zero_point}, 0})), nullptr);
}

TEST_CASE("ReadIntegerWeightsDirectly takes only weights without zero points") {
  const Int zero_point = GENERATE(0, 3);
  Example g(within_steps);
  g.output(g.make<Linear>({g.input({4, 3}), dequantized_weight(g, zero_point), g.weight({2})}));
  g.run(ReadIntegerWeightsDirectly{}).has<DynamicLinear>(zero_point == 0 ? 1 : 0);
}

TEST_CASE("A linear layer whose weight arrives as integers reads them directly on the GPU") {
  Example g(within_steps);
  Reals steps;
  for (const Int i : iota(512)) steps.push_back(static_cast<double>(i % 255 - 127));
  const Value integers = g.constant_of({2, 256}, steps, DType::Int8);
  const Value weight = mul(g, cast(g, integers, DType::Float32), g.constant_of({2, 1}, {0.5, 0.25}));
  g.output(g.make<Linear>({g.input({3, 256}), weight}));
  g.lower({target_called("tflite-gpu")}).has<DynamicLinear>(1).lacks<Requantize, Mul>();
}

TEST_CASE("ReadIntegerWeightsDirectly looks the blocks of an int4 table up as rows") {
  Example g;
  const Value table = g.constant(Tensor(DType::Int4, {2, 4}, Reals{-8, 7, 1, 2, 3, -4, 5, 6}));
  const Value scales = g.constant(Tensor(DType::Float16, {4}, Reals{1, 0.5, -2, 4}));
  g.output(g.make<LookUpRows>({table, scales, g.input_of({3}, {1, 0, 1}, DType::Int32)}));
  g.run(ReadIntegerWeightsDirectly{}).changes().lacks<LookUpInInt4>();
}

TEST_CASE("DequantizeAtRankFour keeps each row's scale") {
  Example g;
  g.output(add(g, g.input({2, 3}), dequantized_weight(g, 3)));
  g.run(DequantizeAtRankFour{}).changes().lacks<DequantizedBelowRankFour>();
}

}  // namespace
}  // namespace lowering
