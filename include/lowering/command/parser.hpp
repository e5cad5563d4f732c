// The subcommands and their options.
#pragma once

#include <CLI/CLI.hpp>
#include <lowering/version.hpp>

#include "arguments.hpp"

namespace lowering::detail::command {

/// A host's own options come with it, since they are for its targets.
inline void add_target_option(CLI::App& command, const Tool& tool, Arguments& arguments, const std::string& otherwise) {
  command.add_option("-t,--target", arguments.target, text({join(tool.target_names()), " (default: ", otherwise, ")"}))
      ->type_name("NAME");
  for (const Option& option : tool.command.options) {
    const auto add = [&]<class Variable>(Variable* variable) {
      if constexpr (std::is_same_v<Variable, bool>) {
        command.add_flag(option.name, *variable, option.help);
      } else {
        command.add_option(option.name, *variable, option.help)->allow_extra_args(false);
      }
    };
    std::visit(add, option.variable);
  }
}

inline void add_graph_options(CLI::App& command, const Tool& tool, Arguments& arguments) {
  command.add_option("--dim", arguments.dims, "Fix a dynamic size; may be repeated")
      ->type_name("INPUT:AXIS=N")
      ->allow_extra_args(false);
  command.add_option("--max-dim", arguments.max_dims, "Give a dynamic size a largest value; may be repeated")
      ->type_name("INPUT:AXIS=N")
      ->allow_extra_args(false);
  if (tool.writes(".pte")) {
    command
        .add_option("--delegate", arguments.delegate, "For the target executorch; none leaves all to portable kernels")
        ->check(CLI::IsMember({"xnnpack", "none"}));
  }
  command.add_option("--channels-last", arguments.channels_last, "Give these inputs and outputs, or `all`, in NHWC")
      ->type_name("NAME,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--rename", arguments.renamings, "Give an input or an output a new name; may be repeated")
      ->type_name("OLD=NEW")
      ->allow_extra_args(false);
  command
      .add_option("--normalize", arguments.normalize,
                  "Take the image as uint8 with its channels last, and normalize it in the file")
      ->type_name("MEAN,STD");
  command.add_flag("--pad-to-bounds", arguments.pad_to_bounds,
                   "Pad results whose size depends on the data, and return their counts beside them");
  command.add_option("--noise", arguments.noise, "Random numbers are drawn in the file, or each draw is an input")
      ->check(CLI::IsMember({"drawn", "inputs"}));
  command.add_flag("--unchecked", arguments.unchecked, "Leave out the checks that fail a call where PyTorch raises");
  command.add_flag("--narrow", arguments.narrow, "Compute int64 and float64 in 32 bits, even if that changes a result");
  command.add_flag("--npu-only", arguments.npu_only,
                   "For qualcomm: keep integer weights small on the NPU, in a form that no CPU runs");
  command
      .add_option("--mask-value", arguments.mask_value,
                  "Replace minus infinity in constant attention masks, say by -120")
      ->type_name("V");
}

inline void add_quantization_options(CLI::App& command, Arguments& arguments) {
  command
      .add_option(
          "--quantize", arguments.quantize,
          "Everything, with --calibrate; the layers, as they run; the weights alone; or the smallest that is fast")
      ->check(CLI::IsMember({"int8", "int16", "uint8", "dynamic-int8", "dynamic-int4", "weights-int8", "weights-int4",
                             "weights-float16", "auto"}));
  command
      .add_option("--block-size", arguments.block_size, "How many weights share a scale in dynamic-int4 (default: 32)")
      ->type_name("N");
  command.add_option("--calibrate", arguments.calibrate, "One array per input, with samples along a new first axis")
      ->type_name("SAMPLES.npz");
  command
      .add_option("--min-sqnr", arguments.min_sqnr,
                  "Widen layers until the output has this signal to noise, or fail (default: 15)")
      ->type_name("DB|none");
  command
      .add_option("--layer", arguments.layers,
                  "Keep modules in float or in another scheme, as in 'blocks.*.attn=float'")
      ->type_name("MODULE=SCHEME")
      ->allow_extra_args(false);
  command.add_option("--threads", arguments.threads, "How many run the samples (default: one for each core)")
      ->type_name("N");
  command.add_flag("--require-integer", arguments.require_integer, "Fail if any op stays in float");
  command.add_option("--io", arguments.io, "Whether a quantized model converts from and to float at its ends")
      ->check(CLI::IsMember({"float", "integer"}));
}

/// Each is there only if some target can use it.
inline void add_device_options(CLI::App& command, const Tool& tool, Arguments& arguments) {
  if (tool.writes(".tflite") || tool.writes(".pte")) {
    command.add_option("--tokenizer", arguments.tokenizer, "For a language model: the tokenizer's file or folder")
        ->type_name("PATH");
  }
  if (tool.target_names().contains("exynos")) {
    command
        .add_option("--chipset", arguments.chipset, "Also write Exynos compile options, as an .eeto file beside OUT")
        ->transform(CLI::IsMember({"E9955", "E9965"}, CLI::ignore_case));
    command.add_option("--performance-mode", arguments.performance_mode, "For the .eeto file; high is experimental")
        ->check(CLI::IsMember({"default", "high"}));
  }
  if (tool.writes(".pte")) {
    command.add_option("--vela", arguments.vela, "For Ethos-U in a .pte: the program to run (default: vela)")
        ->type_name("PROGRAM");
    command
        .add_option("--vela-option", arguments.vela_options,
                    "As in --vela-option=--memory-mode=Sram_Only; may be repeated")
        ->type_name("OPTION")
        ->allow_extra_args(false);
  }
}

inline void add_metadata_options(CLI::App& command, Arguments& arguments) {
  command.add_option("--labels", arguments.labels, "The names of the classes, one to a line")->type_name("FILE");
  command.add_option("--model-name", arguments.model_name, "For the file's metadata");
  command.add_option("--model-version", arguments.model_version, "For the file's metadata");
  command
      .add_option("--record-normalization", arguments.record_normalization,
                  "Say in the metadata how the app must normalize a float image")
      ->type_name("MEAN,STD")
      ->excludes("--normalize");
}

inline void add_weights_option(CLI::App& command, Arguments& arguments) {
  command
      .add_option("--weights", arguments.weights, "Take the weights from a checkpoint in safetensors; may be repeated")
      ->type_name("FILE_OR_FOLDER")
      ->allow_extra_args(false);
}

inline void add_convert(CLI::App& app, const Tool& tool, Arguments& arguments) {
  CLI::App* command = app.add_subcommand("convert", "Convert a program saved by torch.export.save");
  command->add_option("models", arguments.models, "The .pt2 archive; several become the signatures of one file")
      ->required()
      ->type_name("MODEL.pt2");
  command->add_option("-o,--output", arguments.output, "The file to write")->required()->type_name("OUT");
  add_target_option(*command, tool, arguments,
                    tool.target_names().size() > 1 ? "by the extension of OUT" : tool.targets[0].name);
  add_graph_options(*command, tool, arguments);
  command
      ->add_option("--state", arguments.state,
                   "Updated buffers are extra inputs and outputs, or variables inside the model")
      ->check(CLI::IsMember({"explicit", "variables"}));
  add_quantization_options(*command, arguments);
  add_device_options(*command, tool, arguments);
  add_weights_option(*command, arguments);
  if (tool.writes(".tflite") || tool.writes(".pte")) add_metadata_options(*command, arguments);
  command->add_option("--html", arguments.html, "Write a page that shows each module's work, bytes and noise")
      ->type_name("FILE");
  command->add_option("--report", arguments.report, "Write the summary as JSON, with each end's scale and zero point")
      ->type_name("FILE");
  command->add_flag("--verify", arguments.verify, "Compare the lowered graph with the imported one, on random inputs");
  command->add_flag("--trace", arguments.trace, "Print what each pass changed, and its time");
  command->add_flag("-v,--verbose", arguments.verbose, "Print every note");
  command->add_flag("--progress", arguments.progress, "Print progress as lines on the standard output");
  command->add_flag("-q,--quiet", arguments.quiet, "Print no summary");
}

inline void add_inspect(CLI::App& app, const Tool& tool, Arguments& arguments) {
  CLI::App* command = app.add_subcommand(
      "inspect", "Show a program, its costliest modules, what a target cannot take, and why transposes remain");
  command->add_option("model", arguments.models, "The .pt2 archive")->required()->expected(1)->type_name("MODEL.pt2");
  add_target_option(*command, tool, arguments, tool.targets[0].name);
  add_graph_options(*command, tool, arguments);
  add_quantization_options(*command, arguments);
  add_weights_option(*command, arguments);
  command->add_option("--dot", arguments.dot, "Write a Graphviz picture of the lowered graph, coloured by layout")
      ->type_name("FILE");
}

inline void add_opt(CLI::App& app, const Tool& tool, Arguments& arguments) {
  CLI::App* command = app.add_subcommand("opt", "Run some passes on a graph, and print it as text");
  command->add_option("file", arguments.models, "A .pt2 archive, or a graph as text")
      ->required()
      ->expected(1)
      ->type_name("FILE");
  command->add_option("-p,--passes", arguments.passes, "In order; those joined by + run together")
      ->type_name("A,B+C")
      ->delimiter(',')
      ->allow_extra_args(false);
  command->add_option("-o,--output", arguments.output, "Write the text there")->type_name("OUT");
  command->add_flag("--elide", arguments.elide, "Leave out the elements of large constants; that cannot be read back");
  command->add_flag("--trace", arguments.trace, "Print what each pass changed, and its time");
  add_target_option(*command, tool, arguments, tool.targets[0].name + "; it sets up the passes that have options");
  add_graph_options(*command, tool, arguments);
  add_quantization_options(*command, arguments);
}

inline void add_listings(CLI::App& app, const Tool& tool, Arguments& arguments) {
  CLI::App* passes =
      app.add_subcommand("passes", "List a target's stages, passes and contracts, as some options set them up");
  add_target_option(*passes, tool, arguments, tool.targets[0].name);
  add_graph_options(*passes, tool, arguments);
  add_quantization_options(*passes, arguments);
  CLI::App* ops =
      app.add_subcommand("ops", "List the PyTorch operators that are imported, or which of them a target takes");
  add_target_option(*ops, tool, arguments, "none");
}

/// Empty if the user asked for help or the version, which is then printed.
inline std::optional<Arguments> parse(int argc, char** argv, const Tool& tool) {
  Arguments arguments;
  const Command& command = tool.command;
  CLI::App app(command.about, tool.name);
  app.set_version_flag("--version", text({tool.name, " ", command.version.empty() ? version : command.version}));
  app.footer(command.examples);
  app.require_subcommand(1);
  add_convert(app, tool, arguments);
  add_inspect(app, tool, arguments);
  add_opt(app, tool, arguments);
  add_listings(app, tool, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    app.exit(help);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  arguments.subcommand = app.get_subcommands()[0]->get_name();
  return arguments;
}

}  // namespace lowering::detail::command
