#include <passes/quantize/note_rounding_loss.hpp>
#include <passes/quantize/quantize_weights.hpp>

#include "../../helpers/integer_weights.hpp"

namespace lowering {
namespace {

/// Those of the integer weights that its dynamic layers read, in order.
List<DType> weight_dtypes(const Graph& graph) {
  List<DType> dtypes;
  for (const Node* node : graph.order()) {
    if (node->is<DynamicLinear>()) dtypes.push_back(node->operand(1).dtype());
  }
  return dtypes;
}

Value linear(Example& g, Value x, Int outputs) { return g.make<Linear>({x, g.weight({outputs, x.size(-1).fixed()})}); }

TEST_CASE("QuantizeWeights stores large weights in fewer bits, on every format") {
  for (const auto& [storage, tolerance] : {std::pair{DType::Int8, 0.02}, {DType::Int4, 0.2}, {DType::Float16, 1e-3}}) {
    Example g({.tolerance = tolerance, .second_run = false});
    g.output(g.make<Linear>({g.input({2, 64}), g.weight({32, 64})}));
    g.run(QuantizeWeights{{storage}}).changes();
    g.lower(float_targets(), {.weights = storage}).returns(DType::Float32);
  }
}

TEST_CASE("QuantizeWeights leaves small weights, and constants that are no layer's") {
  Example g;
  g.output(add(g, g.make<Linear>({g.input({64, 4}), g.weight({32, 4})}), g.weight({64, 32})));
  g.run(QuantizeWeights{}).changes_nothing();
}

TEST_CASE("A table is rounded only if it is known to be an embedding") {
  const Tensor learned = Random(0).tensor(DType::Float32, {64, 64});
  const auto rounds = [](const Tensor& table, Value (*read)(Example&, Value)) {
    Example g({.tolerance = 0.03, .second_run = false});
    g.output(read(g, gather(g, g.constant(table), 0, g.input({4}, DType::Int32))));
    return g.run(QuantizeWeights{{DType::Int8}}).runs()[0].result.changed;
  };
  const auto projected = [](Example& g, Value rows) { return g.make<Linear>({rows, g.weight({2, 64})}); };
  CHECK(rounds(learned, projected));
  CHECK_FALSE(rounds(learned, [](Example& g, Value rows) { return g.make<Softmax>({rows, 1}); }));
  CHECK_FALSE(rounds(learned, [](Example& g, Value rows) { return mul(g, rows, g.input({4, 64})); }));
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
      run(sequence(QuantizeWeights{{.storage = DType::Int4, .spares_ruined = false}}, NoteRoundingLoss{}), graph);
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

TEST_CASE("a weight that is not finite, a bad block and a target without the kernels are refused") {
  Example g;
  g.output(g.make<Linear>({g.input({1, 64}), g.constant_of({32, 64}, Reals::filled(2048, 1).with(7, infinity))}));
  g.is_refused_by(QuantizeDynamically{{DType::Int8}}, "finite");
  g.is_refused_by(QuantizeDynamically{{DType::Int4}}, "finite");
  g.is_refused_by(QuantizeDynamically{{.storage = DType::Int4, .block = 48}}, "a multiple of 32");
  Graph graph = clone(g.graph());
  CHECK_THROWS_AS(target_called("tosa").lowering({.dynamic = DType::Int8})(graph), Error);
}

}  // namespace
}  // namespace lowering
