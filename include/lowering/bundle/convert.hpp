// From the programs of a language model and its tokenizer to the bundle that LiteRT-LM runs.
#pragma once

#include <lowering/convert/conversion.hpp>

#include "ends.hpp"
#include "tokenizer.hpp"

namespace lowering::litertlm {

/// The programs of a language model, as LiteRT-LM calls them.
struct Signatures {
  List<NamedGraph> programs = {};
  List<UseLiteRtLmEnds> ends = {};  ///< the pass that each of them begins with
  Int max_tokens = 0;               ///< so that the longest prefill, with its padding, always fits in the cache
  List<StateBuffer> states = {};
};

/// The program of one token becomes `decode`, and each other `prefill_T`. If there is no other, it serves as both.
inline Signatures as_signatures(List<NamedGraph> programs) {
  share_state(programs);
  Ints counts;
  for (const NamedGraph& program : programs) {
    const Int count = UseLiteRtLmEnds::token_count(program.graph);
    require(!counts.contains(count), {"two of the programs take ", count, " tokens; leave one out"});
    counts.push_back(count);
    UseLiteRtLmEnds::require_fit_state(program.graph);
  }
  require(counts.contains(1), {"a bundle needs a program that takes one token, to decode with"});
  Graph& decode = programs[std::find(counts.begin(), counts.end(), 1) - counts.begin()].graph;
  const Int length = lowering::detail::context_length(decode),
            longest = *std::max_element(counts.begin(), counts.end());
  require(longest < length, {"a prefill of ", longest, " tokens leaves no room in a cache of ", length});
  const List<std::string> caches = UseLiteRtLmEnds::caches_of(decode);

  Signatures signatures{{}, {}, length - longest + 1};
  for (Int i = 0; i < programs.length(); ++i) {
    if (counts[i] == 1 && programs.size() > 1) continue;
    require(lowering::detail::context_length(programs[i].graph) == length, {"the programs' caches differ in length"});
    signatures.programs.push_back({"prefill_" + std::to_string(counts[i]), clone(programs[i].graph)});
    signatures.ends.push_back({false, caches});
  }
  signatures.ends.push_back({true, caches});
  for (const State& state : decode.states()) {
    const std::optional<Int> axis = lowering::detail::position_axis(decode, state);
    signatures.states.push_back(
        {signatures.ends.back().name_of(decode, state), axis, axis ? state.initial.shape()[*axis] : 0});
  }
  signatures.programs.push_back({"decode", std::move(decode)});
  return signatures;
}

namespace detail {

/// Refuses a stop token beyond the model's logits. The model could never give it, so no answer would end.
inline void require_known_tokens(const Metadata& metadata, const Graph& decode) {
  const Int vocabulary = UseLiteRtLmEnds::logits_of(decode).size(2).fixed();
  const auto require_known = [&](Int id, const char* role, const char* key) {
    require(id < vocabulary,
            {"the ", role, " token ", id, " is past the model's ", vocabulary, " logits; see that the ",
             "tokenizer is this model's, and check ", key, " in generation_config.json and config.json"});
  };
  for (const Int id : metadata.stop_tokens) require_known(id, "stop", "eos_token_id");
  if (metadata.start_token) require_known(*metadata.start_token, "start", "bos_token_id");
}

}  // namespace detail

/// Writes a bundle. `target` must write TFLite. The runtime owns the caches, so they are inputs and outputs.
inline Report convert(const List<std::filesystem::path>& archives, Tokenizer tokenizer, Sink& sink,
                      const Target& target, const Registry& registry, ConvertOptions options = {}) {
  const auto start = std::chrono::steady_clock::now();
  require(target.extension == ".tflite", {"a bundle holds a TFLite model, which ", target.name, " does not write"});
  require(!options.lowering.activations && options.lowering.channels_last.empty(),
          {"a bundle takes neither --calibrate nor --channels-last; use --quantize dynamic-int8 or dynamic-int4"});
  lowering::detail::require_usage(!options.write.state_as_variables,
                                  {"LiteRT-LM owns the caches, so leave out --state variables"});
  lowering::detail::require_usage(!options.chooses_scheme && options.lowering.renamings.empty(),
                                  {"a bundle takes neither --quantize auto nor --rename"});
  options.explicit_state = true;
  Signatures signatures = as_signatures(import_programs(archives, target, registry, options));
  detail::require_known_tokens(tokenizer.metadata, signatures.programs.back().graph);
  tokenizer.metadata.max_tokens = signatures.max_tokens;
  List<Section> sections{to_section(tokenizer.metadata), tokenizer.section};
  const auto is_cache = [](const StateBuffer& state) { return state.position_axis.has_value(); };
  if (!std::all_of(signatures.states.begin(), signatures.states.end(), is_cache))
    sections.push_back(to_section(signatures.states));
  BundleSink bundle(sink, sections);
  const Lowering shared = lowering::detail::lowering_of(target, options.lowering);
  List<Lowering> lowerings;
  for (const UseLiteRtLmEnds& ends : signatures.ends) lowerings.push_back(shared.preceded_by(ends));
  Report report = lowering::detail::lower_and_write(std::move(signatures.programs), lowerings, bundle, target, options);
  report.bytes += bundle.model_start();
  report.notes.append(tokenizer.notes);
  report.notes.push_back(lowering::detail::text(
      {"a chat can have ", signatures.max_tokens, " tokens; do not ask LiteRT-LM for more with max_num_tokens"}));
  report.seconds = lowering::detail::seconds_since(start);
  return report;
}

}  // namespace lowering::litertlm
