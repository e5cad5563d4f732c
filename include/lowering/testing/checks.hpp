// What the kit checks of every pass without being asked.
#pragma once

#include <lowering/eval/compare.hpp>
#include <lowering/eval/interpreter.hpp>
#include <lowering/ir/print.hpp>
#include <lowering/ir/verify.hpp>
#include <lowering/pipeline/step.hpp>
#include <range/v3/algorithm/count_if.hpp>
#include <source_location>
#include <stdexcept>

namespace lowering::testing {

/// The place in a test that a failure is reported at.
using Caller = std::source_location;

/// A check that failed. It is no Error, so that a test which expects a refusal cannot mistake one for the other.
class Failure : public std::logic_error {
 public:
  Failure(const Caller& where, const std::string& what)
      : std::logic_error(detail::text({where.file_name(), ":", where.line(), ": ", what})) {}
};

/// What the kit checks after each pass, and how closely values must agree.
struct Checks {
  bool values = true;       ///< the interpreter gives the same outputs as before
  double tolerance = 1e-5;  ///< as a share of an output's range
  bool contract = true;     ///< the pass does what it declares
  bool second_run = true;   ///< running it again changes nothing
};

/// How many nodes of a graph and its subgraphs have an op or a form.
inline Int count(const Graph& graph, const detail::Item& item) {
  const Nodes nodes = all_nodes(graph);
  return ranges::count_if(nodes, [&](const Node* node) { return item.matches(*node); });
}

template <class Item>
Int count(const Graph& graph) {
  return count(graph, detail::item<Item>());
}

}  // namespace lowering::testing
