#include <lowering/targets/onert/float_to_int8.hpp>
#include <lowering/targets/onert/target.hpp>
#include <passes/shared/options.hpp>

#include "../../helpers/quantized_examples.hpp"

namespace lowering {
namespace {

TEST_CASE("Circle avoids the conversions that onert gets wrong") {
  Example g(within_steps);
  g.outputs({rounded_to(g, g.input({8}), 0.03, -20), g.make<Linear>({g.input({2, 64}), g.weight({32, 64})})});
  const LoweringOptions options{.weights = DType::Int8};
  g.lower({target_called("circle")}, options).lacks<FloatToInt8, PerChannelDequantize>();
  g.lower({target_called("tflite")}, options).has<FloatToInt8>(1).has<PerChannelDequantize>(1);
}

}  // namespace
}  // namespace lowering
