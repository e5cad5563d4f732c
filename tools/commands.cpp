#include "commands.hpp"

#include <iostream>
#include <lowering/conversion.hpp>
#include <lowering/inspect.hpp>

#include "stock.hpp"
#include "summary.hpp"
#include "terminal.hpp"

namespace lowering::tool {

namespace {

Int edit_distance(std::string_view a, std::string_view b) {
  Ints row = iota(std::ssize(b) + 1);
  for (const char letter : a) {
    Int diagonal = row[0]++;
    for (Int j = 1; j < row.length(); ++j) {
      const Int replaced =
          diagonal + (std::tolower(static_cast<unsigned char>(letter)) == b[static_cast<std::size_t>(j - 1)] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

Target chosen_target(const Arguments& arguments) {
  const List<Target> all = targets();
  if (const Target* found = find_target(all, arguments.target, arguments.output)) return *found;
  List<std::string> names;
  for (const Target& target : all) names.push_back(target.name);
  const std::string choices = "the targets are " + detail::join(names);
  if (arguments.target.empty())
    throw UsageError("the output's extension names no format, so give --target; " + choices);

  const auto distance = [&](const std::string& name) { return edit_distance(arguments.target, name); };
  const std::string nearest = *std::min_element(
      names.begin(), names.end(), [&](const auto& a, const auto& b) { return distance(a) < distance(b); });
  const std::string guess = distance(nearest) <= 3 ? "; did you mean '" + nearest + "'? All" : ";";
  throw UsageError(
      detail::text({"there is no target '", detail::printable(arguments.target), "'", guess, " ", choices}));
}

std::optional<Int> whole_number(std::string_view digits) {
  Int number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return error == std::errc{} && end == digits.data() + digits.size() ? std::optional(number) : std::nullopt;
}

FixedDim parse_dim(const std::string& given) {
  const std::size_t equals = given.rfind('='), colon = given.rfind(':', equals);
  if (equals != std::string::npos && colon != std::string::npos && colon > 0) {
    const std::optional<Int> axis = whole_number(given.substr(colon + 1, equals - colon - 1));
    const std::optional<Int> size = whole_number(given.substr(equals + 1));
    if (axis && size && *size > 0) return {given.substr(0, colon), *axis, *size};
  }
  throw UsageError("--dim takes INPUT:AXIS=N with N above 0, such as x:0=4, not '" + detail::printable(given) + "'");
}

ConvertOptions options_of(const Arguments& arguments) {
  if (arguments.mask_value && !(std::isfinite(*arguments.mask_value) && *arguments.mask_value < 0)) {
    throw UsageError("--mask-value takes a finite negative number, such as -120");
  }
  ConvertOptions options;
  options.lowering.mask_value = arguments.mask_value;
  options.write.state_as_variables = arguments.state == "variables";
  for (const std::string& dim : arguments.dims) options.dims.push_back(parse_dim(dim));
  options.channels_last = arguments.channels_last;
  options.verify = arguments.verify;
  return options;
}

void print_notes(const List<std::string>& notes) {
  for (const std::string& note : notes) std::cerr << "note: " << detail::printable(note) << '\n';
}

void print_weights(const Graph& graph) {
  Blobs distinct;
  for (const Node* node : all_nodes(graph)) {
    if (node->is<Constant>()) distinct.add(Match<Constant>(*node)->data);
  }
  std::map<DType, Int> bytes;
  for (const LazyTensor& blob : distinct.all()) bytes[blob.dtype()] += blob.byte_size();
  for (const auto& [dtype, total] : bytes)
    print_row(std::cout, "weights", detail::text({size_text(total), " of ", dtype}));
}

void print_graph(const std::string& heading, const Graph& graph) {
  std::cout << detail::printable(heading) << '\n';
  print_ends(std::cout, detail::describe_entry({"", &graph}, false));
  print_row(std::cout, "operators", counts_text(count_ops(graph)));
  print_weights(graph);
}

void write_text(const std::string& path, const std::string& content) {
  FileSink sink(path);
  sink.open(std::ssize(content));
  sink.write(0, std::as_bytes(std::span(content)));
  sink.close();
}

}  // namespace

void run_convert(const Arguments& arguments) {
  const Target target = chosen_target(arguments);
  ConvertOptions options = options_of(arguments);
  Tracer tracer(std::cerr);
  if (arguments.trace) options.observers.push_back(&tracer);
  Report report;
  {
    ProgressLine line;
    if (stderr_is_terminal() && !arguments.quiet)
      options.write.progress = [&](Int done, Int total) { line.update(done, total); };
    report = convert({arguments.models.begin(), arguments.models.end()}, arguments.output, target, registry(), options);
  }
  if (!arguments.quiet) print_summary(std::cout, arguments.output, report);
  print_notes(report.notes);
}

void run_inspect(const Arguments& arguments) {
  const Target target = chosen_target(arguments);
  const ConvertOptions options = options_of(arguments);
  std::error_code ignored;
  require(!std::filesystem::equivalent(arguments.models[0], arguments.dot, ignored),
          {"the picture would overwrite the input"});
  detail::Imported imported = detail::import_file(arguments.models[0], registry(), options.dims);
  Graph& graph = imported.graph;
  print_graph(arguments.models[0], graph);

  if (imported.problems.empty()) run(UseChannelsLastEnds{options.channels_last}, graph);
  const List<Problem> problems = detail::all_problems(imported, target.lowering(options.lowering));
  print_graph("lowered for " + target.name, graph);
  for (const std::string& line : explain_transposes(graph)) print_row(std::cout, "transpose", line);
  if (!problems.empty()) std::cout << target.name << " cannot take:\n  " << detail::join(problems, "\n  ") << '\n';
  if (!arguments.dot.empty()) write_text(arguments.dot, to_dot(graph));
}

void run_passes(const Arguments& arguments) {
  for (const Contract* contract : chosen_target(arguments).lowering(options_of(arguments).lowering).contracts())
    std::cout << to_string(*contract) << '\n';
}

}  // namespace lowering::tool
