// Keeps the files that the command writes off those that it reads, and off each other.
#pragma once

#include <lowering/bundle/tokenizer.hpp>
#include <lowering/pt2/archive/safetensors.hpp>

#include "arguments.hpp"

namespace lowering::detail::command {

/// By any link, and also where neither exists yet.
inline bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code ignored;
  const auto resolved = [&](const std::filesystem::path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  };
  return std::filesystem::equivalent(a, b, ignored) || (!resolved(a).empty() && resolved(a) == resolved(b));
}

/// An empty name stands for an output that was not asked for.
inline void require_free_outputs(const Arguments& arguments, const List<std::string>& outputs) {
  List<std::filesystem::path> taken(arguments.models.begin(), arguments.models.end());
  if (!arguments.calibrate.empty()) taken.emplace_back(arguments.calibrate);
  if (!arguments.labels.empty()) taken.emplace_back(arguments.labels);
  for (const std::string& checkpoint : arguments.weights) taken.append(safetensors_files(checkpoint));
  if (!arguments.vela.empty()) taken.emplace_back(arguments.vela);
  if (!arguments.tokenizer.empty()) taken.append(litertlm::tokenizer_files(arguments.tokenizer));
  for (const std::string& output : outputs) {
    if (output.empty()) continue;
    const auto is_output = [&](const std::filesystem::path& path) { return is_same_file(path, output); };
    require(std::none_of(taken.begin(), taken.end(), is_output),
            {"the output ", output, " is the input, or another output; choose another name"});
    taken.emplace_back(output);

    std::error_code ignored;
    if (!std::filesystem::is_regular_file(output, ignored)) continue;
    const auto beside = litertlm::tokenizer_files(std::filesystem::absolute(output, ignored).parent_path());
    require(std::none_of(beside.begin(), beside.end(), is_output),
            {"the output ", output, " is one of a tokenizer's files; choose another name"});
  }
}

}  // namespace lowering::detail::command
