#include <passes/quantize/quantize_weights.hpp>
#include <passes/quantize/round_weights.hpp>

#include "../../helpers/measured_layers.hpp"

namespace lowering {
namespace {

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

}  // namespace
}  // namespace lowering
