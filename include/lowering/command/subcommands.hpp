// What each subcommand does, once its arguments are parsed.
#pragma once

#include <iostream>
#include <lowering/bundle/convert.hpp>
#include <lowering/bundle/text_runner.hpp>
#include <lowering/convert/conversion.hpp>
#include <lowering/convert/html_report.hpp>
#include <lowering/convert/inspect.hpp>
#include <lowering/convert/operator_support.hpp>
#include <lowering/convert/read_graph.hpp>
#include <lowering/convert/text_output.hpp>
#include <lowering/pipeline/by_name.hpp>
#include <set>

#include "convert_options.hpp"
#include "json_report.hpp"
#include "outputs.hpp"
#include "summary.hpp"

namespace lowering::detail::command {

inline Target chosen_target(const Tool& tool, const Arguments& arguments) {
  return choose_target(tool.targets, arguments.target, arguments.output);
}

inline Report write_output(const Tool& tool, const Arguments& arguments, const Target& target,
                           const ConvertOptions& options) {
  const List<std::filesystem::path> archives(arguments.models.begin(), arguments.models.end());
  if (arguments.tokenizer.empty()) return convert(archives, arguments.output, target, tool.registry, options);
  const bool is_bundle = has_extension(arguments.output, ".litertlm");
  if (!is_bundle && !(has_extension(arguments.output, ".pte") && target.extension == ".pte"))
    throw UsageError("--tokenizer goes with an output that ends in .litertlm or .pte");
  FileSink file(arguments.output);
  const litertlm::Tokenizer tokenizer = litertlm::read_tokenizer(arguments.tokenizer);
  return is_bundle ? litertlm::convert(archives, tokenizer, file, target, tool.registry, options)
                   : text_runner::convert(archives, tokenizer, file, target, tool.registry, options);
}

/// A note may go on in indented lines, as a Problem's text does.
inline void print_notes(const List<std::string>& notes) {
  constexpr std::string_view next_line = "\n    ";
  for (std::string_view rest : notes) {
    std::cerr << "note: " << printable(split_off(rest, next_line));
    while (!rest.empty()) std::cerr << next_line << printable(split_off(rest, next_line));
    std::cerr << '\n';
  }
}

inline void print_weights(const Graph& graph) {
  Blobs distinct;
  for (const Node* node : all_nodes(graph)) {
    if (node->is<Constant>()) distinct.add(Match<Constant>(*node)->data);
  }
  std::map<DType, Int> bytes;
  for (const LazyTensor& blob : distinct.all()) bytes[blob.dtype()] += blob.byte_size();
  for (const auto& [dtype, total] : bytes) print_row(std::cout, "weights", text({size_text(total), " of ", dtype}));
}

inline void print_graph(const std::string& heading, const Graph& graph) {
  std::cout << printable(heading) << '\n';
  print_ends(std::cout, describe_entry({"", &graph}));
  print_row(std::cout, "operators", counts_text(count_ops(graph)));
  print_weights(graph);
}

inline void run_convert(const Tool& tool, const Arguments& arguments) {
  const Target target = chosen_target(tool, arguments);
  require_fitting_delegate_options(arguments, target);
  const std::optional<ExynosOptions> exynos = exynos_options(arguments, target);
  ProgressLine line(arguments.progress);
  const bool shows_progress = arguments.progress || (stderr_is_terminal() && !arguments.quiet);
  ConvertOptions options = options_of(arguments, target, shows_progress ? &line : nullptr);
  const std::string exynos_path =
      exynos ? std::filesystem::path(arguments.output).replace_extension(".eeto").string() : "";
  require_free_outputs(arguments, {arguments.output, arguments.report, arguments.html, exynos_path});
  // These are opened first, so that a path that cannot be written fails before the model appears.
  std::optional<TextOutput> report_file, page;
  std::optional<FileSink> exynos_file;
  if (!arguments.report.empty()) report_file.emplace(arguments.report);
  if (!arguments.html.empty()) page.emplace(arguments.html);
  if (exynos) exynos_file.emplace(exynos_path);

  Tracer tracer(std::cerr);
  if (arguments.trace) options.observers.push_back(&tracer);
  Report report = write_output(tool, arguments, target, options);
  line.clear();
  if (exynos && exynos->performance_mode == ExynosOptions::PerformanceMode::High) {
    report.notes.emplace_back(
        "the high performance mode is experimental; check the model on Samsung's device farm before you use it on a "
        "phone");
  }
  if (exynos) serialize(*exynos, *exynos_file);
  if (report_file) report_file->write(JsonReport::of(report));
  if (page) page->write(to_html(report, std::filesystem::path(arguments.output).filename().string()));
  if (!arguments.quiet) print_summary(std::cout, arguments.output, report);
  if (!arguments.quiet && exynos) print_row(std::cout, "options", exynos_path);
  print_notes(arguments.verbose ? report.notes : in_brief(report.notes));
}

inline void run_inspect(const Tool& tool, const Arguments& arguments) {
  const Target target = chosen_target(tool, arguments);
  require_fitting_delegate_options(arguments, target);
  const ConvertOptions options = options_of(arguments, target);
  require_free_outputs(arguments, {arguments.dot});
  const auto [imported, graph, problems] = inspect(arguments.models[0], target, tool.registry, options);
  print_graph(arguments.models[0], imported);
  print_graph("lowered for " + target.name, graph);
  print_costs(std::cout, costs_by_module(graph));
  for (const std::string& line : explain_transposes(graph)) print_row(std::cout, "transpose", line);
  if (!problems.empty()) std::cout << target.name << " cannot take:\n  " << join(problems, "\n  ") << '\n';
  print_notes(graph.provenance().notes);
  if (!arguments.dot.empty()) TextOutput(arguments.dot).write(to_dot(graph));
}

/// The library's ops, and those of a host that these pipelines and passes speak of.
inline List<ReadableOp> ops_of(const List<Lowering>& lowerings, Steps steps) {
  List<Items> lists;
  for (const Lowering& lowering : lowerings) {
    lists.append({lowering.source(), lowering.backend().accepts});
    steps.append(lowering.steps());
  }
  for (const Step& step : steps) lists.append({step.contract->matches, step.contract->emits});
  List<ReadableOp> ops = readable_ops(Flat<Set<AllOps, Constant>>{});
  for (const Items items : lists) {
    for (const Item& item : items) {
      if (item.readable != nullptr) ops.push_back(item.readable());
    }
  }
  return ops;
}

inline void run_opt(const Tool& tool, const Arguments& arguments) {
  const Target chosen = chosen_target(tool, arguments);
  const ConvertOptions options = options_of(arguments, chosen);
  List<Lowering> lowerings;
  for (const Target& target : tool.targets.inserting(0, chosen)) lowerings.push_back(target.lowering(options.lowering));
  PassCatalogue catalogue(lowerings);
  const Steps others = tool.command.passes + sequence(UseLiteRtLmEnds{}).steps();
  for (const Step& step : others) catalogue.add(step);
  List<std::string> passes = arguments.passes;
  passes.erase_if([](const std::string& name) { return name.empty(); });
  for (const std::string& name : passes) {
    const std::string objection = catalogue.objection_to(name);
    if (!objection.empty())
      throw UsageError(objection + "; `" + tool.name + " passes --target NAME` lists those of a target");
  }
  require_free_outputs(arguments, {arguments.output});
  Graph graph = read_graph<void>(arguments.models[0], tool.registry, options.dims, ops_of(lowerings, others));
  Tracer tracer(std::cerr);
  const PassResult result = catalogue.run(passes, graph, arguments.trace ? Observers{&tracer} : Observers{});
  const std::string text = to_text(graph, arguments.elide);
  for (const SharedStorage& weight : graph.provenance().weights) weight->verify();
  arguments.output.empty() ? TextOutput().write(text) : TextOutput(arguments.output).write(text);
  print_notes(result.notes);
}

inline void run_ops(const Tool& tool, const Arguments& arguments) {
  if (arguments.target.empty()) {
    std::cout << join(tool.registry.names(), "\n") << '\n';
    return;
  }
  const Target target = chosen_target(tool, arguments);
  constexpr std::array answers{"yes      ", "in int8  ", "no       "};
  for (const auto& [name, answer, remark] : operator_support(target))
    std::cout << answers.at(static_cast<std::size_t>(answer)) << name << (remark.empty() ? "" : ": ") << remark << '\n';
  std::cout << "\nOther operators are spelled in those. Of the library's own ops, the target:\n";
  const Lowering lowering = target.lowering({});
  for (const auto& op : lowering.backend().accepts) std::cout << "writes   " << op.name << '\n';
  std::set<std::string> removed;
  for (const auto& step : lowering.steps()) {
    for (const auto& item : step.contract->removes)
      removed.insert(text({step.contract->refuses ? "refuses  " : "lowers   ", item.name}));
  }
  std::cout << join(removed, "\n") << '\n';
}

inline void run_passes(const Tool& tool, const Arguments& arguments) {
  const Target target = chosen_target(tool, arguments);
  std::cout << to_string(target.lowering(options_of(arguments, target).lowering));
}

}  // namespace lowering::detail::command
