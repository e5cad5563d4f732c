// Threads read one graph in every way at once, under ThreadSanitizer.
#include <future>
#include <iostream>
#include <lowering/eval/compare.hpp>
#include <lowering/ir/copy.hpp>
#include <lowering/ir/text_writer.hpp>
#include <lowering/ir/verify.hpp>
#include <lowering/pipeline/pipeline.hpp>
#include <lowering/plan/memory_plan.hpp>
#include <lowering/testing/random_graph.hpp>
#include <passes/cleanup/simplify_movement.hpp>

namespace two_threads {
using namespace lowering;

std::string all_about(const Graph& graph) {
  std::string facts = to_text(clone(graph)) + to_string(plan_memory(graph));
  for (const Node* node : graph.order()) facts += std::to_string(node->users().size());
  for (const Tensor& result : interpret(graph, random_inputs(graph))) facts += detail::spell(result.reals());
  verify(graph);
  return facts;
}

void read_at_once(std::uint64_t seed) {
  Graph graph = testing::random_graph(seed, 20);
  run(SimplifyMovement{}, graph);  // leaves uses by nodes that are gone
  std::future<std::string> theirs = std::async(std::launch::async, all_about, std::cref(graph));
  const std::string ours = all_about(graph);
  require(theirs.get() == ours, {"the threads disagree on seed ", seed});
}

}  // namespace two_threads

int main() try {
  for (std::uint64_t seed = 0; seed < 20; ++seed) two_threads::read_at_once(seed);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
