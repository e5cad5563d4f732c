#include <lowering/convert/measure.hpp>
#include <passes/shared/options.hpp>

#include "../helpers/sampled_programs.hpp"

namespace lowering {
namespace {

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

/// exp(x) / exp(y), with example inputs near `level`.
Graph ratio_of_powers(double level, bool gives_labels) {
  Graph graph;
  const SharedSource source = std::make_shared<const Source>(Source{"aten.exp.default", "model.py:7", "", "head"});
  const AnyBuilder b(graph, source);
  const Value x = b.input("x", {16}), y = b.input("y", {16});
  const Value ratio = div(b, b.make<Exp>({x}), b.make<Exp>({y}));
  b.output(gives_labels ? b.make<ArgMax>({ratio, 0}) : ratio);
  Random random(1);
  const auto example = [&] {
    return detail::map_reals(random.tensor(DType::Float32, {16}), [&](double each) { return each + level; });
  };
  graph.set_provenance({.examples = {{"x", example()}, {"y", example()}}});
  return graph;
}

TEST_CASE("float16 is measured on the example inputs, and the layer that overflows is named") {
  const bool gives_labels = GENERATE(false, true);
  const FloatPrecision half = GENERATE(FloatPrecision::Half, FloatPrecision::HalfSums);
  const Graph quiet = ratio_of_powers(0, gives_labels), loud = ratio_of_powers(12, gives_labels);
  const Measurement measured = measure(quiet, quiet, {}, half);
  CHECK(measured.sqnr_db.value() > 50);
  CHECK(measured.sqnr_db.value() < 80);
  CHECK(measured.samples == 0);
  CHECK_THROWS_WITH(measure(loud, loud, {}, half), says("aten.exp.default in head (model.py:7) reaches"));
  CHECK_THROWS_WITH(measure(quiet, quiet, {.min_sqnr = 90}, half), says("the floor is 90 dB"));
  CHECK_FALSE(is_measured({.min_sqnr = std::nullopt}, half));
}

TEST_CASE("with no example inputs, float16 is not measured, and a floor that the user set cannot be kept") {
  Graph graph = ratio_of_powers(12, false);
  graph.set_provenance({});
  CHECK_THAT(measure(graph, graph, {}, FloatPrecision::Half).notes.back(), says("no example inputs"));
  CHECK_THROWS_WITH(measure(graph, graph, {.min_sqnr = 30}, FloatPrecision::Half), says("cannot be measured"));
}

}  // namespace
}  // namespace lowering
