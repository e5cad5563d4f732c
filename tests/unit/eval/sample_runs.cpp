#include <lowering/eval/accuracy.hpp>
#include <lowering/eval/sample_runs.hpp>

#include "../helpers/sampled_programs.hpp"

namespace lowering {
namespace {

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

}  // namespace
}  // namespace lowering
