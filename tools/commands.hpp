// What each subcommand does, once its arguments are parsed.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace lowering::tool {

struct Arguments {
  std::vector<std::string> models, dims, max_dims, vela_options, channels_last, passes, layers;
  std::string output, target, state, dot, tokenizer, delegate, vela;
  std::string quantize, calibrate, io = "float", report, chipset, performance_mode, min_sqnr;
  std::optional<double> mask_value;
  std::optional<int> block_size, threads;
  bool require_integer = false, trace = false, verify = false, quiet = false, elide = false, pad_to_bounds = false;
  bool unchecked = false, narrow = false;
};

void run_convert(const Arguments& arguments);
void run_inspect(const Arguments& arguments);
void run_opt(const Arguments& arguments);
void run_passes(const Arguments& arguments);
void run_ops(const Arguments& arguments);

}  // namespace lowering::tool
