// The graphs that a pass or some targets' pipelines left, and assertions that must hold of each.
#pragma once

#include <lowering/ir/parse.hpp>
#include <range/v3/algorithm/find_if.hpp>

#include "../../ops/all.hpp"
#include "checks.hpp"

namespace lowering::testing {

/// A graph from text, with repeatable random numbers for the constants that are elided.
template <class... OwnOps>
Graph parse_with_seeded_weights(std::string_view text) {
  Random random(1);
  return parse_graph<Set<AllOps, OwnOps...>>(
      text, [&](DType dtype, const Ints& shape) { return random.tensor(dtype, shape); });
}

/// What a run left. Its assertions chain, and each must hold for every target.
class Outcome {
 public:
  struct Run {
    std::string name;  ///< of the pass or the target
    std::shared_ptr<const Graph> graph;
    PassResult result;
  };

  explicit Outcome(List<Run> runs) : runs_(std::move(runs)) {}

  const Outcome& changes(const Caller& caller = Caller::current()) const {
    for (const Run& run : runs_) expect(run.result.changed, run, {"it should change the graph"}, caller);
    return *this;
  }

  const Outcome& changes_nothing(const Caller& caller = Caller::current()) const {
    for (const Run& run : runs_) expect(!run.result.changed, run, {"it should not change the graph"}, caller);
    return *this;
  }

  /// Checks that no node has any of `Items`, which are ops, forms or Sets of them.
  template <class... Items>
  const Outcome& lacks(const Caller& caller = Caller::current()) const {
    for (const detail::Item& item : detail::items_of<Set<Items...>>) has_between(item, 0, 0, "no", caller);
    return *this;
  }

  template <class Item>
  const Outcome& has(Int exactly, const Caller& caller = Caller::current()) const {
    return has_between(detail::item<Item>(), exactly, exactly, detail::text({"exactly ", exactly}), caller);
  }

  template <class Item>
  const Outcome& has_at_most(Int most, const Caller& caller = Caller::current()) const {
    return has_between(detail::item<Item>(), 0, most, detail::text({"at most ", most}), caller);
  }

  template <class Item>
  const Outcome& has_at_least(Int least, const Caller& caller = Caller::current()) const {
    return has_between(detail::item<Item>(), least, limits::nodes, detail::text({"at least ", least}), caller);
  }

  /// No `Reader` has a result of a `Producer` as an operand.
  template <class Producer, class Reader>
  const Outcome& never_feeds(const Caller& caller = Caller::current()) const {
    for (const Run& run : runs_) {
      for (const Node* node : all_nodes(*run.graph)) {
        for (const Value operand : node->operands())
          expect(!is<Reader>(*node) || !is<Producer>(operand.node()), run, {operand, " should not feed ", *node},
                 caller);
      }
    }
    return *this;
  }

  /// The dtype of an output of the graph.
  const Outcome& returns(DType dtype, Int output = 0, const Caller& caller = Caller::current()) const {
    for (const Run& run : runs_) {
      const Values outputs = run.graph->output_values();
      expect(output < outputs.length() && outputs[output].dtype() == dtype, run,
             {"output ", output, " should be ", dtype}, caller);
    }
    return *this;
  }

  /// There is a node of this op, and the first result of each is stored as `dtype`.
  template <class Item>
  const Outcome& computes_in(DType dtype, const Caller& caller = Caller::current()) const {
    for (const Run& run : runs_) {
      for (const Node* node : all_nodes(*run.graph))
        expect(!is<Item>(*node) || node->result().type().storage() == dtype, run, {*node, " should be ", dtype},
               caller);
    }
    return has_at_least<Item>(1, caller);
  }

  /// It is this graph, however the text names its nodes. Constants of more than eight elements count by their types.
  template <class... OwnOps>
  const Outcome& is_graph(std::string_view text, const Caller& caller = Caller::current()) const {
    const std::string wanted = to_text(parse_with_seeded_weights<OwnOps...>(text), true);
    for (const Run& run : runs_) expect(to_text(*run.graph, true) == wanted, run, {"it should be\n", wanted}, caller);
    return *this;
  }

  /// One of the notes to the user has these words.
  const Outcome& notes(std::string_view words, const Caller& caller = Caller::current()) const {
    for (const Run& run : runs_) {
      const std::string said = detail::join(run.result.notes, "; ");
      expect(said.find(words) != std::string::npos, run, {"the notes '", said, "' should say '", words, "'"}, caller);
    }
    return *this;
  }

  const List<Run>& runs() const { return runs_; }

  /// The graph that the first run left. It lives as long as this Outcome.
  const Graph& graph() const { return *runs_[0].graph; }

  /// The one node of this op in graph(), to look at its arguments.
  template <class Item>
  Match<Item> only(const Caller& caller = Caller::current()) const {
    has<Item>(1, caller);
    const Nodes nodes = all_nodes(graph());
    return Match<Item>(**ranges::find_if(nodes, [](const Node* node) { return is<Item>(*node); }));
  }

 private:
  static void expect(bool holds, const Run& run, detail::Message complaint, const Caller& caller) {
    if (!holds)
      throw Failure(caller, detail::text({"after ", run.name, ", ", detail::text(complaint), "\n", *run.graph}));
  }

  const Outcome& has_between(const detail::Item& item, Int least, Int most, const std::string& wanted,
                             const Caller& caller) const {
    for (const Run& run : runs_) {
      const Int found = count(*run.graph, item);
      expect(least <= found && found <= most, run, {"there should be ", wanted, " ", item.name, ", not ", found},
             caller);
    }
    return *this;
  }

  List<Run> runs_;
};

}  // namespace lowering::testing
