#include <passes/quantize/assign_quantized_types.hpp>
#include <passes/quantize/keep_integer_weights.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

/// AssignQuantizedTypes is not meant to run on its own result.
constexpr testing::Checks types_assigned_once{.second_run = false};

/// As torchao dequantizes, with a scale for each block of a [8, 64] weight.
Value dequantized(Example& g, Int block, double largest, double zero_point) {
  Reals integers;
  for (const Int i : iota(512)) integers.push_back(std::round(largest * std::sin(static_cast<double>(i))));
  const Ints blocks{512 / block, block};
  Value steps = cast(g, g.constant_of(blocks, integers, DType::Int8), DType::Float32);
  steps = sub(g, steps, g.constant_of({blocks[0], 1}, Reals::filled(blocks[0], zero_point)));
  Reals scales;
  for (const Int i : iota(blocks[0])) scales.push_back(static_cast<double>(i + 1) / 64);
  return reshape(g, mul(g, steps, g.constant_of({blocks[0], 1}, scales)), {8, 64});
}

TEST_CASE("weights that arrive as integers stay integers, exactly") {
  const Int block = GENERATE(16, 64);
  const double largest = GENERATE(7, 127), zero_point = GENERATE(0, 3);
  Example g(types_assigned_once);
  const Value weight = dequantized(g, block, largest, zero_point);
  g.outputs({g.make<Linear>({g.input({2, 64}), weight}), gather(g, weight, 0, g.input({3}, DType::Int64))});
  g.run(KeepIntegerWeights{}).has<ScaledIntegers>(1).lacks<Mul, Sub>();
  // The interpreter rounds a DynamicLinear's input, as a CPU does. The tests of devices run it on the GPU, which does
  // not.
  List<Target> targets = float_targets();
  targets.erase_if([](const Target& target) { return target.name == "tflite-gpu"; });
  g.lower(targets);

  Graph graph = clone(g.graph());
  target_called("tflite").lowering({})(graph);
  for (const Node* node : graph.nodes_of<Constant>()) {
    const LazyTensor& data = Match<Constant>(*node)->data;
    if (data.count() == 512) CHECK(data.dtype() == (largest == 7 ? DType::Int4 : DType::Int8));
  }
}

TEST_CASE("integer weights may be transposed, or have more axes than the target") {
  Example g(types_assigned_once);
  const Value weight = dequantized(g, 32, 7, 0);
  g.output(add(g, g.input({64, 8}), transpose(g, weight)));
  const Shape deep{2, 2, 2, 2, 2, 2, 8};
  g.output(flatten(g, mul(g, reshape(g, g.input({512}), deep), reshape(g, weight, deep))));
  g.lower(float_targets());
}

}  // namespace
}  // namespace lowering
