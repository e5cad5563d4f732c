#include <lowering/targets/qualcomm/target.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

const List<Target>& qualcomm() {
  static const List<Target> one{target_called("qualcomm")};
  return one;
}

TEST_CASE("Qualcomm's files cast through int32, read both results of a top-k, and select no bools") {
  Example g;
  const Value x = g.input({3, 8}), flags = greater(g, x, 0);
  const Value bytes = g.input_of({2}, {3, 250}, DType::UInt8);
  g.outputs({cast(g, bytes, DType::Float32), cast(g, g.input({2}, DType::Int64), DType::Bool), g.make<TopK>({x, 2}),
             g.make_all<TopK>({mul(g, x, x), 3})[1], where(g, flags, greater(g, x, 1), less(g, x, -1))});
  g.lower(qualcomm()).lacks<CastBeyondHexagon, HalfReadTopK, BoolSelect>().has<TopK>(2);
}

TEST_CASE("A quotient by a power of two is truncated, whichever way the division rounds") {
  Example g(exactly);
  g.output(trunc_div(g, g.input_of({6}, {-9, -8, -1, 0, 7, 9}, DType::Int32), 4));
  const testing::Outcome guarded = g.run(TruncateShiftedQuotients{});
  const auto shift = [](Graph& copy, const Node& node, const Values& operands) {
    return node.is<TruncDiv>() ? Values{floor_div(AnyBuilder(copy), operands[0], operands[1])}
                               : detail::copy_node(copy, node, operands);
  };
  CHECK(g.evaluate(detail::copy_graph(guarded.graph(), {.node = shift})) == g.evaluate());
}

TEST_CASE("Qualcomm's quantized files have no clamp, no int16 operator that it lacks, and no bias past int32") {
  const DType storage = GENERATE(DType::Int8, DType::Int16);
  const Tensor sample = Random(2).tensor(DType::Float32, {1, 4, 6, 6});
  Example g({.tolerance = 0.06, .second_run = false});
  const Value x = g.input_of({1, 4, 6, 6}, sample.reals());
  const Value faint = g.constant_of({4, 1, 1, 1}, {3, 1e-6, -4, 5}), bias = g.constant_of({4}, {1, 5, 0, -1});
  const Value layer = g.make<Conv2d>({.input = x, .weight = faint, .bias = bias, .groups = 4});
  g.outputs({clamp(g, layer, {0, 6}), g.make<Abs>({x}), clamp(g, g.make<Flip>({x, 2}), {0, infinity})});
  const Samples samples({{"x0", LazyTensor(sample.reshaped({1, 1, 4, 6, 6}))}});
  const testing::Outcome lowered = g.lower(qualcomm(), {.activations = storage, .samples = samples});
  lowered.lacks<QuantizedClamp, Int16BeyondHexagon>();
  for (const Node* node : lowered.graph().nodes_of<Constant>()) {
    const Tensor stored = Match<Constant>(*node)->data.load();
    for (Int i = 0; stored.dtype() == DType::Int64 && i < stored.count(); ++i)
      CHECK(std::abs(stored.integer(i)) < Int{1} << 31);
  }
}

TEST_CASE("Integer weights are dequantized by tensor, unless the file is for the NPU alone") {
  Example g({.tolerance = 0.03, .second_run = false});
  g.output(g.make<Linear>({g.input({2, 64}), g.weight({32, 64}), g.weight({32})}));
  g.lower(qualcomm(), {.weights = DType::Int8}).lacks<PerChannelDequantize, HalfLinear>().has<Requantize>(1);
  g.lower(qualcomm(), {.weights = DType::Int8, .device_only = true}).has<HalfLinear>(1).lacks<Requantize>();
}

}  // namespace
}  // namespace lowering
