#include <lowering/eval/accuracy.hpp>
#include <lowering/eval/output_parts.hpp>
#include <passes/fuse/compute_only_read_rows.hpp>
#include <passes/shared/options.hpp>

#include "../helpers/sampled_programs.hpp"

namespace lowering {
namespace {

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

}  // namespace
}  // namespace lowering
