#include <lowering/eval/accuracy.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

void check_tuned(const Example& g) {
  const Tensors inputs = random_inputs(g.graph());
  const auto mismatch = difference(TunedInterpreter(g.graph())(inputs), interpret(g.graph(), inputs), 1e-5);
  INFO(mismatch.value_or(""));
  CHECK(!mismatch);
}

Samples counting_samples(Int count, Int threads = 0) {
  const Tensor values = Tensor::of_integers(iota(count * 2)).cast(DType::Float32).reshaped({count, 2});
  return Samples({{"", values}}, {threads});
}

TEST_CASE("the tuned interpreter agrees with the reference on convolutions and pools") {
  const Int stride = GENERATE(1, 2), dilation = GENERATE(1, 2), groups = GENERATE(1, 2);
  Example g;
  const Value x = g.input({2, 23, 21, 6});
  const Ints strides{stride, 1}, padding{1, 2, 0, 1}, dilations{1, dilation};
  g.output(
      g.make<NhwcConv2d>({x, g.weight({4, 3, 2, 6 / groups}), g.weight({4}), strides, padding, dilations, {0, 3}}));
  g.output(g.make<NhwcDepthwiseConv2d>({x, g.weight({1, 3, 3, 6 * groups}), {}, strides, padding, dilations}));
  g.output(g.make<NhwcMaxPool2d>({x, {3, 3}, strides, padding}));
  g.output(g.make<Conv2d>(
      {g.input({2, 6, 7, 8}), g.weight({4, 6 / groups, 2, 3}), g.weight({4}), strides, {1}, dilations, groups}));
  check_tuned(g);
}

TEST_CASE("the tuned interpreter agrees with the reference on products, broadcasts and means") {
  const bool swaps_left = GENERATE(false, true), swaps_right = GENERATE(false, true);
  Example g;
  const Value x = g.input({2, 1, 5, 5});
  const Value y = g.make<MatMul>({x, g.input(swaps_right ? Shape{3, 7, 5} : Shape{3, 5, 7}), swaps_left, swaps_right});
  g.outputs({g.make<Softmax>({y, 3}), g.make<Gelu>({y}), g.make<Sigmoid>({y}), reduce<MeanDim>(g, y, {1, 2})});
  g.outputs(
      {sub(g, g.weight({3, 1, 1}), y), mul(g, y, g.weight({7})), add(g, y, y), div(g, g.input({}), g.weight({}))});
  g.output(g.make<Linear>({y, g.weight({9, 7}), g.weight({9}), {-1, 2}}));
  g.output(g.make<Gather>({g.weight({100, 4}), 0, g.input({2}, DType::Int32)}));
  check_tuned(g);
}

TEST_CASE("the tuned interpreter agrees with the reference on weights in fewer bits") {
  const LoweringOptions options =
      GENERATE(LoweringOptions{.weights = DType::Int4}, LoweringOptions{.weights = DType::Float16},
               LoweringOptions{.dynamic = DType::Int8}, LoweringOptions{.dynamic = DType::Int4});
  Example g;
  g.output(g.make<Linear>({g.input({3, 64}), g.weight({32, 64}), g.weight({32})}));
  Graph lowered = clone(g.graph());
  target_called("tflite").lowering(options)(lowered);
  check_tuned(Example(std::move(lowered)));
}

TEST_CASE("the last quarter of the samples is held out, unless there are few") {
  Example g;
  g.output(g.make<Neg>({g.input({2})}));
  CHECK(counting_samples(9).fitted().count(g.graph()) == 7);
  CHECK(counting_samples(9).held_out().inputs(g.graph(), 0)[0].reals() == Reals{14, 15});
  CHECK(counting_samples(9).some(3).inputs(g.graph(), 2)[0].reals() == Reals{12, 13});
  CHECK(counting_samples(7).held_out().count(g.graph()) == 7);
}

TEST_CASE("signal to noise is that of the worst output, about its mean") {
  const auto shifted = [](double first, double second) {
    Example g;
    const Value x = g.input({2});
    g.outputs({add(g, x, first), add(g, x, second)});
    return clone(g.graph());
  };
  const Graph reference = shifted(100, 0);
  AccuracyMeter meter(reference, counting_samples(5, GENERATE(1, 3)));
  CHECK(meter.sqnr_db(reference) == AccuracyMeter::exact);
  // Each element is a half from its output's mean.
  CHECK(std::abs(meter.sqnr_db(shifted(100.05, 0.005)).value() - 20) < 0.01);
}

}  // namespace
}  // namespace lowering
