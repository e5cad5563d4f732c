#include <lowering/targets/gpu/misread_weights.hpp>

#include "../../helpers/quantized_examples.hpp"

namespace lowering {
namespace {

TEST_CASE("RespellMisreadWeights keeps the values of layers whose weights are computed") {
  Example g;
  const Value image = g.input({1, 5, 5, 4});
  g.outputs({g.make<NhwcConv2d>({image, g.input({6, 3, 3, 2}), g.weight({6})}),
             g.make<NhwcDepthwiseConv2d>({image, g.input({1, 3, 3, 8}), g.weight({8})}),
             g.make<Linear>({image, g.input({3, 4}), g.weight({3}), {0, infinity}})});
  g.run(RespellMisreadWeights{})
      .lacks<GroupsThatTheGpuSkips>()
      .lacks<MultiplierThatTheGpuSkips>()
      .lacks<BiasThatTheGpuSkips>();
}

TEST_CASE("RespellMisreadWeights keeps the values of a narrow table") {
  const DType dtype = GENERATE(DType::Int8, DType::UInt8, DType::Int16);
  Example g;
  const Value table = g.constant(Tensor(dtype, {3}, Reals{lowest_of(dtype), 5, highest_of(dtype)}));
  g.output(gather(g, table, 0, g.input_of({4}, {2, 0, 1, 2}, DType::Int32)));
  g.run(RespellMisreadWeights{}).changes().lacks<NarrowTable>();
}

TEST_CASE("An int8 convolution of one cell has neither strides nor groups in a TFLite file") {
  Example g(within_steps);
  const Tensor image = Random(1).tensor(DType::Float32, {1, 5, 6, 4});
  g.output(g.make<NhwcConv2d>({input_like(g, image), g.weight({6, 1, 1, 2}), g.weight({6}), {2, 3}}));
  g.lower({target_called("tflite")}, calibrating({image}))
      .has<NhwcConv2d>(2)
      .has<NhwcDepthwiseConv2d>(1)
      .lacks<StrideThatTheGpuSkips>();
}

}  // namespace
}  // namespace lowering
