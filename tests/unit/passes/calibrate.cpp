// Each method must measure as a gain on samples that it has not seen.
#include <passes/quantize/calibrate_to_accuracy.hpp>
#include <passes/quantize/equalize_channels.hpp>
#include <passes/quantize/moderate_masks.hpp>
#include <passes/quantize/multiply_by_reciprocals.hpp>
#include <passes/quantize/prescale_norms.hpp>
#include <passes/quantize/quantize_dynamically.hpp>
#include <passes/quantize/quantize_weights.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

constexpr testing::Checks same_floats{.tolerance = 1e-4, .second_run = false};

/// Normal numbers, of which `change(index, number)` makes the elements.
Samples drawn(const Ints& shape, const std::function<double(Int, double)>& change, Int seed = 1, Int threads = 0) {
  Tensor values = Random(static_cast<unsigned>(seed)).tensor(DType::Float32, Ints{8} + shape);
  for (Int i = 0; i < values.count(); ++i) values.set_real(i, change(i, values.real(i)));
  return Samples({{"", values}}, {threads});
}

double as_drawn(Int /*index*/, double x) { return x; }

template <class... Passes>
double sqnr_after(const Example& g, const Samples& unseen, const Passes&... passes) {
  Graph graph = clone(g.graph());
  (run(passes, graph), ...);
  return AccuracyMeter(g.graph(), unseen).sqnr_db(graph).value();
}

IntegerKernels litert_kernels() {
  using Ops = Set<ScaleKeepingOps, Add, Sub, Mul, Abs, Rsqrt, MeanDim, Linear>;
  return integer_kernels<Ops, Ops>(true);
}

AssignQuantizedTypes assigned() { return {{litert_kernels(), true}}; }

Value layer_in(Example& g, const std::string& module, Value x, Int outputs) {
  const SharedSource source = std::make_shared<const Source>(Source{"linear", "", "", module});
  const Value weight = g.weight({outputs, x.size(-1).fixed()}), bias = g.weight({outputs});
  return AnyBuilder(const_cast<Graph&>(g.graph()), source).make<Linear>({x, weight, bias});  // NOLINT(*-const-cast)
}

Value rms_normed(Example& g, Value x) {
  return mul(g, x, g.make<Rsqrt>({add(g, reduce<MeanDim>(g, mul(g, x, x), {1}), 1e-6)}));
}

TEST_CASE("a histogram gives the exact range, and cuts off only what is too rare to be worth its steps") {
  Tensor values = Random(1).tensor(DType::Float32, {200000});
  values.set_real(0, 12);
  values.set_real(1, -6);
  detail::Histogram histogram;
  const Range whole = histogram.add(values);
  CHECK(whole == Range{-6, 12});
  const Range best = histogram.least_error_range(whole);
  const auto squared_error = [&](Range range) {
    const Tensor rounded = detail::snapped(values, *detail::quantization_for(range, DType::Int8));
    double sum = 0;
    for (Int i = 0; i < values.count(); ++i) sum += std::pow(rounded.real(i) - values.real(i), 2);
    return sum;
  };
  CHECK(squared_error(best) < 0.75 * squared_error(whole));
  values.set_real(2, not_a_number);
  CHECK(!detail::is_finite(histogram.add(values)));
}

TEST_CASE("a term under a ReLU needs no range below what cancels the other") {
  Example g;
  const Value x = g.input({64, 8});
  const Value term = g.make<Linear>({x, g.weight({8, 8}), g.constant_of({8}, {-200, 0, 0, 0, 0, 0, 0, 0})});
  g.output(g.make<Clamp>({add(g, term, x), {0, infinity}}));
  const Samples samples = drawn({64, 8}, &as_drawn);
  CHECK(detail::Ranges(g.graph(), samples).needed(term, DType::Int8).value().low > -6);
  CHECK(sqnr_after(g, drawn({64, 8}, &as_drawn, 2), Calibrate{samples}, assigned()) > 30);
}

TEST_CASE("error feedback gains where inputs go together, in every scheme") {
  Example g;
  const Value mixed = g.make<MatMul>({g.input({64, 4}), g.weight({4, 64})});
  g.output(g.make<Linear>({mixed, g.weight({32, 64})}));
  const Samples samples = drawn({64, 4}, &as_drawn), unseen = drawn({64, 4}, &as_drawn, 2);
  const double nearest = sqnr_after(g, unseen, QuantizeWeights{});
  CHECK(sqnr_after(g, unseen, RoundWeights{samples}) > nearest + 5);
  CHECK(sqnr_after(g, unseen, QuantizeWeights{DType::Int8, samples}) > nearest + 5);
  CHECK(sqnr_after(g, unseen, QuantizeWeights{DType::Int4, samples}) >
        sqnr_after(g, unseen, QuantizeWeights{DType::Int4}) + 5);
  CHECK(sqnr_after(g, unseen, QuantizeDynamically{DType::Int4, 32, samples}) >
        sqnr_after(g, unseen, QuantizeDynamically{DType::Int4}) + 5);
}

TEST_CASE("a bias makes up for the mean of its weight's errors") {
  const Int groups = GENERATE(1, 2, 128);
  Example g;
  const Value x = g.input({1, 5, 5, 128}), bias = g.weight({128});
  const Value y = groups == 128 ? g.make<NhwcDepthwiseConv2d>({x, g.weight({1, 3, 3, 128}), bias})
                                : g.make<NhwcConv2d>({x, g.weight({128, 3, 3, 128 / groups}), bias});
  g.outputs({y, add(g, x, bias)});  // a bias that something else reads is corrected too
  const auto offset = [](Int i, double each) { return each + static_cast<double>(i % 128 % 7 * 10); };
  const Samples unseen = drawn({1, 5, 5, 128}, offset, 2);
  CHECK(sqnr_after(g, unseen, RoundWeights{drawn({1, 5, 5, 128}, offset)}) >
        sqnr_after(g, unseen, QuantizeWeights{}) + 15);
}

TEST_CASE("fitted weights do not depend on the number of threads") {
  Example g;
  g.output(layer_in(g, "", layer_in(g, "", g.input({300, 16}), 40), 8));
  const auto text_with = [&](Int threads) {
    Graph graph = clone(g.graph());
    run(RoundWeights{drawn({300, 16}, &as_drawn, 1, threads)}, graph);
    return to_text(graph);
  };
  CHECK(text_with(1) == text_with(3));
}

TEST_CASE("EqualizeChannels moves an outlying channel from one layer into the next") {
  Example g(same_floats);
  const Value x = g.input({128, 8});
  Tensor first = Random(2).tensor(DType::Float32, {16, 8}), second = Random(3).tensor(DType::Float32, {8, 16});
  for (Int i = 0; i < 8; ++i) {
    first.set_real(i, first.real(i) * 50);
    second.set_real(i * 16, second.real(i * 16) / 50);
  }
  const Range bounds = GENERATE(Range{0, infinity}, Range{0, 60});
  g.output(g.make<Linear>({g.make<Linear>({x, g.constant(first), g.weight({16}), bounds}), g.constant(second)}));
  const Samples samples = drawn({128, 8}, &as_drawn), unseen = drawn({128, 8}, &as_drawn, 2);
  if (bounds.high != infinity) {  // a factor would move the bound
    g.run(EqualizeChannels{samples}).changes_nothing();
    return;
  }
  g.run(EqualizeChannels{samples}).changes().lacks<Mul>();
  CHECK(sqnr_after(g, unseen, EqualizeChannels{samples}, Calibrate{samples}, assigned()) >
        sqnr_after(g, unseen, Calibrate{samples}, assigned()) + 8);
}

TEST_CASE("EqualizeChannels moves outliers into a norm, or into a Mul if something else reads the norm") {
  const bool is_shared = GENERATE(false, true);
  Example g(same_floats);
  const Reals gains = Reals::filled(32, 1).with(3, 60);
  const Value normed = add(g, mul(g, rms_normed(g, g.input({128, 32})), g.constant_of({32}, gains)), g.weight({32}));
  Tensor weight = Random(2).tensor(DType::Float32, {8, 32});
  for (Int row = 0; row < 8; ++row) weight.set_real(row * 32 + 3, 0.01);
  g.output(g.make<Linear>({normed, g.constant(weight)}));
  if (is_shared) g.output(normed);
  const Samples samples = drawn({128, 32}, &as_drawn), unseen = drawn({128, 32}, &as_drawn, 2);
  const EqualizeChannels equalize{samples, DType::Int8, true};
  g.run(equalize).changes().has<Mul>(is_shared ? 4 : 3);
  const Calibrate calibrate{.samples = samples, .kernels = litert_kernels()};
  CHECK(sqnr_after(g, unseen, equalize, calibrate, assigned()) > sqnr_after(g, unseen, calibrate, assigned()) + 8);
}

TEST_CASE("a norm over rows of very different sizes is prescaled, and computes in int16") {
  Example g(same_floats);
  g.output(layer_in(g, "", rms_normed(g, g.input({16, 64})), 8));
  const auto spiked = [](Int i, double x) { return i % 1024 == 5 ? 150 : x; };
  const Samples samples = drawn({16, 64}, spiked), unseen = drawn({16, 64}, spiked, 2);
  g.run(PrescaleNorms{samples}).changes();
  g.run(PrescaleNorms{drawn({16, 64}, &as_drawn)}).changes_nothing();
  const Calibrate narrow{samples, DType::Int8, true}, mixed{samples, DType::Int8, true, {}, litert_kernels()};
  CHECK(sqnr_after(g, unseen, PrescaleNorms{samples}, mixed, assigned()) > 30);
  CHECK(sqnr_after(g, unseen, narrow, assigned()) < 10);

  const Example loose(clone(g.graph()), {.values = false, .second_run = false});
  const LoweringOptions options{.activations = DType::Int8, .samples = samples, .require_integer = true};
  loose.lower({target_called("tflite")}, options).computes_in<Rsqrt>(DType::Int16).computes_in<Linear>(DType::Int8);
  Graph for_npu = clone(g.graph());
  target_called("ethos-u85").lowering(options)(for_npu);
  CHECK(for_npu.inputs()[0].type().storage() == DType::Int8);
  CHECK(for_npu.output_values()[0].type().storage() == DType::Int8);
}

TEST_CASE("ModerateMasks makes a computed mask finite, unless a row is masked whole") {
  const auto masked = [](double below) {
    Example g(same_floats);
    const Value x = g.input_of({2, 3}, {1, -2, 3, -1, 2, -3});
    const Value mask = mul(g, cast(g, greater(g, g.scalar(below, DType::Float32), x), DType::Float32), -3e38);
    g.output(g.make<Softmax>({add(g, x, mask), 1}));
    return g.run(ModerateMasks{Samples({{"", Tensor(DType::Float32, {1, 2, 3}, {1, -2, 3, -1, 2, -3})}})});
  };
  masked(0).changes().notes("masks are -38");
  masked(2.5).changes_nothing();
}

TEST_CASE("MultiplyByReciprocals takes only divisors whose reciprocals float32 holds") {
  Example g(same_floats);
  const Value x = g.input({3, 2});
  for (const double divisor : {127.5, 0.0, 3e38}) g.output(g.make<Div>({x, g.constant_of({2}, {-3, divisor})}));
  g.run(MultiplyByReciprocals{}).has<Mul>(1).has<Div>(2);
}

TEST_CASE("a pattern names a module with all inside it") {
  CHECK(detail::names_module("blocks.1", "blocks.1.attn.qkv"));
  CHECK(!detail::names_module("blocks.1", "blocks.10.attn"));
  CHECK(detail::names_module("*.attn", "model.blocks.10.attn.qkv"));
  CHECK(detail::names_module("blocks.?.mlp", "blocks.3.mlp"));
  CHECK(!detail::names_module("attn", "blocks.1.attn"));
  CHECK(detail::names_module("*", ""));
}

/// Three layers, of which the second reads a tensor that int8 cannot hold.
struct ThreeLayers {
  Example g{{.values = false, .second_run = false}};
  Samples samples = drawn({64, 32}, &as_drawn);

  ThreeLayers() {
    const Value x = g.input({64, 32}), plain = layer_in(g, "a.plain", x, 32);
    const Value delicate = layer_in(g, "a.delicate", mul(g, mul(g, x, x), mul(g, x, x)), 32);
    g.outputs({plain, layer_in(g, "b", x, 32), g.make<Tanh>({mul(g, delicate, 0.05)})});
  }

  List<DType> storages(const LoweringOptions& options, const std::string& target = "tflite") const {
    const testing::Outcome lowered = g.lower({target_called(target)}, options);
    List<DType> found;
    for (const std::string module : {"a.plain", "b", "a.delicate"}) {
      for (const Node* node : lowered.graph().order()) {
        if (is_any<Linear, DynamicLinear>(*node) && node->source()->module == module)
          found.append({node->operand(0).type().storage(), node->operand(1).type().storage()});
      }
    }
    return found;
  }
};

TEST_CASE("the user decides by layer, and the last pattern counts") {
  using enum DType;
  const ThreeLayers net;
  const LayerSchemes layers{{"a", Scheme::Float}, {"*.delicate", Scheme::Int16}};
  CHECK(net.storages({.activations = Int8, .samples = net.samples, .layers = layers}) ==
        List<DType>{Float32, Float32, Int8, Int8, Int16, Int8});
  CHECK(net.storages({.activations = Int8, .samples = net.samples, .layers = {{"b", Scheme::DynamicInt4}}}) ==
        List<DType>{Int8, Int8, Float32, Int4, Int8, Int8});
  CHECK(net.storages({.dynamic = Int8, .layers = {{"b", Scheme::Float}}}) ==
        List<DType>{Float32, Int8, Float32, Float32, Float32, Int8});
  CHECK(net.storages({.layers = {{"b", Scheme::DynamicInt8}}}) ==
        List<DType>{Float32, Float32, Float32, Int8, Float32, Float32});
  CHECK_THROWS_AS(net.storages({.layers = layers}), Error);
}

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
  CHECK(sqnr_after(net.g, net.samples, QuantizeWeights{Int4, net.samples}) < 25);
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

TEST_CASE("integers go into a quantized graph, and the top values come out, with no float step") {
  const DType dtype = GENERATE(DType::UInt8, DType::Bool, DType::Int32);
  const Tensor values(dtype, {2, 3}, {0, 200, 31, 255, 7, 0});
  Example g({.tolerance = 0.01, .second_run = false});
  const Value scaled = mul(g, cast(g, g.input_of({2, 3}, values.reals(), dtype), DType::Float32), 0.01);
  g.output(scaled);
  const LoweringOptions options{
      .activations = DType::Int8, .samples = Samples({{"", values.reshaped({1, 2, 3})}}), .require_integer = true};
  g.lower({target_called("tosa"), target_called("exynos")}, options).changes();
  g.output(g.make<TopK>({scaled, 2}));
  g.lower({target_called("tflite")}, options).computes_in<TopK>(DType::Int8);
}

}  // namespace
}  // namespace lowering
