// Compares each pass of each pipeline with the interpreter, on graphs that tempt it to assume too much.
#include <passes/shared/scales.hpp>

#include "risky_graph.hpp"

namespace lowering {
namespace {

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* given = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no thread runs yet
  return given != nullptr ? std::stoull(given) : otherwise;
}

/// Cutting a graph down may take the input that gave a symbol its value, or the factor that kept it from overflowing.
bool can_judge(const Example& g) {
  try {
    const Tensors results = g.evaluate();
    const auto is_finite = [](const Tensor& y) { return detail::is_finite(detail::range_of(y)); };
    return std::all_of(results.begin(), results.end(), is_finite);
  } catch (const Error&) {
    return false;
  }
}

/// Empty if the graph keeps its values.
std::string fault_in(const Graph& graph, std::uint64_t seed, const List<Target>& targets, double tolerance) {
  const Example g(clone(graph), later_inputs(graph, seed), {.tolerance = tolerance, .second_run = false});
  try {
    if (can_judge(g)) g.lower(targets);
  } catch (const testing::Failure& failure) {
    return failure.what();
  }
  return {};
}

bool has_fixed_sizes(const Graph& graph) { return is_fixed(graph.inputs()[0].shape()); }

void search(Risk risk, double tolerance) {
  const List<Target> with_dynamic_sizes{target_called("tflite"), target_called("circle")};
  const List<Target> all = with_dynamic_sizes + List<Target>{target_called("tosa")};
  const std::uint64_t first = setting("LOWERING_FIRST_SEED", 0), count = setting("LOWERING_SEEDS", 25);
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    Graph graph = risky_graph(risk, seed);
    REQUIRE(can_judge(Example(clone(graph), later_inputs(graph, seed), {})));
    const List<Target>& targets = has_fixed_sizes(graph) ? all : with_dynamic_sizes;
    const auto fails = [&](const Graph& part) { return !fault_in(part, seed, targets, tolerance).empty(); };
    if (!fails(graph)) continue;
    const Graph smallest = testing::shrink(std::move(graph), fails);
    FAIL_CHECK("seed " << seed << " shrinks to " << to_string(smallest)
                       << fault_in(smallest, seed, targets, tolerance));
  }
}

TEST_CASE("Sizes that are equal in the example may differ later", "[random][search]") { search(Risk::Sizes, 1e-3); }
TEST_CASE("Random branches and loops keep their values", "[random][search]") { search(Risk::Control, 1e-3); }
TEST_CASE("Random graphs in half precision keep their values", "[random][search]") { search(Risk::Half, 2e-2); }
TEST_CASE("Quantized ops keep their values at any ratio of scales", "[random][search]") {
  search(Risk::Quantized, 4e-2);
}

}  // namespace
}  // namespace lowering
