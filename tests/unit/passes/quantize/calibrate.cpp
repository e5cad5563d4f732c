#include <passes/quantize/calibrate.hpp>

#include "../../helpers/quantized_examples.hpp"

namespace lowering {
namespace {

TEST_CASE("a norm whose variances are too far apart for one scale stays in float, unless integers are required") {
  const auto calibrated = [](double smallest, bool require_integer) {
    Example g({.values = false, .second_run = false});
    const Tensor rows(DType::Float32, {2, 1}, {smallest, 10});
    const Value x = input_like(g, rows);
    g.output(g.make<Rsqrt>({reduce<MeanDim>(g, mul(g, x, x), {1})}));
    return g.run(Calibrate{calibrating({rows}).samples, DType::Int8, require_integer});
  };
  CHECK(calibrated(7, false).has<FakeQuantize>(4).runs()[0].result.notes.empty());
  calibrated(0.1, false).has<FakeQuantize>(1).notes("stay in float");
  calibrated(0.1, true).has<FakeQuantize>(4).notes("may be far off");
}

TEST_CASE("calibrating gives each piece of a layer norm its own scale") {
  const Tensor x = Random(3).tensor(DType::Float32, {4, 32});
  for (const DType storage : {DType::Int8, DType::Int16}) {
    Example g({.tolerance = storage == DType::Int8 ? 0.04 : 0.005, .second_run = false});
    g.output(g.make<LayerNorm>({input_like(g, x), {32}, g.weight({32}), g.weight({32})}));
    g.lower({target_called("tflite"), target_called("circle"), target_called("exynos")}, calibrating({x}, storage))
        .computes_in<Rsqrt>(storage);
    g.lower({target_called("tosa"), target_called("ethos-u85")}, calibrating({x}, storage))
        .lacks<Rsqrt>()
        .has<Table>(1);
  }
}

TEST_CASE("an int16 logarithm that its table would spoil is refused where it may not stay in float") {
  const auto lowered_log = [](const Tensor& x) {
    Example g({.values = false, .second_run = false});
    g.output(g.make<Log>({input_like(g, x)}));
    LoweringOptions options = calibrating({x}, DType::Int16);
    options.require_integer = true;
    Graph graph = clone(g.graph());
    target_called("tflite").lowering(options)(graph);
    return interpret(graph, {x})[0];
  };
  CHECK(std::abs(lowered_log(Tensor(DType::Float32, {4}, {0.5, 1, 2, 4})).real(0) - std::log(0.5)) < 0.001);
  // All but the last lie before the table's second entry.
  CHECK_THROWS_WITH(lowered_log(Tensor(DType::Float32, {5}, {0.002, 0.5, 1, 1.1, 400})), says("dB"));
}

TEST_CASE("A tensor that holds an infinity stays in float, and what follows is quantized") {
  const Tensor x = Random(7).tensor(DType::Float32, {2, 4});
  Example g({.tolerance = 0.05, .second_run = false});
  const Value decays = g.make<Exp>({add(g, input_like(g, x), g.constant_of({4}, {0, -infinity, 0, 0}))});
  g.output(g.make<Linear>({decays, g.weight({3, 4})}));
  g.lower({target_called("tflite")}, calibrating({x})).computes_in<Linear>(DType::Int8);
}

TEST_CASE("Calibrate names what has no usable range") {
  const Tensor x = Random(7).tensor(DType::Float32, {2});
  Example g;
  g.output(add(g, input_like(g, x), g.constant_of({2}, {0, -infinity})));
  g.is_refused_by(Calibrate{calibrating({x.reshaped({2, 1})}).samples}, "the samples of x0 have the shape [1, 2, 1]");
  g.is_refused_by(Calibrate{calibrating({Tensor(DType::Float32, {2}, {1, not_a_number})}).samples}, "x0 is not finite");
}

}  // namespace
}  // namespace lowering
