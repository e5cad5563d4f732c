#include <passes/quantize/assign_quantized_types.hpp>
#include <passes/shared/options.hpp>

#include "../../helpers/quantized_examples.hpp"

namespace lowering {
namespace {

TEST_CASE("integers go into a quantized graph, and the top values come out, with no float step") {
  const DType dtype = GENERATE(DType::UInt8, DType::Bool, DType::Int32);
  const Tensor values(dtype, {2, 3}, {0, 200, 31, 255, 7, 0});
  Example g({.tolerance = 0.01, .second_run = false});
  const Value scaled = mul(g, cast(g, g.input_of({2, 3}, values.reals(), dtype), DType::Float32), 0.01);
  g.output(scaled);
  const LoweringOptions options{
      .activations = DType::Int8, .samples = Samples({{"", values.reshaped({1, 2, 3})}}), .require_integer = true};
  g.lower({target_called("tosa"), target_called("exynos")}, options).changes();
  g.output(g.make<TopK>({scaled, 2}));
  g.lower({target_called("tflite")}, options).computes_in<TopK>(DType::Int8);
}

TEST_CASE("scales carry across data movement to an integer kernel") {
  Example g(within_steps);
  const Value x = rounded_to(g, g.input({2, 3, 4}), 0.03);
  const Value sum = add(g, transpose(g, x), reshape(g, x, {2, 4, 3}));
  g.output(rounded_to(g, flatten(g, sum), 0.05, 7));
  g.lower({target_called("tflite")}).computes_in<Add>(DType::Int8).computes_in<Permute>(DType::Int8).has<Requantize>(2);
  g.lower({target_called("tosa")}).computes_in<Permute>(DType::Int8);
}

TEST_CASE("an op without an integer kernel stays in float, and says why") {
  Example g(within_steps);
  g.output(rounded_to(g, g.make<Sin>({rounded_to(g, g.input({16}), 0.03)}), 0.01));
  g.lower({target_called("tflite")}).computes_in<Sin>(DType::Float32).notes("no int8 kernel");
  g.lower({target_called("tosa")}).lacks<Sin>().has<Table>(1);

  Graph graph = clone(g.graph());
  CHECK_THROWS_AS(target_called("tflite").lowering({.require_integer = true})(graph), Error);
}

TEST_CASE("a clamp whose result is not rounded keeps a bound that lies between two steps") {
  for (const double scale : {2.0, 33.0}) {
    Example g({.second_run = false});
    g.output(g.make<Clamp>({rounded_to(g, g.input_of({3}, {-70, 4, 70}), scale), {0, 6}}));
    const auto lowered = g.lower({target_called("tflite")});
    lowered.computes_in<Clamp>(scale == 2 ? DType::Int8 : DType::Float32);
    CHECK(g.evaluate(lowered.graph())[0].real(2) == 6);
  }
}

TEST_CASE("AssignQuantizedTypes leaves a float graph alone") {
  Example g;
  g.output(g.make<Sin>({g.input({4})}));
  g.run(AssignQuantizedTypes{}).changes_nothing();
  g.is_refused_by(AssignQuantizedTypes{{.require_integer = true}}, "--calibrate");
}

TEST_CASE("a channel with no weight keeps its bias") {
  const Tensor x = Random(4).tensor(DType::Float32, {3, 2});
  Example g(within_steps);
  g.output(g.make<Linear>({input_like(g, x), g.constant_of({2, 2}, {1e-12, 0, 1, -1}), g.constant_of({2}, {3, 0})}));
  g.lower({target_called("tflite")}, calibrating({x})).computes_in<Linear>(DType::Int8);
}

}  // namespace
}  // namespace lowering
