// What a host adds to the command, beside its targets and operators.
#pragma once

#include <lowering/pipeline/step.hpp>
#include <string>
#include <variant>
#include <vector>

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

}  // namespace lowering
