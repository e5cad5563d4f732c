#include <lowering/targets/micro/target.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

Samples samples_of(const Tensor& x) { return Samples({{"x0", LazyTensor(x.reshaped(Ints{1} + x.shape()))}}); }

TEST_CASE("TFLite Micro gets no linear layer that CMSIS-NN refuses") {
  const Tensor sample = Random(2).tensor(DType::Float32, {16});
  Example g({.tolerance = 0.05, .second_run = false});
  g.output(g.make<Linear>({g.input_of({16}, sample.reals()), g.weight({8, 16})}));
  const List<Target> micro{target_called("tflite-micro")};
  g.lower(micro).lacks<LinearBeyondCmsis>().has<Linear>(1);
  g.lower(micro, {.activations = DType::Int16, .samples = samples_of(sample)})
      .lacks<Linear>()
      .computes_in<NhwcConv2d>(DType::Int16);
}

TEST_CASE("An int8 LSTM for TFLite Micro is one loop on integers, with nothing stored for each step") {
  const Int steps = 80;
  const Tensor sample = Random(2).tensor(DType::Float32, {steps, 1, 3});
  Example g({.tolerance = 0.15, .second_run = false});
  const Value zeros = g.constant_of({1, 4}, {0, 0, 0, 0});
  const Value x = g.input_of({steps, 1, 3}, sample.reals());
  g.output(g.make<Recurrent>({"lstm", x, {zeros, zeros}, g.weight({16, 3}), g.weight({16, 4})}));
  const LoweringOptions options{.activations = DType::Int8, .samples = samples_of(sample), .require_integer = true};
  const testing::Outcome lowered = g.lower({target_called("tflite-micro")}, options);
  lowered.has<WhileLoop>(1).computes_in<UpdateSlice>(DType::Int8);
  for (const Node* node : all_nodes(lowered.graph()))
    CHECK((!node->is<Constant>() || element_count(node->result().shape()).fixed() < steps));
}

}  // namespace
}  // namespace lowering
