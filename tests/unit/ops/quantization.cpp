#include <ops/quantization.hpp>

#include "../helpers/quantized_examples.hpp"

namespace lowering {
namespace {

TEST_CASE("zero points keep their fractions") {
  Example g({.second_run = false});
  const Value scales = g.constant_of({2}, {0.5, 2}), zeros = g.constant_of({2}, {100.5, 7.25});
  const Value steps = g.constant_of({2, 1}, {101, 3}, DType::UInt8), x = g.input_of({2, 1}, {-1, 600});
  const Value stored = g.make<QuantizePerChannel>({x, scales, zeros, 0, 0, 255, DType::UInt8});
  for (const Value integers : {steps, stored})
    g.output(add(g, x, g.make<DequantizePerChannel>({integers, scales, zeros, 0, 0, 255, DType::UInt8})));
  const Tensors results = interpret(g.graph(), {Tensor(DType::Float32, {2, 1}, {-1, 600})});
  CHECK(results[0].reals() == Reals{-1 + 0.25, 600 - 8.5});
  CHECK(results[1].reals() == Reals{-1 - 1.25, 600 + 495.5});
  g.lower(float_targets());
}

TEST_CASE("a scale that is zero or not finite is refused when the node is made") {
  Example g;
  const Value x = g.input({2});
  CHECK_THROWS_AS(rounded_to(g, x, 0), Error);
  CHECK_THROWS_AS(rounded_to(g, x, infinity), Error);
}

}  // namespace
}  // namespace lowering
