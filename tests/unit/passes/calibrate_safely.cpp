// Programs and samples on which plain calibrating gives a useless file. Each is judged on inputs of real use.
#include <lowering/convert/measure.hpp>

#include "../support.hpp"

namespace lowering {
namespace {

constexpr testing::Checks unchecked{.values = false, .second_run = false};

Tensor normal(const Ints& shape, unsigned seed = 1) { return Random(seed).tensor(DType::Float32, shape); }

Tensor filled(const Ints& shape, double value, DType dtype = DType::Float32) {
  return Tensor::of_scalar(value, dtype).expanded(shape);
}

Samples in_order(const Tensors& arrays) {
  List<NamedTensor> unnamed;
  for (const Tensor& array : arrays) unnamed.push_back({"", array});
  return Samples(unnamed);
}

LoweringOptions int8_on(const Tensors& arrays) { return {.activations = DType::Int8, .samples = in_order(arrays)}; }

Graph lowered(const Graph& graph, const LoweringOptions& options, const std::string& target = "tflite") {
  Graph copy = clone(graph);
  target_called(target).lowering(options)(copy);
  return copy;
}

/// Of the first output, as a share of its range.
double error_on(const Tensors& inputs, const Graph& graph, const Graph& reference) {
  return relative_error(interpret(graph, inputs)[0], interpret(reference, inputs)[0]);
}

/// Gives x times `gain`, plus what the call before it gave.
Graph running_sum(double gain = 1) {
  Graph graph;
  const AnyBuilder b(graph);
  const Value x = b.input("x", {8}), sum = add(b, mul(b, x, gain), b.input("sum", {8}));
  b.output(sum);
  b.output(sum);
  graph.add_state({1, 1, filled({8}, 0)});
  return graph;
}

TEST_CASE("arrays are matched by their names, or in order if they have none") {
  Example g;
  g.output(sub(g, g.input({2}), g.input({2})));
  const Tensor ones = filled({1, 2}, 1), twos = filled({1, 2}, 2);
  CHECK(Samples({{"x1", ones}, {"x0", twos}}).inputs(g.graph(), 0)[0].real(0) == 2);
  CHECK(Samples({{"arr_0", ones}, {"arr_1", twos}}).inputs(g.graph(), 0)[0].real(0) == 1);
  CHECK_THROWS_WITH(Samples({{"X1", ones}, {"X0", twos}}).count(g.graph()), says("'X1'") && says("x0, x1"));
  CHECK_THROWS_WITH(Samples({{"x", filled({1, 8}, 1)}, {"summ", filled({1, 8}, 1)}}).count(running_sum()),
                    says("'summ'"));
}

TEST_CASE("samples may lie along the batch axis") {
  const Int batch = GENERATE(1, 2);
  Example g;
  g.output(g.make<Neg>({g.input({batch, 2})}));
  const Samples samples = in_order({Tensor::of_integers(iota(34)).reshaped({17, 2})});
  CHECK(samples.count(g.graph()) == 17 / batch);
  CHECK(samples.held_out().count(g.graph()) == 4 / batch);
  CHECK(samples.inputs(g.graph(), 3)[0].reals() == Tensor::of_integers(iota(6 * batch, 8 * batch)).reals());
}

TEST_CASE("state goes from sample to sample, when calibrating and when measuring") {
  const Graph graph = running_sum();
  const Tensor steps = detail::map_reals(normal({16, 8}), [](double x) { return 1 + x / 4; });
  const Graph quantized = lowered(graph, int8_on({steps}));
  CHECK(quantized.nodes_of<Add>()[0]->result().type().storage() == DType::Int8);
  CHECK(error_on({filled({8}, 1), filled({8}, 14)}, quantized, graph) < 0.02);

  // The last quarter is measured, after all calls before it: a sum of n ones is then off by n / 8.
  const Samples ones = in_order({filled({16, 8}, 1)}).held_out();
  CHECK(std::abs(AccuracyMeter(graph, ones).sqnr_db(running_sum(1.125)).value() - 20 * std::log10(8)) < 0.01);
  Graph forgetful = running_sum();
  forgetful.set_output(1, forgetful.inputs()[0]);
  CHECK(AccuracyMeter(graph, ones).sqnr_db(forgetful).value() < 2);
}

TEST_CASE("a mask that hides nothing in the samples still hides, on integers") {
  enum class Given : std::uint8_t { AsOnes, AsLength, AsScores };
  const Given given = GENERATE(Given::AsOnes, Given::AsLength, Given::AsScores);
  Example g(unchecked);
  const Value x = g.input({8, 8});
  Value scores;
  Tensor in_samples = filled({8, 8}, 0), in_use(DType::Float32, {8}, Reals::filled(8, -1e9).with(0, 0).with(1, 0));
  if (given == Given::AsOnes) {
    const Value hidden = sub(g, g.scalar(1, DType::Float32), cast(g, g.input({8}, DType::Int32), DType::Float32));
    scores = add(g, x, mul(g, hidden, -3e38));
    in_samples = filled({8, 8}, 1, DType::Int32);
    in_use = Tensor::of_integers({1, 1, 0, 0, 0, 0, 0, 0}, DType::Int32);
  } else if (given == Given::AsLength) {
    scores = where(g, less(g, g.integers(iota(8)), g.input({1}, DType::Int32)), x, g.scalar(-1e9, DType::Float32));
    in_samples = filled({8, 1}, 8, DType::Int32);
    in_use = Tensor::of_integers({2}, DType::Int32);
  } else {
    scores = add(g, x, g.input({8}));
  }
  g.output(g.make<Linear>({g.make<Softmax>({scores, 1}), g.weight({8, 8})}));
  LoweringOptions options = int8_on({normal({8, 8, 8}), in_samples});
  options.require_integer = true;
  CHECK(error_on({normal({8, 8}, 2), in_use}, lowered(g.graph(), options), g.graph()) < 0.12);
}

TEST_CASE("what is computed from an input that no sample moves gets no scale") {
  Example g(unchecked);
  const Value x = g.input({4, 8}), state = g.input({4, 8});
  g.output(add(g, g.make<Linear>({x, g.weight({8, 8})}), g.make<Linear>({state, g.weight({8, 8})})));
  LoweringOptions options = int8_on({normal({8, 4, 8}), filled({8, 4, 8}, 0)});
  const Tensor large = detail::map_reals(normal({4, 8}, 3), [](double each) { return each * 20; });
  CHECK(error_on({normal({4, 8}, 2), large}, lowered(g.graph(), options), g.graph()) < 0.02);
  options.require_integer = true;
  CHECK_THROWS_WITH(lowered(g.graph(), options), says("x1 is 0 in every sample"));
  CHECK_THROWS_WITH(lowered(g.graph(), int8_on({filled({8, 4, 8}, 0), filled({8, 4, 8}, 0)})), says("move no input"));
}

TEST_CASE("a table keeps the rows that an unmoved index does not pick") {
  Example g(unchecked);
  g.output(gather(g, g.constant_of({3, 2}, {0.1, -0.1, 5, 0, -7, 2}), 0, g.input({1}, DType::Int32)));
  g.output(g.make<Tanh>({g.input({4})}));
  const Graph quantized = lowered(g.graph(), int8_on({filled({4, 1}, 0, DType::Int32), normal({4, 4})}));
  CHECK(error_on({filled({1}, 2, DType::Int32), normal({4})}, quantized, g.graph()) < 0.01);
}

/// Rows of four coordinates and a score, from two levels.
Graph detector(double score_gain = 1) {
  Example g;
  const Value x = g.input({16, 5});
  const Value boxes = mul(g, slice(g, x, 1, 0, 4), 300);
  const Value scores = mul(g, g.make<Sigmoid>({slice(g, x, 1, 4, 1)}), score_gain);
  const Value rows = cat(g, {boxes, scores}, 1);
  g.output(transpose(g, cat(g, {rows, mul(g, rows, 2)}, 0)));
  return clone(g.graph());
}

TEST_CASE("each part of an output is measured, and keeps its own scale") {
  const Graph graph = detector();
  LoweringOptions options = int8_on({normal({8, 16, 5})});
  CHECK(AccuracyMeter(graph, options.samples).sqnr_db(detector(0.5)).value() < 0);

  options.min_sqnr = std::nullopt;
  const Graph quantized = lowered(graph, options);
  const Tensors inputs = options.samples.inputs(graph, 0);
  const Reals got = interpret(quantized, inputs)[0].reals().last(32),
              wanted = interpret(graph, inputs)[0].reals().last(32);
  CHECK(relative_error(Tensor(DType::Float32, {32}, got), Tensor(DType::Float32, {32}, wanted)) < 0.02);
  CHECK(quantized.nodes_of<Sigmoid>()[0]->result().type().storage() == DType::Int8);
  CHECK_THROWS_WITH(lowered(graph, int8_on({normal({8, 16, 5})}), "ethos-u85"),
                    says("15 dB is out of reach") && says("as separate outputs"));
}

TEST_CASE("the floor holds by default, also for the last float value before labels") {
  const bool gives_labels = GENERATE(false, true);
  Example g(unchecked);
  const Value scores = g.make<Linear>({slice(g, g.input({32, 9}), 1, 1, 8), g.weight({5, 8})});
  g.output(gives_labels ? g.make<ArgMax>({scores, 1}) : scores);
  Tensor samples = normal({8, 32, 9});
  for (Int i = 0; i < samples.count(); i += 9) samples.set_real(i, samples.real(i) * 2000);
  LoweringOptions options = int8_on({samples});
  CHECK(measure(g.graph(), lowered(g.graph(), options), options).sqnr_db.value() > 30);
  options.min_sqnr = std::nullopt;
  CHECK(measure(g.graph(), lowered(g.graph(), options), options).sqnr_db.value() < 5);
}

}  // namespace
}  // namespace lowering
