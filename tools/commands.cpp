#include "commands.hpp"

#include <iostream>
#include <lowering/bundle/convert.hpp>
#include <lowering/compiled.hpp>
#include <lowering/convert/conversion.hpp>
#include <lowering/convert/inspect.hpp>
#include <lowering/convert/operator_support.hpp>
#include <lowering/convert/read_graph.hpp>
#include <lowering/convert/text_output.hpp>
#include <lowering/pipeline/by_name.hpp>
#include <lowering/targets/exynos/options.hpp>

#include "heap.hpp"
#include "json_report.hpp"
#include "outputs.hpp"
#include "sample_speed.hpp"
#include "summary.hpp"
#include "terminal.hpp"

namespace lowering::tool {

namespace {

using compiled::registry;
using compiled::targets;

Target chosen_target(const Arguments& arguments) {
  return choose_target(targets(), arguments.target, arguments.output);
}

std::optional<Int> whole_number(std::string_view digits) {
  Int number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return error == std::errc{} && end == digits.data() + digits.size() ? std::optional(number) : std::nullopt;
}

FixedDim parse_dim(const std::string& given, bool is_bound) {
  const std::size_t equals = given.rfind('='), colon = given.rfind(':', equals);
  if (equals != std::string::npos && colon != std::string::npos && colon > 0) {
    const std::optional<Int> axis = whole_number(given.substr(colon + 1, equals - colon - 1));
    const std::optional<Int> size = whole_number(given.substr(equals + 1));
    if (axis && size && *size > 0) return {given.substr(0, colon), *axis, *size, is_bound};
  }
  throw UsageError(
      messages::text({is_bound ? "--max-dim" : "--dim", " takes INPUT:AXIS=N with N above 0, such as x:0=4, not '",
                      messages::printable(given), "'"}));
}

LayerScheme parse_layer(const std::string& given) {
  const std::size_t equals = given.rfind('=');
  const std::optional<Scheme> scheme =
      equals != std::string::npos ? scheme_named(given.substr(equals + 1)) : std::nullopt;
  if (scheme && equals > 0) return {given.substr(0, equals), *scheme};
  throw UsageError("--layer takes MODULE=SCHEME, with float or a scheme of --quantize, such as head=float, not '" +
                   messages::printable(given) + "'");
}

std::optional<double> parse_floor(const std::string& given) {
  if (given == "none") return std::nullopt;
  char* end = nullptr;
  const double decibels = std::strtod(given.c_str(), &end);
  if (*end != '\0' || !std::isfinite(decibels)) throw UsageError("--min-sqnr takes decibels, such as 20, or none");
  return decibels;
}

void set_samples(const Arguments& arguments, LoweringOptions& options, ProgressLine* line) {
  if (arguments.threads && (*arguments.threads < 1 || *arguments.threads > 1024))
    throw UsageError("--threads takes a number from 1 to 1024");
  if (!arguments.min_sqnr.empty()) options.min_sqnr = parse_floor(arguments.min_sqnr);
  if (arguments.calibrate.empty()) {
    if (options.activations)
      throw UsageError("--quantize " + arguments.quantize + " needs samples: add --calibrate SAMPLES.npz");
    if (options.min_sqnr && !arguments.min_sqnr.empty())
      throw UsageError("--min-sqnr needs samples: add --calibrate SAMPLES.npz");
    return;
  }
  const auto rounds = [](const LayerScheme& layer) { return layer.scheme != Scheme::Float; };
  if (arguments.quantize.empty() && std::none_of(options.layers.begin(), options.layers.end(), rounds))
    throw UsageError("--calibrate goes with --quantize, such as --quantize int8");
  SampleRunning running{arguments.threads.value_or(0)};
  if (line != nullptr) running.progress = std::bind_front(&ProgressLine::update, line);
  options.samples = Samples(read_npz(arguments.calibrate), running);
  use_fastest_math_kernels();
  keep_freed_blocks_up_to(32 << 20);  // each sample makes and frees the same large tensors
}

void set_quantization(const Arguments& arguments, LoweringOptions& options) {
  const std::string& scheme = arguments.quantize;
  const std::map<std::string, DType> dtypes{{"int4", DType::Int4},
                                            {"uint8", DType::UInt8},
                                            {"int8", DType::Int8},
                                            {"int16", DType::Int16},
                                            {"float16", DType::Float16}};
  if (scheme.starts_with("weights-")) options.weights = dtypes.at(scheme.substr(scheme.find('-') + 1));
  if (scheme.starts_with("dynamic-")) options.dynamic = dtypes.at(scheme.substr(scheme.find('-') + 1));
  if (dtypes.contains(scheme)) options.activations = dtypes.at(scheme);
  options.block = arguments.block_size.value_or(options.block);
  for (const std::string& layer : arguments.layers) options.layers.push_back(parse_layer(layer));
  const auto has_blocks = [](const LayerScheme& layer) { return layer.scheme == Scheme::DynamicInt4; };
  if (arguments.block_size && options.dynamic != DType::Int4 &&
      std::none_of(options.layers.begin(), options.layers.end(), has_blocks))
    throw UsageError("--block-size goes with --quantize dynamic-int4");
  options.require_integer = arguments.require_integer;
  options.integer_ends = arguments.io == "integer";
}

std::optional<ExynosOptions> exynos_options(const Arguments& arguments, const Target& target) {
  if (arguments.chipset.empty() && arguments.performance_mode.empty()) return std::nullopt;
  if (target.name != "exynos")
    throw UsageError("--chipset (E9955 or E9965) and --performance-mode (default or high) go with --target exynos");
  if (arguments.chipset.empty()) throw UsageError("--performance-mode needs --chipset E9955 or --chipset E9965");
  return ExynosOptions{arguments.chipset == "E9955" ? ExynosOptions::Chipset::E9955 : ExynosOptions::Chipset::E9965,
                       arguments.performance_mode == "high" ? ExynosOptions::PerformanceMode::High
                                                            : ExynosOptions::PerformanceMode::Default};
}

void require_fitting_delegate_options(const Arguments& arguments, const Target& target) {
  if (!arguments.delegate.empty() && target.name != "executorch")
    throw UsageError("--delegate goes with the target executorch");
  const bool runs_vela = target.extension == ".pte" && target.name != "executorch";
  if (!runs_vela && (!arguments.vela.empty() || !arguments.vela_options.empty()))
    throw UsageError(
        "--vela and --vela-option go with --target ethos-u55 or ethos-u85, and an output that ends in .pte");
}

/// Progress is shown on `line`, if there is one.
ConvertOptions options_of(const Arguments& arguments, ProgressLine* line = nullptr) {
  ConvertOptions options;
  options.lowering.mask_value = arguments.mask_value;
  options.lowering.checks = !arguments.unchecked;
  options.lowering.narrows = arguments.narrow;
  options.write.state_as_variables = arguments.state == "variables";
  for (const std::string& dim : arguments.dims) options.dims.push_back(parse_dim(dim, false));
  for (const std::string& dim : arguments.max_dims) options.dims.push_back(parse_dim(dim, true));
  options.lowering.delegates = arguments.delegate != "none";
  if (!arguments.vela.empty()) options.write.vela = {arguments.vela};
  options.write.vela.append(List<std::string>(arguments.vela_options));
  options.explicit_state = arguments.state == "explicit";
  options.lowering.channels_last = arguments.channels_last;
  options.lowering.pads_to_bounds = arguments.pad_to_bounds;
  options.verify = arguments.verify;
  set_quantization(arguments, options.lowering);
  set_samples(arguments, options.lowering, line);
  if (line != nullptr) options.write.progress = std::bind_front(&ProgressLine::update, line, "writing weights");
  return options;
}

Report write_output(const Arguments& arguments, const Target& target, const ConvertOptions& options) {
  const List<std::filesystem::path> archives(arguments.models.begin(), arguments.models.end());
  if (arguments.tokenizer.empty()) return convert(archives, arguments.output, target, registry(), options);
  if (!has_extension(arguments.output, ".litertlm"))
    throw UsageError("--tokenizer goes with an output that ends in .litertlm");
  FileSink file(arguments.output);
  return litertlm::convert(archives, litertlm::read_tokenizer(arguments.tokenizer), file, target, registry(), options);
}

void print_notes(const List<std::string>& notes) {
  for (const std::string& note : notes) std::cerr << "note: " << messages::printable(note) << '\n';
}

void print_weights(const Graph& graph) {
  Blobs distinct;
  for (const Node* node : all_nodes(graph)) {
    if (node->is<Constant>()) distinct.add(Match<Constant>(*node)->data);
  }
  std::map<DType, Int> bytes;
  for (const LazyTensor& blob : distinct.all()) bytes[blob.dtype()] += blob.byte_size();
  for (const auto& [dtype, total] : bytes)
    print_row(std::cout, "weights", messages::text({size_text(total), " of ", dtype}));
}

void print_graph(const std::string& heading, const Graph& graph) {
  std::cout << messages::printable(heading) << '\n';
  print_ends(std::cout, describe_entry({"", &graph}));
  print_row(std::cout, "operators", counts_text(count_ops(graph)));
  print_weights(graph);
}

}  // namespace

void run_convert(const Arguments& arguments) {
  const Target target = chosen_target(arguments);
  require_fitting_delegate_options(arguments, target);
  const std::optional<ExynosOptions> exynos = exynos_options(arguments, target);
  ProgressLine line;
  ConvertOptions options = options_of(arguments, stderr_is_terminal() && !arguments.quiet ? &line : nullptr);
  const std::string exynos_path =
      exynos ? std::filesystem::path(arguments.output).replace_extension(".eeto").string() : "";
  require_free_outputs(arguments, {arguments.output, arguments.report, exynos_path});
  // These are opened first, so that a path that cannot be written fails before the model appears.
  std::optional<TextOutput> report_file;
  std::optional<FileSink> exynos_file;
  if (!arguments.report.empty()) report_file.emplace(arguments.report);
  if (exynos) exynos_file.emplace(exynos_path);

  Tracer tracer(std::cerr);
  if (arguments.trace) options.observers.push_back(&tracer);
  Report report = write_output(arguments, target, options);
  line.clear();
  if (exynos && exynos->performance_mode == ExynosOptions::PerformanceMode::High) {
    report.notes.emplace_back(
        "the high performance mode is experimental; check the model on Samsung's device farm before you use it on a "
        "phone");
  }
  if (exynos) serialize(*exynos, *exynos_file);
  if (report_file) report_file->write(JsonReport::of(report));
  if (!arguments.quiet) print_summary(std::cout, arguments.output, report);
  if (!arguments.quiet && exynos) print_row(std::cout, "options", exynos_path);
  print_notes(report.notes);
}

void run_inspect(const Arguments& arguments) {
  const Target target = chosen_target(arguments);
  require_fitting_delegate_options(arguments, target);
  const ConvertOptions options = options_of(arguments);
  require_free_outputs(arguments, {arguments.dot});
  const auto [imported, graph, problems] = inspect(arguments.models[0], target, registry(), options);
  print_graph(arguments.models[0], imported);
  print_graph("lowered for " + target.name, graph);
  for (const std::string& line : explain_transposes(graph)) print_row(std::cout, "transpose", line);
  if (!problems.empty()) std::cout << target.name << " cannot take:\n  " << messages::join(problems, "\n  ") << '\n';
  print_notes(graph.provenance().notes);
  if (!arguments.dot.empty()) TextOutput(arguments.dot).write(to_dot(graph));
}

void run_opt(const Arguments& arguments) {
  const ConvertOptions options = options_of(arguments);
  List<Lowering> lowerings;
  for (const Target& target : targets().inserting(0, chosen_target(arguments)))
    lowerings.push_back(target.lowering(options.lowering));
  lowerings[0] = lowerings[0].preceded_by(UseLiteRtLmEnds{});
  const PassCatalogue catalogue(lowerings);
  List<std::string> passes = arguments.passes;
  passes.erase_if([](const std::string& name) { return name.empty(); });
  for (const std::string& name : passes) {
    const std::string objection = catalogue.objection_to(name);
    if (!objection.empty()) throw UsageError(objection + "; `lowering passes --target NAME` lists those of a target");
  }
  require_free_outputs(arguments, {arguments.output});
  Graph graph = read_graph(arguments.models[0], registry(), options.dims);
  Tracer tracer(std::cerr);
  const PassResult result = catalogue.run(passes, graph, arguments.trace ? Observers{&tracer} : Observers{});
  const std::string text = to_text(graph, arguments.elide);
  for (const SharedStorage& weight : graph.provenance().weights) weight->verify();
  arguments.output.empty() ? TextOutput().write(text) : TextOutput(arguments.output).write(text);
  print_notes(result.notes);
}

void run_ops(const Arguments& arguments) {
  if (arguments.target.empty()) {
    std::cout << messages::join(registry().names(), "\n") << '\n';
    return;
  }
  const Target target = chosen_target(arguments);
  constexpr std::array answers{"yes      ", "in int8  ", "no       "};
  for (const auto& [name, answer, remark] : operator_support(target))
    std::cout << answers.at(static_cast<std::size_t>(answer)) << name << (remark.empty() ? "" : ": ") << remark << '\n';
  std::cout << "\nOther operators are spelled in those. Of the library's own ops, the target:\n";
  const Lowering lowering = target.lowering({});
  for (const auto& op : lowering.backend().accepts) std::cout << "writes   " << op.name << '\n';
  std::set<std::string> removed;
  for (const auto& step : lowering.steps()) {
    for (const auto& item : step.contract->removes)
      removed.insert(messages::text({step.contract->refuses ? "refuses  " : "lowers   ", item.name}));
  }
  std::cout << messages::join(removed, "\n") << '\n';
}

void run_passes(const Arguments& arguments) {
  std::cout << to_string(chosen_target(arguments).lowering(options_of(arguments).lowering));
}

}  // namespace lowering::tool
