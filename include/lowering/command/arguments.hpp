// What a command has, and what the user has asked of it.
#pragma once

#include <lowering/backends/target.hpp>
#include <lowering/pt2/registry.hpp>
#include <optional>
#include <string>
#include <vector>

#include "command.hpp"

namespace lowering::detail::command {

struct Tool {
  std::string name;
  const List<Target>& targets;
  const Registry& registry;
  const Command& command;

  List<std::string> target_names() const {
    List<std::string> names;
    for (const Target& target : targets) {
      if (!names.contains(target.name)) names.push_back(target.name);
    }
    return names;
  }

  bool writes(std::string_view extension) const {
    return std::any_of(targets.begin(), targets.end(), [&](const Target& each) { return each.extension == extension; });
  }
};

struct Arguments {
  std::string subcommand;
  std::vector<std::string> models, dims, max_dims, vela_options, channels_last, passes, layers;
  std::string output, target, state, dot, tokenizer, delegate, vela;
  std::string quantize, calibrate, io = "float", report, chipset, performance_mode, min_sqnr;
  std::optional<double> mask_value;
  std::optional<int> block_size, threads;
  bool require_integer = false, trace = false, verify = false, quiet = false, elide = false, pad_to_bounds = false;
  std::vector<std::string> weights, renamings;
  std::string noise, labels, model_name, model_version, normalize, record_normalization, html;
  bool unchecked = false, narrow = false, npu_only = false, verbose = false, progress = false;
};

}  // namespace lowering::detail::command
