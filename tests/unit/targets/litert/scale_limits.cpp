#include <lowering/targets/litert/scale_limits.hpp>

#include "../../helpers/quantized_examples.hpp"

namespace lowering {
namespace {

TEST_CASE("A sum that would wrap in LiteRT's 16 bits stays in float") {
  for (const double scale : {0.01, 1.0}) {
    Example g(within_steps);
    const Value x = rounded_to(g, g.input_of({2}, {-3000, 2000}), 30);
    g.output(rounded_to(g, add(g, x, x), scale));
    g.lower({target_called("tflite")}).computes_in<Add>(scale < 1 ? DType::Float32 : DType::Int8);
  }
}

TEST_CASE("An int16 softmax on a scale that overflows LiteRT's kernel stays in float") {
  for (const double scale : {4.0, 6.0}) {
    Example g(within_steps);
    const Value x = rounded_to(g, g.input_of({1, 2}, {-1e5, 1e5}), scale, 0, DType::Int16);
    g.output(rounded_to(g, g.make<Softmax>({x, 1}), 0x1p-15, 0, DType::Int16));
    g.lower({target_called("tflite")}).computes_in<Softmax>(scale < 5 ? DType::Int16 : DType::Float32);
  }
}

}  // namespace
}  // namespace lowering
