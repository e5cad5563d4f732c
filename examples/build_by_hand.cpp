// Builds a small classifier without PyTorch, and writes it as a TFLite file.
//
//   build_by_hand OUT.tflite
#include <iostream>
#include <lowering/backends/tflite.hpp>
#include <lowering/eval/compare.hpp>
#include <lowering/ir/print.hpp>

namespace by_hand {
using namespace lowering;

Graph classifier() {
  Random random(0);  // a real host has its own weights
  Graph graph;
  const AnyBuilder b(graph);
  const Value image = b.input("image", {1, 3, 8, 8});
  const Value filters = b.constant(random.tensor(DType::Float32, {4, 3, 3, 3}));
  const Value features = clamp(b, b.make<Conv2d>({.input = image, .weight = filters, .padding = {1}}), {0, infinity});
  b.output(b.make<Softmax>({b.make<MeanDim>({features, {2, 3}}), -1}), "probabilities");
  return graph;
}

void write(const char* path) {
  Graph graph = classifier();
  stock_lowering<TfLite>()(graph);
  FileSink sink(path);
  serialize<TfLite>(graph, sink);
  std::cout << to_string(graph) << '\n';
}

}  // namespace by_hand

int main(int argc, char** argv) try {
  lowering::require(argc == 2, {"usage: build_by_hand OUT.tflite"});
  by_hand::write(argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
