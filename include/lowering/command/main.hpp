// The whole command, for any targets and operators. It needs CLI11.
//
//   int main(int argc, char** argv) { return lowering::main(argc, argv, {my_target}, my_registry); }
#pragma once

#include <lowering/backends/target.hpp>
#include <lowering/pt2/registry.hpp>

#include "command.hpp"

namespace lowering {

/// Runs `convert`, `inspect`, `opt`, `passes` or `ops`, as the arguments say, and reports any error. The first target
/// is the default. The result is an exit status: 0 for success, 1 for an input that cannot be converted, and 2 for
/// wrong usage. It also sets up the process's signals and heap, so call it once, before any thread is started.
int main(int argc, char** argv, const List<Target>& targets, const Registry& registry, const Command& command = {});

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "main-inl.hpp"
#endif
