// Gives a language model the inputs and outputs that LiteRT-LM looks for.
#pragma once

#include "language_model.hpp"

namespace lowering {

/// The program takes tokens of [1, T] and their positions of [T], and gives logits first. Its state starts at
/// zero. If it takes several tokens, that state is caches alone, since the runtime pads a prompt.
struct UseLiteRtLmEnds {
  using emits = Set<Slice, Add, Cast>;
  static constexpr bool changes_ends = true;

  bool gives_logits = true;  ///< a prefill only fills the caches
  /// The names of the caches, keys and values in turn. All programs of a file need the same; if empty, they are the
  /// graph's own.
  List<std::string> caches = {};

  /// How many tokens the program takes. Throws an Error that says what it lacks, if it is no language model.
  static Int token_count(const Graph& graph) {
    const Size count = detail::token_count(graph);
    require(count.is_fixed(), {"the number of tokens is dynamic; fix it with --dim"});
    return count.fixed();
  }

  /// Throws an Error that names any state which LiteRT-LM cannot keep.
  static void require_fit_state(const Graph& graph) {
    require(!graph.states().empty(), {"the program has no cache; export it with a static one"});
    for (const State& state : graph.states()) {
      const std::string& name = graph.input_name(state.input);
      require(detail::position_axis(graph, state) || token_count(graph) == 1,
              {"the buffer ", name,
               " is not a cache that is written by position, so the padding of a prefill would move it; ",
               "give only the program of one token"});
      require(is_all_zero(state.initial), {"the cache ", name, " is not empty; reset it before the export"});
    }
  }

  /// The names of a graph's caches.
  static List<std::string> caches_of(const Graph& graph) {
    List<std::string> names;
    for (const State& state : graph.states()) {
      if (detail::position_axis(graph, state)) names.push_back(graph.input_name(state.input));
    }
    return names;
  }

  /// What the file calls a state.
  std::string name_of(const Graph& graph, const State& state) const {
    if (!detail::position_axis(graph, state))
      return detail::text({"kv_cache_s_", state.input - graph.states()[0].input});
    const std::string& name = graph.input_name(state.input);
    const List<std::string> own = caches_of(graph);
    require(caches.empty() || (caches.contains(name) && caches.size() == own.size()),
            {"the programs do not all have the same caches, such as ", name, "; export them from one module"});
    const Int index = (caches.empty() ? own : caches).index_of(name);
    return detail::text({index % 2 == 0 ? "kv_cache_k_" : "kv_cache_v_", index / 2});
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
  static bool is_all_zero(const LazyTensor& data) {
    if (data.is_splat()) return data.load_first(1).real(0) == 0;
    detail::Workspace workspace;
    detail::BlockReader reader = data.blocks(workspace);
    for (ByteSpan block = reader.next(); !block.empty(); block = reader.next()) {
      if (block[0] != std::byte{0} || std::memcmp(block.data(), block.data() + 1, block.size() - 1) != 0) return false;
    }
    return true;
  }
};

}  // namespace lowering
