// From the program of a language model and its tokenizer to the .pte that ExecuTorch's TextLLMRunner runs.
#pragma once

#include <lowering/convert/conversion.hpp>

#include "language_model.hpp"
#include "tokenizer.hpp"

namespace lowering::text_runner {

/// What the runner asks a file before it calls `forward`. It cuts a prompt into pieces of the most tokens that one
/// call takes.
inline List<ConstantMethod> methods_for(const Graph& forward, const litertlm::Metadata& tokens) {
  const Size count = detail::token_count(forward);
  require(count == 1 || (!count.is_fixed() && count.range().low <= 1 && detail::is_bounded(count)),
          {"the runner needs a program that takes one token, or any number from 1 to a bound; this takes ", count});
  require(forward.inputs()[0].dtype() == DType::Int64 && forward.inputs()[1].dtype() == DType::Int64,
          {"the runner gives tokens and positions in int64"});
  const Int context = detail::context_length(forward);
  const Int piece = count.is_fixed() ? context : std::min(detail::truncate(count.range().high), context);
  List<ConstantMethod> methods{{"get_max_seq_len", {piece}},
                               {"get_max_context_len", {context}},
                               {"enable_dynamic_shape", {count.is_fixed() ? 0 : 1}},
                               {"use_kv_cache", {1}},
                               {"get_eos_ids", tokens.stop_tokens}};
  if (tokens.start_token) methods.push_back({"get_bos_id", {*tokens.start_token}});
  return methods;
}

/// Writes one method, which keeps its state inside. `target` must write a .pte.
inline Report convert(const List<std::filesystem::path>& archives, const litertlm::Tokenizer& tokenizer, Sink& sink,
                      const Target& target, const Registry& registry, ConvertOptions options = {}) {
  const auto start = std::chrono::steady_clock::now();
  detail::require_usage(
      archives.size() == 1 && !options.explicit_state,
      {"ExecuTorch's runner calls one program, which keeps its state; give one, without --state explicit"});
  List<NamedGraph> programs = import_programs(archives, target, registry, options);
  options.write.metadata.methods.append(methods_for(programs[0].graph, tokenizer.metadata));
  Report report = lower_and_write(std::move(programs), sink, target, options);
  report.seconds = detail::seconds_since(start);
  return report;
}

}  // namespace lowering::text_runner
