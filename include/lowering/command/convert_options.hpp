// Turns the user's words into the options of a conversion.
#pragma once

#include <lowering/convert/options.hpp>
#include <lowering/pt2/archive/npz.hpp>
#include <lowering/pt2/archive/safetensors.hpp>
#include <lowering/targets/exynos/options.hpp>

#include "../../passes/ends/rename_ends.hpp"
#include "app_options.hpp"
#include "arguments.hpp"
#include "heap.hpp"
#include "terminal.hpp"

namespace lowering::detail::command {

inline std::optional<Int> whole_number(std::string_view digits) {
  Int number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return error == std::errc{} && end == digits.data() + digits.size() ? std::optional(number) : std::nullopt;
}

inline FixedDim parse_dim(const std::string& given, bool is_bound) {
  const std::size_t equals = given.rfind('='), colon = given.rfind(':', equals);
  if (equals != std::string::npos && colon != std::string::npos && colon > 0) {
    const std::optional<Int> axis = whole_number(given.substr(colon + 1, equals - colon - 1));
    const std::optional<Int> size = whole_number(given.substr(equals + 1));
    if (axis && size && *size > 0) return {given.substr(0, colon), *axis, *size, is_bound};
  }
  throw UsageError(text({is_bound ? "--max-dim" : "--dim", " takes INPUT:AXIS=N with N above 0, such as x:0=4, not '",
                         printable(given), "'"}));
}

inline LayerScheme parse_layer(const std::string& given) {
  const std::size_t equals = given.rfind('=');
  const std::optional<Scheme> scheme =
      equals != std::string::npos ? scheme_named(given.substr(equals + 1)) : std::nullopt;
  if (scheme && equals > 0) return {given.substr(0, equals), *scheme};
  throw UsageError("--layer takes MODULE=SCHEME, with float or a scheme of --quantize, such as head=float, not '" +
                   printable(given) + "'");
}

inline std::optional<double> parse_floor(const std::string& given) {
  if (given == "none") return std::nullopt;
  char* end = nullptr;
  const double decibels = std::strtod(given.c_str(), &end);
  if (*end != '\0' || !std::isfinite(decibels)) throw UsageError("--min-sqnr takes decibels, such as 20, or none");
  return decibels;
}

inline void set_samples(const Arguments& arguments, const Target& target, LoweringOptions& options,
                        ProgressLine* line) {
  if (arguments.threads && (*arguments.threads < 1 || *arguments.threads > 1024))
    throw UsageError("--threads takes a number from 1 to 1024");
  if (!arguments.min_sqnr.empty()) options.min_sqnr = parse_floor(arguments.min_sqnr);
  const bool is_in_half = target.precision != FloatPrecision::Full;
  if (arguments.calibrate.empty()) {
    if (options.activations || arguments.quantize == "auto")
      throw UsageError("--quantize " + arguments.quantize + " needs samples: add --calibrate SAMPLES.npz");
    if (options.min_sqnr && !arguments.min_sqnr.empty() && !is_in_half)
      throw UsageError("--min-sqnr needs samples: add --calibrate SAMPLES.npz");
    return;
  }
  const auto rounds = [](const LayerScheme& layer) { return layer.scheme != Scheme::Float; };
  if (!is_in_half && arguments.quantize.empty() && std::none_of(options.layers.begin(), options.layers.end(), rounds))
    throw UsageError("--calibrate goes with --quantize, such as --quantize int8");
  SampleRunning running{arguments.threads.value_or(0)};
  if (line != nullptr) running.progress = std::bind_front(&ProgressLine::update, line);
  List<NamedTensor> arrays = read_npz(arguments.calibrate);
  for (NamedTensor& array : arrays) array.name = renamed(array.name, options.renamings);
  options.samples = Samples(std::move(arrays), running);
  keep_freed_blocks_up_to(32 << 20);  // each sample makes and frees the same large tensors
}

inline void set_quantization(const Arguments& arguments, LoweringOptions& options) {
  if (const std::optional<Scheme> scheme = scheme_named(arguments.quantize)) options = with_scheme(options, *scheme);
  if (arguments.quantize == "uint8") options.activations = DType::UInt8;
  options.block = arguments.block_size.value_or(options.block);
  for (const std::string& layer : arguments.layers) options.layers.push_back(parse_layer(layer));
  const auto has_blocks = [](const LayerScheme& layer) { return layer.scheme == Scheme::DynamicInt4; };
  if (arguments.block_size && options.dynamic != DType::Int4 &&
      std::none_of(options.layers.begin(), options.layers.end(), has_blocks))
    throw UsageError("--block-size goes with --quantize dynamic-int4");
  options.require_integer = arguments.require_integer;
  options.integer_ends = arguments.io == "integer";
}

inline std::optional<ExynosOptions> exynos_options(const Arguments& arguments, const Target& target) {
  if (arguments.chipset.empty() && arguments.performance_mode.empty()) return std::nullopt;
  if (target.name != "exynos")
    throw UsageError("--chipset (E9955 or E9965) and --performance-mode (default or high) go with --target exynos");
  if (arguments.chipset.empty()) throw UsageError("--performance-mode needs --chipset E9955 or --chipset E9965");
  return ExynosOptions{arguments.chipset == "E9955" ? ExynosOptions::Chipset::E9955 : ExynosOptions::Chipset::E9965,
                       arguments.performance_mode == "high" ? ExynosOptions::PerformanceMode::High
                                                            : ExynosOptions::PerformanceMode::Default};
}

inline void require_fitting_delegate_options(const Arguments& arguments, const Target& target) {
  if (!arguments.delegate.empty() && target.name != "executorch")
    throw UsageError("--delegate goes with the target executorch");
  if (arguments.npu_only && target.name != "qualcomm") throw UsageError("--npu-only goes with the target qualcomm");
  const bool runs_vela = target.extension == ".pte" && target.name != "executorch";
  if (!runs_vela && (!arguments.vela.empty() || !arguments.vela_options.empty()))
    throw UsageError(
        "--vela and --vela-option go with --target ethos-u55 or ethos-u85, and an output that ends in .pte");
}

/// A tensor of a later checkpoint replaces its namesake in an earlier one.
inline List<NamedTensor> read_checkpoints(const std::vector<std::string>& paths) {
  List<NamedTensor> all;
  for (const std::string& path : paths) {
    const List<NamedTensor> later = read_safetensors(path);
    Dictionary<std::string> names;
    for (const NamedTensor& tensor : later) names.insert(tensor.name);
    all.erase_if([&](const NamedTensor& tensor) { return names.contains(tensor.name); });
    all.append(later);
  }
  return all;
}

/// Progress is shown on `line`, if there is one.
inline ConvertOptions options_of(const Arguments& arguments, const Target& target, ProgressLine* line = nullptr) {
  ConvertOptions options;
  options.lowering.mask_value = arguments.mask_value;
  options.lowering.checks = !arguments.unchecked;
  options.lowering.device_only = arguments.npu_only;
  options.lowering.narrows = arguments.narrow;
  options.write.state_as_variables = arguments.state == "variables";
  for (const std::string& dim : arguments.dims) options.dims.push_back(parse_dim(dim, false));
  for (const std::string& dim : arguments.max_dims) options.dims.push_back(parse_dim(dim, true));
  options.lowering.delegates = arguments.delegate != "none";
  if (!arguments.vela.empty()) options.write.vela = {arguments.vela};
  options.write.vela.append(List<std::string>(arguments.vela_options));
  options.explicit_state = arguments.state == "explicit";
  set_app_options(arguments, options);
  for (const std::string& name : arguments.channels_last)
    options.lowering.channels_last.push_back(renamed(name, options.lowering.renamings));
  options.checkpoint = read_checkpoints(arguments.weights);
  options.chooses_scheme = arguments.quantize == "auto";
  require_usage(!options.chooses_scheme || arguments.subcommand == "convert", {"--quantize auto goes with `convert`"});
  options.describes_modules = !arguments.html.empty();
  options.lowering.pads_to_bounds = arguments.pad_to_bounds;
  options.lowering.noise_as_inputs = arguments.noise == "inputs";
  options.verify = arguments.verify;
  set_quantization(arguments, options.lowering);
  set_samples(arguments, target, options.lowering, line);
  if (line != nullptr) options.write.progress = std::bind_front(&ProgressLine::update, line, "writing weights");
  return options;
}

}  // namespace lowering::detail::command
