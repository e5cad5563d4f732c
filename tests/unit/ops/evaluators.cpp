// Evaluators against values worked out from the ops' definitions. Every test of a pass rests on them.
#include "../support.hpp"

namespace lowering {
namespace {

/// Checks the shape and the elements of one value.
void gives(const Example& g, Value value, const Ints& shape, const Reals& wanted) {
  g.output(value);
  const Tensor got = g.evaluate().back();
  CAPTURE(to_string(value.node()), to_string(got));
  REQUIRE(got.shape() == shape);
  CHECK(relative_error(got, Tensor(DType::Float64, shape, wanted)) < 1e-6);
}

/// 1, 2, 3, ...
Value counting(Example& g, const Ints& shape) {
  Reals values;
  for (const Int number : iota(1, product(shape) + 1)) values.push_back(static_cast<double>(number));
  return g.input_of(shape, values);
}

TEST_CASE("Movement ops put each element in its place") {
  Example g;
  const Value x = counting(g, {2, 3});
  gives(g, transpose(g, x), {3, 2}, {1, 4, 2, 5, 3, 6});
  gives(g, permute(g, counting(g, {2, 2, 2}), {1, 2, 0}), {2, 2, 2}, {1, 5, 2, 6, 3, 7, 4, 8});
  gives(g, slice(g, x, 1, 0, 2, 2), {2, 2}, {1, 3, 4, 6});
  gives(g, g.make<Flip>({x, 1}), {2, 3}, {3, 2, 1, 6, 5, 4});
  gives(g, cat(g, {x, counting(g, {2, 1})}, 1), {2, 4}, {1, 2, 3, 1, 4, 5, 6, 2});
  gives(g, pad(g, x, {0, 1}, {1, -2}, 9), {3, 2}, {9, 1, 9, 4, 9, 9});
  gives(g, expand(g, counting(g, {2, 1}), {2, 2}), {2, 2}, {1, 1, 2, 2});
  gives(g, gather(g, x, 1, Ints{2, 0}), {2, 2}, {3, 1, 6, 4});
  gives(g, g.make<Scatter>({x, 1, g.integers({2, 2}), counting(g, {2, 2})}), {2, 3}, {1, 2, 2, 4, 5, 4});
  gives(g, g.make<Scatter>({x, 1, g.integers({2, 2}), counting(g, {2, 2}), "sum"}), {2, 3}, {1, 2, 6, 4, 5, 13});
}

TEST_CASE("Elementwise ops round, wrap and promote as PyTorch does") {
  Example g;
  const Value x = g.input_of({4}, {-2.5, -0.5, 1.5, 2.5}), n = g.input_of({2}, {-7, 7}, DType::Int8);
  gives(g, g.make<Round>({x}), {4}, {-2, 0, 2, 2});
  gives(g, cast(g, x, DType::Int32), {4}, {-2, 0, 1, 2});
  gives(g, g.make<HardSwish>({x}), {4}, {-1.25 / 6, -1.25 / 6, 1.125, 13.75 / 6});
  gives(g, g.make<LeakyRelu>({x, 0.5}), {4}, {-1.25, -0.25, 1.5, 2.5});
  gives(g, floor_div(g, n, 2), {2}, {-4, 3});
  gives(g, trunc_div(g, n, 2), {2}, {-3, 3});
  gives(g, mul(g, n, 20), {2}, {116, -116});
  gives(g, g.make<AddTensor>({n, counting(g, {2, 1}), 0.5}), {2, 2}, {-6.5, 7.5, -6, 8});
  gives(g, g.make<Gelu>({counting(g, {1})}), {1}, {0.8413447});
  gives(g, g.make<Gelu>({counting(g, {1}), "tanh"}), {1}, {0.8411920});
}

TEST_CASE("Reductions, scans and searches") {
  Example g;
  const Value x = g.input_of({2, 3}, {1, 5, 5, 4, 0, 2});
  gives(g, g.make<Sum>({x, {0}}), {3}, {5, 5, 7});
  gives(g, g.make<Prod>({x, {1}, true}), {2, 1}, {25, 0});
  gives(g, g.make<Amin>({x, {1}}), {2}, {1, 0});
  gives(g, g.make<MeanDim>({x}), {}, {17.0 / 6});
  gives(g, g.make<Var>({x, {1}}), {2}, {16.0 / 3, 4});
  gives(g, g.make<Var>({x, {0}, 0}), {3}, {2.25, 6.25, 2.25});
  gives(g, g.make<Any>({x, Ints{}}), {2, 3}, {1, 1, 1, 1, 0, 1});
  gives(g, g.make<CumSum>({x, 1}), {2, 3}, {1, 6, 11, 4, 4, 6});
  gives(g, g.make<ArgMax>({x, 1}), {2}, {1, 0});
  gives(g, g.make_all<TopK>({x, 2})[1], {2, 2}, {1, 2, 0, 2});
  const Value points = g.input_of({2, 2}, {4, 6, 1, 2});
  gives(g, g.make<CDist>({counting(g, {1, 2}), points}), {1, 2}, {5, 0});
  gives(g, g.make<CDist>({counting(g, {1, 2}), points, infinity}), {1, 2}, {4, 0});
}

TEST_CASE("Products and convolutions") {
  Example g;
  const Value a = counting(g, {2, 2});
  gives(g, g.make<MatMul>({a, a}), {2, 2}, {7, 10, 15, 22});
  gives(g, g.make<MatMul>({a, a, true, false}), {2, 2}, {10, 14, 14, 20});
  gives(g, g.make<Linear>({a, a, g.constant_of({2}, {-6, 1}), {0, 20}}), {2, 2}, {0, 12, 5, 20});

  const Value image = counting(g, {1, 3, 3}), kernel = counting(g, {1, 1, 2, 2});
  gives(g, g.make<Conv2d>({image, kernel}), {1, 2, 2}, {37, 47, 67, 77});
  gives(g, g.make<Conv2d>({image, kernel, counting(g, {1}), {2}, {1}}), {1, 2, 2}, {5, 19, 37, 78});
  gives(g, g.make<Conv2d>({.input = image, .weight = kernel, .dilation = {2}}), {1, 1, 1}, {64});
  gives(g, g.make<Conv2dPadding>({counting(g, {1, 2, 2}), kernel, {}, {1}, "same"}), {1, 2, 2}, {30, 14, 11, 4});
  gives(g, g.make<Conv2d>({.input = counting(g, {4, 1, 1}), .weight = counting(g, {2, 2, 1, 1}), .groups = 2}),
        {2, 1, 1}, {5, 25});
  gives(g, g.make<NhwcTransposeConv2d>({counting(g, {1, 1, 2, 1}), counting(g, {1, 1, 3, 1}), {}, {1, 2}}),
        {1, 1, 5, 1}, {1, 2, 5, 4, 6});
}

TEST_CASE("Pools and resizes") {
  Example g;
  const Value image = counting(g, {1, 3, 3});
  gives(g, g.make<MaxPool2d>({.self = image, .kernel_size = {2}, .ceil_mode = true}), {1, 2, 2}, {5, 6, 8, 9});
  gives(g, g.make<MaxPool1d>({g.input_of({1, 4}, {-1, -2, -3, -4}), {2}, {1}, {1}, {2}}), {1, 4}, {-2, -1, -2, -3});
  gives(g, g.make_all<MaxPool2dWithIndices>({image, {2}, {1}})[1], {1, 2, 2}, {4, 5, 7, 8});
  gives(g, g.make<AvgPool2d>({image, {2}, {2}, {1}}), {1, 2, 2}, {0.25, 1.25, 2.75, 7});
  gives(g, g.make<AvgPool2d>({image, {2}, {2}, {1}, false, false}), {1, 2, 2}, {1, 2.5, 5.5, 7});
  gives(g, g.make<AvgPool2d>({image, {2}, {2}, {0}, true}), {1, 2, 2}, {3, 4.5, 7.5, 9});
  gives(g, g.make<AvgPool2d>({image, {3}, {}, {0}, false, true, 5}), {1, 1, 1}, {9});
  gives(g, g.make<AdaptiveAvgPool2d>({image, {1, 2}}), {1, 1, 2}, {4.5, 5.5});
  const Value row = counting(g, {1, 1, 2, 1});
  gives(g, g.make<NhwcResizeBilinear>({row, {1, 4}}), {1, 1, 4, 1}, {1, 1.25, 1.75, 2});
  gives(g, g.make<NhwcResizeBilinear>({row, {1, 4}, true}), {1, 1, 4, 1}, {1, 4.0 / 3, 5.0 / 3, 2});
}

TEST_CASE("Norms and softmax") {
  Example g;
  const Value x = g.input_of({1, 2, 2}, {1, 7, 5, -5}), gain = g.constant_of({2}, {2, 3});
  gives(g, g.make<LayerNorm>({x, {2}, gain, gain, 0}), {1, 2, 2}, {0, 6, 4, 0});
  gives(g, g.make<InstanceNorm>({x, gain, gain, 0}), {1, 2, 2}, {0, 4, 6, 0});
  gives(g, g.make<GroupNorm>({x, 1, {}, {}, 4}), {1, 2, 2}, {-0.2, 1, 0.6, -1.4});
  gives(g, g.make<RmsNorm>({x, {2}, gain, 75}), {1, 2, 2}, {0.2, 2.1, 1, -1.5});
  gives(g, g.make<BatchNorm>({x, gain, {}, gain, g.constant_of({2}, {3, 8}), 1}), {1, 2, 2}, {-1, 5, 2, -8});
  gives(g, g.make<Softmax>({g.input_of({3}, {0, std::log(3), -infinity}), 0}), {3}, {0.25, 0.75, 0});
}

TEST_CASE("Quantizing rounds halves to even, and saturates") {
  Example g;
  const Value x = g.input_of({4}, {0.25, 0.75, -100, 100});
  const Value stored = g.make<QuantizePerTensor>({x, 0.5, 1, -127, 127, DType::Int8});
  gives(g, stored, {4}, {1, 3, -127, 127});
  gives(g, g.make<DequantizePerTensor>({stored, 0.5, 1, -127, 127, DType::Int8}), {4}, {0, 1, -64, 63});
}

/// A subgraph of one number.
Subgraph function_of(const std::function<Value(AnyBuilder, Value)>& body) {
  Subgraph graph = std::make_shared<Graph>();
  const AnyBuilder b(*graph);
  b.output(body(b, b.input("x", {})));
  return graph;
}

TEST_CASE("Branches and loops run their subgraphs, which pipelines lower too") {
  Example g;
  const Value x = g.input_of({}, {3});
  const auto square = [](AnyBuilder b, Value y) { return b.make<PowScalar>({y, 2}); };
  const auto successor = [](AnyBuilder b, Value y) { return add(b, y, 1); };
  const auto is_small = [](AnyBuilder b, Value y) { return less(b, y, 50); };
  gives(g, g.make<Cond>({greater(g, x, 5), function_of(square), function_of(successor), {x}}), {}, {4});
  gives(g, g.make<WhileLoop>({function_of(is_small), function_of(square), {x}}), {}, {81});
  g.lower({target_called("tflite"), target_called("tosa")}).lacks<PowScalar>().has<Mul>(2);
}

TEST_CASE("The interpreter refuses inputs that do not fit, and indices out of range") {
  Example g;
  g.output(gather(g, g.weight({3}), 0, g.input_of({1}, {3}, DType::Int32)));
  CHECK_THROWS_WITH(g.evaluate(), says("index 3 is out of range"));
  CHECK_THROWS_WITH(interpret(g.graph(), {}), says("takes 1 inputs"));
  CHECK_THROWS_WITH(interpret(g.graph(), {Tensor(DType::Int32, {2})}), says("should be int32[1]"));
}

}  // namespace
}  // namespace lowering
