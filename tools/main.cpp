// The `lowering` command. Exit status 0 is success, 1 an input that cannot be converted, and 2 wrong usage.
#include <CLI/CLI.hpp>
#include <csignal>
#include <lowering/support/error.hpp>
#include <lowering/support/interrupts.hpp>
#include <lowering/version.hpp>

#include "commands.hpp"
#include "heap.hpp"
#include "terminal.hpp"

namespace {

using lowering::tool::Arguments;

constexpr const char* examples = R"(Examples:
  lowering convert model.pt2 -o model.tflite
  lowering convert model.pt2 -o model.tosa --dim x:0=1
  lowering convert model.pt2 -o model.pte --max-dim x:1=512
  lowering convert prefill.pt2 decode.pt2 -o model.tflite --state variables
  lowering convert prefill.pt2 decode.pt2 -o model.litertlm --tokenizer FOLDER --quantize dynamic-int4
  lowering convert model.pt2 -o model.tosa --target ethos-u85 --quantize int8 --calibrate samples.npz
  lowering inspect model.pt2 --target circle --dot model.dot
  lowering opt model.pt2 --passes DecomposeAddTensor,FoldConstants+SimplifyMovement --elide)";

void add_target_option(CLI::App& command, Arguments& arguments, const std::string& otherwise) {
  command
      .add_option(
          "-t,--target", arguments.target,
          "tflite, tflite-gpu, tflite-micro, circle, tosa, executorch, ethos-u55, ethos-u85, exynos or qualcomm "
          "(default: " +
              otherwise + ")")
      ->type_name("NAME");
}

void add_graph_options(CLI::App& command, Arguments& arguments) {
  command.add_option("--dim", arguments.dims, "Fix a dynamic size; may be repeated")
      ->type_name("INPUT:AXIS=N")
      ->allow_extra_args(false);
  command.add_option("--max-dim", arguments.max_dims, "Give a dynamic size a largest value; may be repeated")
      ->type_name("INPUT:AXIS=N")
      ->allow_extra_args(false);
  command
      .add_option("--delegate", arguments.delegate, "For the target executorch; none leaves all to portable kernels")
      ->check(CLI::IsMember({"xnnpack", "none"}));
  command.add_option("--channels-last", arguments.channels_last, "Give these inputs and outputs, or `all`, in NHWC")
      ->type_name("NAME,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_flag("--pad-to-bounds", arguments.pad_to_bounds,
                   "Pad results whose size depends on the data, and return their counts beside them");
  command.add_flag("--unchecked", arguments.unchecked, "Leave out the checks that fail a call where PyTorch raises");
  command.add_flag("--narrow", arguments.narrow, "Compute int64 and float64 in 32 bits, even if that changes a result");
  command
      .add_option("--mask-value", arguments.mask_value,
                  "Replace minus infinity in constant attention masks, say by -120")
      ->type_name("V");
}

void add_quantization_options(CLI::App& command, Arguments& arguments) {
  command
      .add_option("--quantize", arguments.quantize,
                  "Everything, with --calibrate; the layers, as they run; or the weights alone")
      ->check(CLI::IsMember({"int8", "int16", "uint8", "dynamic-int8", "dynamic-int4", "weights-int8", "weights-int4",
                             "weights-float16"}));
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

CLI::App* add_convert(CLI::App& app, Arguments& arguments) {
  CLI::App* command = app.add_subcommand("convert", "Convert a program saved by torch.export.save");
  command->add_option("models", arguments.models, "The .pt2 archive; several become the signatures of one file")
      ->required()
      ->type_name("MODEL.pt2");
  command->add_option("-o,--output", arguments.output, "The file to write")->required()->type_name("OUT");
  add_target_option(*command, arguments, "by the extension of OUT");
  add_graph_options(*command, arguments);
  command
      ->add_option("--state", arguments.state,
                   "Updated buffers are extra inputs and outputs, or variables inside the model")
      ->check(CLI::IsMember({"explicit", "variables"}));
  add_quantization_options(*command, arguments);
  command->add_option("--tokenizer", arguments.tokenizer, "For a .litertlm bundle: the tokenizer's file or folder")
      ->type_name("PATH");
  command->add_option("--chipset", arguments.chipset, "Also write Exynos compile options, as an .eeto file beside OUT")
      ->transform(CLI::IsMember({"E9955", "E9965"}, CLI::ignore_case));
  command->add_option("--performance-mode", arguments.performance_mode, "For the .eeto file; high is experimental")
      ->check(CLI::IsMember({"default", "high"}));
  command->add_option("--vela", arguments.vela, "For Ethos-U in a .pte: the program to run (default: vela)")
      ->type_name("PROGRAM");
  command
      ->add_option("--vela-option", arguments.vela_options,
                   "As in --vela-option=--memory-mode=Sram_Only; may be repeated")
      ->type_name("OPTION")
      ->allow_extra_args(false);
  command->add_option("--report", arguments.report, "Write the summary as JSON, with each end's scale and zero point")
      ->type_name("FILE");
  command->add_flag("--verify", arguments.verify, "Compare the lowered graph with the imported one, on random inputs");
  command->add_flag("--trace", arguments.trace, "Print what each pass changed, and its time");
  command->add_flag("-q,--quiet", arguments.quiet, "Print no summary");
  return command;
}

CLI::App* add_inspect(CLI::App& app, Arguments& arguments) {
  CLI::App* command =
      app.add_subcommand("inspect", "Show a program, what a target cannot take of it, and why each transpose remains");
  command->add_option("model", arguments.models, "The .pt2 archive")->required()->expected(1)->type_name("MODEL.pt2");
  add_target_option(*command, arguments, "tflite");
  add_graph_options(*command, arguments);
  add_quantization_options(*command, arguments);
  command->add_option("--dot", arguments.dot, "Write a Graphviz picture of the lowered graph, coloured by layout")
      ->type_name("FILE");
  return command;
}

CLI::App* add_opt(CLI::App& app, Arguments& arguments) {
  CLI::App* command = app.add_subcommand("opt", "Run some stock passes on a graph, and print it as text");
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
  add_target_option(*command, arguments, "tflite; it sets up the passes that have options");
  add_graph_options(*command, arguments);
  add_quantization_options(*command, arguments);
  return command;
}

int run(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Converts PyTorch programs (.pt2) to TFLite, Circle, TOSA, ExecuTorch and LiteRT-LM bundles.",
               "lowering");
  app.set_version_flag("--version", "lowering " + std::string(lowering::version));
  app.footer(examples);
  app.require_subcommand(1);
  const CLI::App* convert = add_convert(app, arguments);
  const CLI::App* inspect = add_inspect(app, arguments);
  const CLI::App* opt = add_opt(app, arguments);
  CLI::App* passes =
      app.add_subcommand("passes", "List a target's stages, passes and contracts, as some options set them up");
  add_target_option(*passes, arguments, "tflite");
  add_graph_options(*passes, arguments);
  add_quantization_options(*passes, arguments);
  CLI::App* ops =
      app.add_subcommand("ops", "List the PyTorch operators that are imported, or which of them a target takes");
  add_target_option(*ops, arguments, "none");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    throw lowering::UsageError(error.what());
  }

  if (ops->parsed()) lowering::tool::run_ops(arguments);
  if (!convert->parsed() && arguments.target.empty()) arguments.target = "tflite";
  if (convert->parsed()) lowering::tool::run_convert(arguments);
  if (inspect->parsed()) lowering::tool::run_inspect(arguments);
  if (opt->parsed()) lowering::tool::run_opt(arguments);
  if (passes->parsed()) lowering::tool::run_passes(arguments);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
#ifdef SIGXFSZ
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));  // a file size limit is then an error like a full disk
#endif
  lowering::tool::reserve_standard_streams();
  lowering::clean_up_on_interrupts();
  lowering::tool::keep_freed_blocks_up_to(8 << 20);
  lowering::tool::reserve_huge_pages();
  try {
    return run(argc, argv);
  } catch (const lowering::UsageError& error) {
    lowering::tool::print_error(std::string(error.what()) + "\nRun `lowering --help` for usage.");
    return 2;
  } catch (const std::bad_alloc&) {
    lowering::tool::print_error("out of memory");
  } catch (const std::exception& error) {
    lowering::tool::print_error(error.what());
  }
  return 1;
}
