// Sets up the process, runs a subcommand, and turns errors into an exit status.
#pragma once

#include <csignal>
#include <lowering/support/interrupts.hpp>

#include "heap.hpp"
#include "main.hpp"
#include "parser.hpp"
#include "subcommands.hpp"

namespace lowering {

namespace detail::command {

inline void set_up_process() {
#ifdef SIGXFSZ
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));  // a file size limit is then an error like a full disk
#endif
  reserve_standard_streams();
  clean_up_on_interrupts();
  keep_freed_blocks_up_to(8 << 20);
  reserve_huge_pages();
}

inline void run(int argc, char** argv, const Tool& tool) {
  require(!tool.targets.empty(), {"the command has no target"});
  std::optional<Arguments> arguments = parse(argc, argv, tool);
  if (!arguments) return;
  const std::string& subcommand = arguments->subcommand;
  if (subcommand == "ops") return run_ops(tool, *arguments);
  const bool extension_chooses = subcommand == "convert" && tool.target_names().size() > 1;
  if (arguments->target.empty() && !extension_chooses) arguments->target = tool.targets[0].name;
  if (subcommand == "convert") run_convert(tool, *arguments);
  if (subcommand == "inspect") run_inspect(tool, *arguments);
  if (subcommand == "opt") run_opt(tool, *arguments);
  if (subcommand == "passes") run_passes(tool, *arguments);
}

}  // namespace detail::command

LOWERING_INLINE int main(int argc, char** argv, const List<Target>& targets, const Registry& registry,
                         const Command& command) {
  using namespace detail::command;
  set_up_process();
  const std::string file = argc > 0 ? std::filesystem::path(argv[0]).stem().string() : "";
  const Tool tool{command.name.empty() ? file : command.name, targets, registry, command};
  try {
    run(argc, argv, tool);
    return 0;
  } catch (const UsageError& error) {
    print_error(detail::text({error.what(), "\nRun `", tool.name, " --help` for usage."}));
    return 2;
  } catch (const std::bad_alloc&) {
    print_error("out of memory");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return 1;
}

}  // namespace lowering
