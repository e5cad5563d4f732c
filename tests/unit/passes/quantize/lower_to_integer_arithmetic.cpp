#include <lowering/targets/onert/float_to_int8.hpp>
#include <passes/quantize/legalize_conversions.hpp>
#include <passes/quantize/lower_to_integer_arithmetic.hpp>

#include "../../helpers/quantized_examples.hpp"

namespace lowering {
namespace {

TEST_CASE("a clamp that the scale does already is dropped") {
  const Int zero_point = GENERATE(-128, -127);
  const SharedQuantization q = share({DType::Int8, {0.02}, {zero_point}});
  Example g({.second_run = false});
  g.output(g.make<Clamp>({requantize(g, g.input({64}), q), {0, 6}}, q));
  g.run(LowerToIntegerArithmetic{}).has<Clamp>(zero_point == -128 ? 0 : 1);
}

TEST_CASE("softmax on integers, in a format that has none") {
  const Tensor x = Random(5).tensor(DType::Float32, {3, 200});
  Example g({.tolerance = 0.01, .second_run = false});
  g.output(g.make<Softmax>({input_like(g, x), 1}));
  g.lower({target_called("tosa")}, calibrating({x}, DType::Int16)).lacks<Exp>().has<FixedPointDiv>(1);
}

TEST_CASE("softmax on integers cuts off gaps that would overflow when they are rescaled") {
  const auto [storage, scale, cuts] =
      GENERATE(std::tuple{DType::Int8, 4.0, 0U}, std::tuple{DType::Int8, 3e4, 1U}, std::tuple{DType::Int16, 4.0, 1U});
  Example g({.tolerance = 0.01, .second_run = false});
  const double peak = 100 * scale;
  const Value x = rounded_to(g, g.input_of({1, 4}, {peak, peak - scale, -peak, peak}), scale, 0, storage);
  g.output(rounded_to(g, g.make<Softmax>({x, 1}), 0x1p-7, 0, storage));
  g.lower({target_called("tosa")}).lacks<Exp>().has<Maximum>(cuts);
}

TEST_CASE("the passes for quantized types leave floats alone") {
  Example g;
  g.output(g.make<Tanh>({g.input({4})}));
  g.run(LowerToIntegerArithmetic{} | SplitPerChannelDequantize{} | QuantizeThroughUInt8{}).changes_nothing();
}

}  // namespace
}  // namespace lowering
