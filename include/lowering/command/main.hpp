// The whole command, for any targets and operators. It needs CLI11.
//
//   int main(int argc, char** argv) { return lowering::main(argc, argv, {my_target}, my_registry); }
#pragma once

#include <lowering/backends/target.hpp>
#include <lowering/pt2/registry.hpp>
#include <variant>

namespace lowering {

/// An option of a host's own. Its variable is set before any target is asked for its pipeline.
struct Option {
  std::string name;  ///< such as "--sram-kb"
  /// A bool makes it a flag, and a vector lets it be repeated.
  std::variant<bool*, Int*, double*, std::string*, std::vector<std::string>*> variable;
  std::string help = {};
};

/// What a host's command has beyond its targets and operators.
struct Command {
  std::string name = {};      ///< by default, that of the program's file
  std::string about = {};     ///< the first line of --help
  std::string version = {};   ///< by default, the library's
  std::string examples = {};  ///< the last lines of --help
  List<Option> options = {};
  detail::Steps passes = {};  ///< that `opt` can run beside those of the targets, from `sequence(...).steps()`
};

/// Runs `convert`, `inspect`, `opt`, `passes` or `ops`, as the arguments say, and reports any error. The first target
/// is the default. The result is an exit status: 0 for success, 1 for an input that cannot be converted, and 2 for
/// wrong usage. It also sets up the process's signals and heap, so call it once, before any thread is started.
int main(int argc, char** argv, const List<Target>& targets, const Registry& registry, const Command& command = {});

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "main-inl.hpp"
#endif
