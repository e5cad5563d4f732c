// The second half of a conversion: from graphs to a file and its report.
#pragma once

#include <chrono>

#include "measure.hpp"
#include "options.hpp"
#include "report.hpp"
#include "shared_state.hpp"
#include "verify.hpp"

namespace lowering {

namespace detail {

inline double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The target's pipeline for these options. It is checked, since a host's own may lack the pass for an option.
Lowering lowering_of(const Target& target, const LoweringOptions& options);

/// `lowerings` has one for each program.
Report lower_and_write(List<NamedGraph> programs, const List<Lowering>& lowerings, Sink& sink, const Target& target,
                       const ConvertOptions& options);

}  // namespace detail

/// Lowers each program for the target, and writes them all as the entry points of one file.
Report lower_and_write(List<NamedGraph> programs, Sink& sink, const Target& target, const ConvertOptions& options = {});

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "lower_and_write-inl.hpp"
#endif
