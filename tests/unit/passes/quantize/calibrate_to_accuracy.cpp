#include <passes/quantize/calibrate_to_accuracy.hpp>
#include <passes/quantize/quantize_weights.hpp>
#include <passes/shared/options.hpp>

#include "../../helpers/measured_layers.hpp"

namespace lowering {
namespace {

TEST_CASE("for a promised accuracy, only the layer that costs most moves") {
  using enum DType;
  const ThreeLayers net;
  LoweringOptions options{.activations = Int8, .samples = net.samples, .min_sqnr = 30};
  CHECK(net.storages(options) == List<DType>{Int8, Int8, Int8, Int8, Float32, Int8});
  options.require_integer = true;
  CHECK(net.storages(options) == List<DType>{Int8, Int8, Int8, Int8, Int16, Int8});
  net.g.is_refused_by(CalibrateToAccuracy{net.samples, 80, {Scheme::Int8, Scheme::Int16}, {litert_kernels()}},
                      "out of reach");

  const QuantizeWeights to_accuracy{Int4, net.samples, {}, 30};
  CHECK(sqnr_after(net.g, net.samples, QuantizeWeights{{Int4, net.samples}}) < 25);
  CHECK(sqnr_after(net.g, net.samples, to_accuracy) > 30);
  net.g.run(to_accuracy).notes("are in weights-int8");
}

TEST_CASE("on a CPU, a promised accuracy makes the layers beside a float norm dynamic, and keeps a table in int8") {
  Example g({.values = false, .second_run = false});
  Tensor table = Random(2).tensor(DType::Float32, {64, 64});
  const Value rows = gather(g, g.constant(table), 0, g.input_of({4}, {0, 9, 33, 63}, DType::Int32));
  const Value gains = g.constant_of({64}, Reals::filled(64, 1).with(5, 100));
  g.output(layer_in(g, "", rms_normed(g, mul(g, rows, gains)), 32));
  const Samples samples({{"", Tensor(DType::Int32, {1, 4}, {0, 9, 33, 63})}});
  const LoweringOptions options{.activations = DType::Int8, .samples = samples, .min_sqnr = 16};
  g.lower({target_called("tflite")}, options).has<DynamicLinear>(1).computes_in<Gather>(DType::Int8);
}

/// Stands for a later pass that adds noise, but only where a layer is in int8.
struct CoarsenInt8Layers {
  using emits = Set<Requantize, Mul>;

  PassResult operator()(Graph& graph) const {
    const auto is_int8 = [](const Node* layer) { return layer->result().type().storage() == DType::Int8; };
    if (ranges::none_of(graph.nodes_of<Linear>(), is_int8)) return {};
    graph.set_output(0, mul(Builder<emits>(graph), graph.output_values()[0], 2));
    return {true};
  }
};

TEST_CASE("the search measures the graph that the later passes make") {
  const ThreeLayers net;
  const CalibrateToAccuracy search{net.samples, 3, {Scheme::Int8, Scheme::Float}, {litert_kernels(), true}, {}, true};
  CHECK(sqnr_after(net.g, net.samples, search | assigned() | CoarsenInt8Layers{}) > 3);
}

}  // namespace
}  // namespace lowering
