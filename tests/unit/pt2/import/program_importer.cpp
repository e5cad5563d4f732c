// The committed samples, imported and interpreted beside what PyTorch gave.
#include <lowering/pt2/archive/npz.hpp>
#include <lowering/pt2/import/program_importer.hpp>

#include "../../support.hpp"

namespace lowering {
namespace {

detail::Imported imported_sample(const std::string& name, const List<FixedDim>& dims = {}) {
  return detail::import_program(detail::open_archive(LOWERING_SAMPLES "/" + name + ".pt2"), compiled::registry(), dims);
}

Tensors recorded_arrays(const std::string& name, const std::string& prefix) {
  Tensors arrays;
  for (const NamedTensor& array : read_npz(std::filesystem::path(LOWERING_SAMPLES "/" + name + ".npz"))) {
    if (array.name.starts_with(prefix)) arrays.push_back(array.data.load());
  }
  return arrays;
}

TEST_CASE("An imported program computes what PyTorch did") {
  for (const char* name : {"cnn", "cnn_core", "transformer", "cond", "while_loop", "dynamic"}) {
    const detail::Imported program = imported_sample(name);
    INFO(name);
    CHECK(program.problems.empty());
    const Tensors results = interpret(program.graph, recorded_arrays(name, "call0_in"));
    CHECK(difference(results, recorded_arrays(name, "call0_out"), 1e-5).value_or("none") == "none");
  }
}

TEST_CASE("A dynamic size stays a symbol, unless it is fixed") {
  CHECK_FALSE(imported_sample("dynamic").graph.inputs()[0].size(0).is_fixed());
  CHECK(imported_sample("dynamic", {{"0", 0, 5}}).graph.inputs()[0].size(0) == 5);
  CHECK_THROWS_WITH(imported_sample("dynamic", {{"nobody", 0, 5}}), says("nobody"));
}

TEST_CASE("An updated buffer is a last input and a last output") {
  const Graph graph = imported_sample("streaming").graph;
  REQUIRE_FALSE(graph.states().empty());
  CHECK(graph.states().back().input == graph.inputs().length() - 1);
  CHECK(graph.states().back().output == graph.outputs().length() - 1);
}

TEST_CASE("An operator that the registry lacks is a problem with its source line") {
  const List<Problem> problems = imported_sample("custom_op").problems;
  REQUIRE(problems.length() == 1);
  CHECK_THAT(problems[0].source.op, says("scaled_swish"));
  CHECK_THAT(problems[0].source.line, says(".py:"));
}

}  // namespace
}  // namespace lowering
