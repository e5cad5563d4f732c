#include <passes/quantize/assign_quantized_types.hpp>
#include <passes/quantize/calibrate.hpp>
#include <passes/quantize/compact_tables.hpp>
#include <passes/quantize/fold_quantize_ops.hpp>
#include <passes/quantize/lower_to_integer_arithmetic.hpp>
#include <passes/quantize/quantize_weights.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

/// Integer results are a few steps off, and the random inputs of a second run would need a second calibration.
constexpr testing::Checks within_steps{.tolerance = 0.04, .second_run = false};

Value rounded_to(Example& g, Value x, double scale, Int zero_point = 0, DType dtype = DType::Int8) {
  const auto low = static_cast<Int>(lowest_of(dtype)), high = static_cast<Int>(highest_of(dtype));
  const Value stored = g.make<QuantizePerTensor>({x, scale, zero_point, low, high, dtype});
  return g.make<DequantizePerTensor>({stored, scale, zero_point, low, high, dtype});
}

/// The example's own inputs, as its one sample.
LoweringOptions calibrating(const Tensors& inputs, DType storage = DType::Int8) {
  List<NamedTensor> arrays;
  for (const Tensor& input : inputs) arrays.push_back({"", input.reshaped(Ints{1} + input.shape())});
  return {.activations = storage, .samples = Samples(arrays)};
}

Value input_like(Example& g, const Tensor& values) { return g.input_of(values.shape(), values.reals()); }

TEST_CASE("FoldQuantizeOps turns a pair into one mark, and uint8 into int8") {
  Example g;
  g.output(rounded_to(g, g.input({3, 8}), 0.02, 100, DType::UInt8));
  g.run(FoldQuantizeOps{}).lacks<QuantizationOps>().has<FakeQuantize>(1);
}

TEST_CASE("FoldQuantizeOps keeps limits that are narrower than the dtype") {
  Example g;
  const Value stored = g.make<QuantizePerTensor>({g.input({32}), 0.1, 0, -8, 7, DType::Int8});
  g.output(g.make<DequantizePerTensor>({stored, 0.1, 0, -8, 7, DType::Int8}));
  g.run(FoldQuantizeOps{}).has<Clamp>(1).has<FakeQuantize>(1);
}

TEST_CASE("a limit one step inside the dtype's holds, and costs nothing where it cannot be passed") {
  const auto limited = [](Example& g, Value x) {
    const Value stored = g.make<QuantizePerTensor>({x, 0.1, 0, -127, 127, DType::Int8});
    return g.make<DequantizePerTensor>({stored, 0.1, 0, -127, 127, DType::Int8});
  };
  Example g({.second_run = false});
  const Value x = limited(g, g.input_of({2, 2}, {-20, -12.76, 1, 20}));
  g.output(limited(g, transpose(g, x)));
  g.run(FoldQuantizeOps{}).has<Clamp>(1).has<FakeQuantize>(2);
  g.lower(float_targets());
}

TEST_CASE("zero points keep their fractions") {
  Example g({.second_run = false});
  const Value scales = g.constant_of({2}, {0.5, 2}), zeros = g.constant_of({2}, {100.5, 7.25});
  const Value steps = g.constant_of({2, 1}, {101, 3}, DType::UInt8), x = g.input_of({2, 1}, {-1, 600});
  const Value stored = g.make<QuantizePerChannel>({x, scales, zeros, 0, 0, 255, DType::UInt8});
  for (const Value integers : {steps, stored})
    g.output(add(g, x, g.make<DequantizePerChannel>({integers, scales, zeros, 0, 0, 255, DType::UInt8})));
  const Tensors results = interpret(g.graph(), {Tensor(DType::Float32, {2, 1}, {-1, 600})});
  CHECK(results[0].reals() == Reals{-1 + 0.25, 600 - 8.5});
  CHECK(results[1].reals() == Reals{-1 - 1.25, 600 + 495.5});
  g.lower(float_targets());
}

TEST_CASE("a pair whose scales differ is not folded, but spelled out") {
  Example g;
  const Value stored = g.make<QuantizePerTensor>({g.input({32}), 0.1, 3, -128, 127, DType::Int8});
  g.outputs({stored, g.make<DequantizePerTensor>({stored, 0.2, 3, -128, 127, DType::Int8})});
  g.run(FoldQuantizeOps{}).changes_nothing();
  g.run(DecomposeQuantizeOps{}).lacks<QuantizationOps>().returns(DType::Int8);
}

TEST_CASE("a scale that is zero or not finite is refused when the node is made") {
  Example g;
  const Value x = g.input({2});
  CHECK_THROWS_AS(rounded_to(g, x, 0), Error);
  CHECK_THROWS_AS(rounded_to(g, x, infinity), Error);
}

TEST_CASE("LowerToTables looks a quantized function up") {
  const Example g = Example::of_text(R"(graph(%x: float32[64]{int8 scale 0.03 zero -5}) {
    %y: float32[64]{int8 scale 0.008 zero 2} = Tanh(self=%x)
    return %y
  })",
                                     exactly);
  g.run(LowerToTables{}).lacks<Tanh, Requantize>().has<Table>(1);
}

TEST_CASE("masked logits saturate far enough below the lowest peak, even where a step is wide") {
  const Tensor logits(DType::Float32, {2, 2}, {5000, -1e9, 0, -1e9});
  detail::Observation seen;
  seen.add(logits);
  seen.add_as_logits(logits, 1);
  const Range range = seen.needed(DType::Int8).value();
  const double step = (range.high - range.low) / 255;
  CHECK(step < 25);
  CHECK(range.low < -10 - 2 * step);
}

TEST_CASE("scales carry across data movement to an integer kernel") {
  Example g(within_steps);
  const Value x = rounded_to(g, g.input({2, 3, 4}), 0.03);
  const Value sum = add(g, transpose(g, x), reshape(g, x, {2, 4, 3}));
  g.output(rounded_to(g, flatten(g, sum), 0.05, 7));
  g.lower({target_called("tflite")}).computes_in<Add>(DType::Int8).computes_in<Permute>(DType::Int8).has<Requantize>(2);
  g.lower({target_called("tosa")}).computes_in<Permute>(DType::Int8);
}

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

TEST_CASE("an op without an integer kernel stays in float, and says why") {
  Example g(within_steps);
  g.output(rounded_to(g, g.make<Sin>({rounded_to(g, g.input({16}), 0.03)}), 0.01));
  g.lower({target_called("tflite")}).computes_in<Sin>(DType::Float32).notes("no int8 kernel");
  g.lower({target_called("tosa")}).lacks<Sin>().has<Table>(1);

  Graph graph = clone(g.graph());
  CHECK_THROWS_AS(target_called("tflite").lowering({.require_integer = true})(graph), Error);
}

TEST_CASE("AssignQuantizedTypes leaves a float graph alone") {
  Example g;
  g.output(g.make<Sin>({g.input({4})}));
  g.run(AssignQuantizedTypes{}).changes_nothing();
  g.is_refused_by(AssignQuantizedTypes{{.require_integer = true}}, "--calibrate");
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

TEST_CASE("a channel with no weight keeps its bias") {
  const Tensor x = Random(4).tensor(DType::Float32, {3, 2});
  Example g(within_steps);
  g.output(g.make<Linear>({input_like(g, x), g.constant_of({2, 2}, {1e-12, 0, 1, -1}), g.constant_of({2}, {3, 0})}));
  g.lower({target_called("tflite")}, calibrating({x})).computes_in<Linear>(DType::Int8);
}

TEST_CASE("softmax on integers, in a format that has none") {
  const Tensor x = Random(5).tensor(DType::Float32, {3, 200});
  Example g({.tolerance = 0.01, .second_run = false});
  g.output(g.make<Softmax>({input_like(g, x), 1}));
  g.lower({target_called("tosa")}, calibrating({x}, DType::Int16)).lacks<Exp>().has<FixedPointDiv>(1);
}

TEST_CASE("Ethos-U55 takes a stride of 4 as a stride of 2 and a slice") {
  const Tensor x = Random(6).tensor(DType::Float32, {1, 2, 32});
  Example g(within_steps);
  g.output(g.make<MaxPool1d>({input_like(g, x), {8}, {4}}));
  g.lower({target_called("ethos-u55")}, calibrating({x}))
      .has_at_least<Slice>(1)
      .computes_in<NhwcMaxPool2d>(DType::Int8);
  g.lower({target_called("ethos-u85")}, calibrating({x})).lacks<Slice>();
}

TEST_CASE("Calibrate names what has no usable range") {
  const Tensor x = Random(7).tensor(DType::Float32, {2});
  Example g;
  g.output(add(g, input_like(g, x), g.constant_of({2}, {0, -infinity})));
  g.is_refused_by(Calibrate{calibrating({x}).samples}, "--mask-value");
  g.is_refused_by(Calibrate{calibrating({x.reshaped({2, 1})}).samples}, "the samples of x0 have the shape [1, 2, 1]");
  g.is_refused_by(Calibrate{calibrating({Tensor(DType::Float32, {2}, {1, not_a_number})}).samples}, "x0 is not finite");
}

TEST_CASE("QuantizeWeights stores large weights in fewer bits, on every format") {
  for (const auto& [storage, tolerance] : {std::pair{DType::Int8, 0.02}, {DType::Int4, 0.2}, {DType::Float16, 1e-3}}) {
    Example g({.tolerance = tolerance, .second_run = false});
    g.output(g.make<Linear>({g.input({2, 64}), g.weight({32, 64})}));
    g.run(QuantizeWeights{storage}).changes();
    g.lower(float_targets(), {.weights = storage}).returns(DType::Float32);
  }
}

TEST_CASE("QuantizeWeights leaves small weights, and constants that are no layer's") {
  Example g;
  g.output(add(g, g.make<Linear>({g.input({64, 4}), g.weight({32, 4})}), g.weight({64, 32})));
  g.run(QuantizeWeights{}).changes_nothing();
}

TEST_CASE("Circle avoids the conversions that onert gets wrong") {
  Example g(within_steps);
  g.outputs({rounded_to(g, g.input({8}), 0.03, -20), g.make<Linear>({g.input({2, 64}), g.weight({32, 64})})});
  const LoweringOptions options{.weights = DType::Int8};
  g.lower({target_called("circle")}, options).lacks<FloatToInt8, PerChannelDequantize>();
  g.lower({target_called("tflite")}, options).has<FloatToInt8>(1).has<PerChannelDequantize>(1);
}

TEST_CASE("the passes for quantized types leave floats alone") {
  Example g;
  g.output(g.make<Tanh>({g.input({4})}));
  g.run(LowerToIntegerArithmetic{} | SplitPerChannelDequantize{} | QuantizeThroughUInt8{}).changes_nothing();
}

TEST_CASE("the vendors' targets wrap norms in composites") {
  Example g;
  const Value x = g.input({1, 4, 3, 5});
  g.outputs({g.make<RmsNorm>({x, {3, 5}}), g.make<GroupNorm>({x, 2, g.weight({4})}), g.make<GroupNorm>({x, 1})});
  g.lower({target_called("qualcomm")}).has<RmsNormComposite>(1).has<GroupNormComposite>(1);
  g.lower({target_called("exynos")}).has<RmsNormComposite>(1).lacks<GroupNormComposite>();
}

TEST_CASE("A table is rounded only if it is known to be an embedding") {
  const Tensor learned = Random(0).tensor(DType::Float32, {64, 64});
  const auto rounds = [](const Tensor& table, Value (*read)(Example&, Value)) {
    Example g({.tolerance = 0.03, .second_run = false});
    g.output(read(g, gather(g, g.constant(table), 0, g.input({4}, DType::Int32))));
    return g.run(QuantizeWeights{DType::Int8}).runs()[0].result.changed;
  };
  const auto projected = [](Example& g, Value rows) { return g.make<Linear>({rows, g.weight({2, 64})}); };
  CHECK(rounds(learned, projected));
  CHECK_FALSE(rounds(learned, [](Example& g, Value rows) { return g.make<Softmax>({rows, 1}); }));
  CHECK_FALSE(rounds(learned, [](Example& g, Value rows) { return mul(g, rows, g.input({4, 64})); }));
}

TEST_CASE("CompactTables keeps every value of a mask") {
  Example g(exactly);
  Reals mask;
  for (Int i = 0; i < Int{40} * 40; ++i) mask.push_back(i % 40 > i / 40 ? -infinity : 0.1);
  g.output(gather(g, g.constant_of({40, 40}, mask), 0, g.input({3}, DType::Int32)));
  g.run(CompactTables{}).changes();
}

TEST_CASE("A sum that would wrap in LiteRT's 16 bits stays in float") {
  for (const double scale : {0.01, 1.0}) {
    Example g(within_steps);
    const Value x = rounded_to(g, g.input_of({2}, {-3000, 2000}), 30);
    g.output(rounded_to(g, add(g, x, x), scale));
    g.lower({target_called("tflite")}).computes_in<Add>(scale < 1 ? DType::Float32 : DType::Int8);
  }
}

TEST_CASE("A mask is told from ordinary numbers by the gap between them, however large those are") {
  const auto has_a_scale = [](const Reals& values) {
    detail::Observation seen;
    seen.add(Tensor(DType::Float32, {values.length()}, values));
    return seen.needed(DType::Int8).has_value();
  };
  CHECK(has_a_scale({3000, -950, -3000}));
  CHECK(has_a_scale({0, -1e6}));
  CHECK_FALSE(has_a_scale({3000, -950, -3000, -1e6}));
  CHECK_FALSE(has_a_scale({2, -1, -1e4}));
}

TEST_CASE("An int16 function whose bend falls between the entries of its table stays in float") {
  for (const double scale : {1e-4, 0.1}) {
    Example g(within_steps);
    const Value x = rounded_to(g, g.input_of({2}, {0.7, -1.5}), scale, 0, DType::Int16);
    g.output(rounded_to(g, g.make<Tanh>({x}), 0x1p-15, 0, DType::Int16));
    g.lower({target_called("tosa")}).has<Table>(scale < 0.01 ? 1 : 0);
  }
}

}  // namespace
}  // namespace lowering
