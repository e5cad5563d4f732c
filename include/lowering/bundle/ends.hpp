// Gives a language model the inputs and outputs that LiteRT-LM looks for.
#pragma once

#include "../../passes/common.hpp"

namespace lowering {

/// The program takes tokens of [1, T] and their positions of [T], gives logits first, and its state is caches.
struct UseLiteRtLmEnds {
  using emits = Set<Slice, Add, Cast>;
  static constexpr bool changes_ends = true;

  bool gives_logits = true;  ///< a prefill only fills the caches
  /// The names of the state, keys and values in turn. All programs of a file need the same; if empty, they are the
  /// graph's own.
  List<std::string> caches = {};

  /// How many tokens the program takes. Throws an Error that says what it lacks, if it is no language model.
  static Int token_count(const Graph& graph) {
    const Values inputs = graph.inputs().first(graph.inputs().length() - graph.states().length());
    const bool has_both = inputs.size() == 2 && is_index(inputs[0], 2) && is_index(inputs[1], 1) &&
                          inputs[0].size(0) == 1 && inputs[0].size(1) == inputs[1].size(0);
    require(has_both,
            {"a program for LiteRT-LM takes integer tokens of [1, T] and their positions of [T], and nothing ",
             "else; `python -m lowering.llm` exports such programs"});
    require(inputs[1].size(0).is_fixed(), {"the number of tokens is dynamic; fix it with --dim"});
    return inputs[1].size(0).fixed();
  }

  /// How many positions the shortest cache has. Throws an Error that names any state which is no cache.
  static Int cache_length(const Graph& graph) {
    require(!graph.states().empty(), {"the program has no cache; export it with a static one"});
    Int length = std::numeric_limits<Int>::max();
    for (const State& state : graph.states()) {
      const std::string& name = graph.input_name(state.input);
      const auto write = made_by<Scatter>(graph.output_values()[state.output]);
      require(write && (*write)->self == graph.inputs()[state.input] && (*write)->reduce.empty() &&
                  (*write)->self.rank() == 4,
              {"the buffer ", name, " is not a cache that is written by position, and LiteRT-LM keeps no other state"});
      require(is_all_zero(state.initial), {"the cache ", name, " is not empty; reset it before the export"});
      length = std::min(length, state.initial.shape()[(*write)->dim]);
    }
    return length;
  }

  /// The program's first output. Throws if that cannot be logits.
  static Value logits_of(const Graph& graph) {
    const Int count = token_count(graph);
    const Value first = graph.output_values()[0];
    const bool is_logits = graph.outputs().size() > graph.states().size() && is_float(first.dtype()) &&
                           first.rank() == 3 && first.size(0) == 1 && first.size(1) == count;
    require(is_logits, {"the first output of a program for LiteRT-LM is its logits, of [1, ", count, ", vocabulary]"});
    return first;
  }

  PassResult run_on_program(Graph& graph) const {
    const Int count = token_count(graph);
    if (gives_logits) logits_of(graph);
    Graph changed;
    const Builder<emits> b(changed);
    const Value tokens = changed.add_input("tokens", {DType::Int32, {1, count}});
    const Value given = changed.add_input("input_pos", {DType::Int32, {count}});
    // The runtime pads a short prompt, and gives the padding position 0. It has to land behind the prompt instead.
    const Value positions = count == 1 ? given : add(b, slice(b, given, 0, 0, 1), b.integers(iota(count)));
    Values inputs{cast(b, tokens, graph.inputs()[0].dtype()), cast(b, positions, graph.inputs()[1].dtype())};
    for (const State& state : graph.states())
      inputs.push_back(changed.add_input(name_of(graph, state), graph.inputs()[state.input].type()));

    const Values results = detail::copy_into(changed, graph, inputs);
    if (gives_logits) changed.add_output(results[0], "logits");
    for (const State& state : graph.states()) {
      changed.add_state({state.input, changed.outputs().length(), state.initial});
      changed.add_output(results[state.output], name_of(graph, state));
    }
    changed.set_provenance(graph.provenance());
    changed.erase_unused();
    graph = std::move(changed);
    return {true};
  }

 private:
  static bool is_index(Value x, Int rank) {
    return x.rank() == rank && (x.dtype() == DType::Int32 || x.dtype() == DType::Int64);
  }

  static bool is_all_zero(const LazyTensor& data) {
    detail::Workspace workspace;
    detail::BlockReader reader = data.blocks(workspace);
    for (ByteSpan block = reader.next(); !block.empty(); block = reader.next()) {
      if (block[0] != std::byte{0} || std::memcmp(block.data(), block.data() + 1, block.size() - 1) != 0) return false;
    }
    return true;
  }

  std::string name_of(const Graph& graph, const State& state) const {
    const std::string& name = graph.input_name(state.input);
    require(caches.empty() || (caches.contains(name) && caches.size() == graph.states().size()),
            {"the programs do not all have the same caches, such as ", name, "; export them from one module"});
    const Int index = caches.empty() ? state.input - graph.states()[0].input : caches.index_of(name);
    return detail::text({index % 2 == 0 ? "kv_cache_k_" : "kv_cache_v_", index / 2});
  }
};

}  // namespace lowering
