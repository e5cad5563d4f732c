#include <passes/quantize/fuse_dynamic_rounding.hpp>
#include <passes/quantize/keep_integer_weights.hpp>
#include <passes/quantize/lower_scaled_integers.hpp>
#include <passes/quantize/quantize_dynamically.hpp>
#include <passes/quantize/quantize_weights.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

constexpr testing::Checks within_int8{.tolerance = 0.03}, within_int4{.tolerance = 0.2};

/// AssignQuantizedTypes is not meant to run on its own result.
constexpr testing::Checks types_assigned_once{.second_run = false};

/// Those of the integer weights that its dynamic layers read, in order.
List<DType> weight_dtypes(const Graph& graph) {
  List<DType> dtypes;
  for (const Node* node : graph.order()) {
    if (node->is<DynamicLinear>()) dtypes.push_back(node->operand(1).dtype());
  }
  return dtypes;
}

Graph rounded_by(const QuantizeDynamically& pass, const Example& g) {
  Graph graph = clone(g.graph());
  run(pass, graph);
  return graph;
}

Value linear(Example& g, Value x, Int outputs) { return g.make<Linear>({x, g.weight({outputs, x.size(-1).fixed()})}); }

/// As torchao dequantizes, with a scale for each block of a [8, 64] weight.
Value dequantized(Example& g, Int block, double largest, double zero_point) {
  Reals integers;
  for (const Int i : iota(512)) integers.push_back(std::round(largest * std::sin(static_cast<double>(i))));
  const Ints blocks{512 / block, block};
  Value steps = cast(g, g.constant_of(blocks, integers, DType::Int8), DType::Float32);
  steps = sub(g, steps, g.constant_of({blocks[0], 1}, Reals::filled(blocks[0], zero_point)));
  Reals scales;
  for (const Int i : iota(blocks[0])) scales.push_back(static_cast<double>(i + 1) / 64);
  return reshape(g, mul(g, steps, g.constant_of({blocks[0], 1}, scales)), {8, 64});
}

TEST_CASE("integer weights go straight into layers of any rank, and into convolutions") {
  Example g(within_int8);
  for (const Shape& shape : List<Shape>{{64}, {3, 64}, {2, 1, 2, 1, 2, 64}}) g.output(linear(g, g.input(shape), 32));
  g.output(g.make<Conv2d>({g.input({1, 16, 6, 6}), g.weight({8, 16, 3, 3}), g.weight({8}), {2, 1}, {1, 1}}));
  g.lower({target_called("tflite")}, {.dynamic = DType::Int8})
      .has<DynamicLinear>(3)
      .has<DynamicConv2d>(1)
      .lacks<Linear>();
}

TEST_CASE("a tied table is one constant, for its lookup and its layer") {
  Example g(within_int8);
  const Value table = g.weight({40, 64});
  g.output(g.make<Linear>({gather(g, table, 0, g.input({1, 3}, DType::Int64)), table}));
  Graph graph = rounded_by({DType::Int8}, g);
  run(LookUpScaledRows{}, graph);
  CHECK(graph.nodes_of<LookUpRows>()[0]->operand(0) == graph.nodes_of<DynamicLinear>()[0]->operand(1));
  g.lower({target_called("tflite")}, {.dynamic = DType::Int8}).lacks<Gather, Linear>();
}

TEST_CASE("int4 spares the layer after a gate, and rows that no block divides") {
  Example g(within_int4);
  const Value x = g.input({2, 64});
  g.outputs({linear(g, mul(g, linear(g, x, 64), linear(g, x, 64)), 48), linear(g, g.input({2, 48}), 32)});
  CHECK(weight_dtypes(rounded_by({DType::Int4}, g)) == List<DType>{DType::Int4, DType::Int4, DType::Int8, DType::Int8});
  g.lower({target_called("tflite")}, {.dynamic = DType::Int4});
}

TEST_CASE("int4 spares a weight whose outliers leave their neighbours at zero") {
  Example g(within_int8);
  Reals values = Reals::filled(2048, 0.03);
  for (Int i = 0; i < values.length(); i += 32) values[i] = 1;
  g.output(g.make<Linear>({g.input({2, 64}), g.constant_of({32, 64}, values)}));
  CHECK(weight_dtypes(rounded_by({DType::Int4}, g)) == List<DType>{DType::Int8});
  Graph graph = clone(g.graph());
  const PassResult result =
      run(sequence(QuantizeWeights{.storage = DType::Int4, .spares_ruined = false}, NoteRoundingLoss{}), graph);
  CHECK(detail::join(result.notes).find("warning: rounding changes 1 of the weights") != std::string::npos);
}

TEST_CASE("without samples, a weight that rounding would ruin stays wider") {
  const double outlier = GENERATE(30, 3000);  // the first ruins int4, and the second int8 too
  Example g({.tolerance = outlier < 100 ? 0.12 : 2e-3, .second_run = false});
  Tensor weight = Random(1).tensor(DType::Float32, {32, 64});
  for (Int row = 0; row < 32; ++row) weight.set_real(row * 64, outlier);
  g.output(g.make<Linear>(
      {g.input_of({1, 64}, Random(2).tensor(DType::Float32, {64}).reals().with(0, 0)), g.constant(weight)}));
  g.lower({target_called("tflite")}, {.weights = DType::Int4})
      .has<WidenWeights>(outlier < 100 ? 0 : 1)
      .notes("stay wider");
  g.lower({target_called("tflite")}, {.dynamic = DType::Int4}).has<DynamicLinear>(outlier < 100 ? 1 : 0);

  Graph asked = clone(g.graph());
  target_called("tflite").lowering({.dynamic = DType::Int8, .min_sqnr = std::nullopt})(asked);
  CHECK(weight_dtypes(asked) == List<DType>{DType::Int8});
}

TEST_CASE("searched scales cost less than those of the extremes, and any part can be read alone") {
  const Tensor weights = Random(3).tensor(DType::Float32, {16, 128});
  const auto [integers, scales] = detail::in_int4_blocks(weights, 32);
  const Tensor rounded = detail::times_scales(integers.load(), scales.load());
  const Bytes bytes = detail::to_bytes(weights, DType::Float32);
  double searched = 0, widest = 0;
  for (const Int i : iota(weights.count())) {
    const double step = detail::widest_int4_scale(bytes.data() + i / 32 * 128, 32), x = weights.real(i);
    widest += std::pow(std::nearbyint(x / step) * step - x, 2);
    searched += std::pow(rounded.real(i) - x, 2);
  }
  CHECK(searched < 0.92 * widest);
  CHECK(integers.sliced({5, 40}, {1, 2}, {1, 1}).load().reals() == integers.load().reals().from(680).first(2));
}

TEST_CASE("a weight that is not finite, a bad block and a target without the kernels are refused") {
  Example g;
  g.output(g.make<Linear>({g.input({1, 64}), g.constant_of({32, 64}, Reals::filled(2048, 1).with(7, infinity))}));
  g.is_refused_by(QuantizeDynamically{DType::Int8}, "finite");
  g.is_refused_by(QuantizeDynamically{DType::Int4}, "finite");
  g.is_refused_by(QuantizeDynamically{DType::Int4, 48}, "a multiple of 32");
  Graph graph = clone(g.graph());
  CHECK_THROWS_AS(target_called("tosa").lowering({.dynamic = DType::Int8})(graph), Error);
}

TEST_CASE("weights that arrive as integers stay integers, exactly, on every target") {
  const Int block = GENERATE(16, 64);
  const double largest = GENERATE(7, 127), zero_point = GENERATE(0, 3);
  Example g(types_assigned_once);
  const Value weight = dequantized(g, block, largest, zero_point);
  g.outputs({g.make<Linear>({g.input({2, 64}), weight}), gather(g, weight, 0, g.input({3}, DType::Int64))});
  g.run(KeepIntegerWeights{}).has<ScaledIntegers>(1).lacks<Mul, Sub>();
  g.lower(float_targets());

  Graph graph = clone(g.graph());
  target_called("tflite").lowering({})(graph);
  for (const Node* node : graph.nodes_of<Constant>()) {
    const LazyTensor& data = Match<Constant>(*node)->data;
    if (data.count() == 512) CHECK(data.dtype() == (largest == 7 ? DType::Int4 : DType::Int8));
  }
}

/// A layer whose input is rounded to int8, at a scale of its own range over `steps`.
Example after_own_rounding(double steps, Int weight_zero_point) {
  Example g(within_int8);
  const Value x = g.input({3, 64}), zero = g.scalar(0, DType::Float32);
  const Value low = minimum(g, reduce<Amin>(g, x, {1}, true), zero),
              high = maximum(g, reduce<Amax>(g, x, {1}, true), zero);
  const Value scale = clamp(g, div(g, maximum(g, g.make<Neg>({low}), high), steps), {1e-7, infinity});
  const Value integers = clamp(g, g.make<Round>({mul(g, x, g.make<Reciprocal>({scale}))}), {-128, 127});
  const Value weight =
      g.constant(Random(2).tensor(DType::Int8, {8, 64}), share({DType::Int8, {0.5}, {weight_zero_point}}));
  g.output(g.make<Linear>({mul(g, integers, scale), weight}));
  return g;
}

TEST_CASE("rounding by the input's own range joins the layer, unless it is coarser or the weight has a zero point") {
  after_own_rounding(127.5, 0).run(FuseDynamicRounding{}).has<DynamicLinear>(1).lacks<Round>();
  after_own_rounding(7.5, 0).run(FuseDynamicRounding{}).changes_nothing();
  after_own_rounding(127.5, 2).run(FuseDynamicRounding{}).changes_nothing();
}

TEST_CASE("integer weights may be transposed, or have more axes than the target") {
  Example g(types_assigned_once);
  const Value weight = dequantized(g, 32, 7, 0);
  g.output(add(g, g.input({64, 8}), transpose(g, weight)));
  const Shape deep{2, 2, 2, 2, 2, 2, 8};
  g.output(flatten(g, mul(g, reshape(g, g.input({512}), deep), reshape(g, weight, deep))));
  g.lower(float_targets());
}

}  // namespace
}  // namespace lowering
