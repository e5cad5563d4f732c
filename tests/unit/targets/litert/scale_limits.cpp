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

}  // namespace
}  // namespace lowering
