// Programs that are calibrated and lowered on given arrays.
#pragma once

#include <passes/shared/options.hpp>

#include "../support.hpp"

namespace lowering {

inline constexpr testing::Checks unchecked{.values = false, .second_run = false};

inline Tensor normal(const Ints& shape, unsigned seed = 1) { return Random(seed).tensor(DType::Float32, shape); }

inline Tensor filled(const Ints& shape, double value, DType dtype = DType::Float32) {
  return Tensor::of_scalar(value, dtype).expanded(shape);
}

inline Samples in_order(const Tensors& arrays) {
  List<NamedTensor> unnamed;
  for (const Tensor& array : arrays) unnamed.push_back({"", array});
  return Samples(unnamed);
}

inline LoweringOptions int8_on(const Tensors& arrays) {
  return {.activations = DType::Int8, .samples = in_order(arrays)};
}

inline Graph lowered(const Graph& graph, const LoweringOptions& options, const std::string& target = "tflite") {
  Graph copy = clone(graph);
  target_called(target).lowering(options)(copy);
  return copy;
}

/// Of the first output, as a share of its range.
inline double error_on(const Tensors& inputs, const Graph& graph, const Graph& reference) {
  return relative_error(interpret(graph, inputs)[0], interpret(reference, inputs)[0]);
}

/// Gives x times `gain`, plus what the call before it gave.
inline Graph running_sum(double gain = 1) {
  Graph graph;
  const AnyBuilder b(graph);
  const Value x = b.input("x", {8}), sum = add(b, mul(b, x, gain), b.input("sum", {8}));
  b.output(sum);
  b.output(sum);
  graph.add_state({1, 1, filled({8}, 0)});
  return graph;
}

}  // namespace lowering
