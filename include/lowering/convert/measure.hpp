// Says what quantizing has cost a program.
#pragma once

#include <lowering/eval/accuracy.hpp>

#include "../../passes/shared/options.hpp"

namespace lowering {

/// The signal to noise of a quantized program, and what to say about it.
struct Measurement {
  std::optional<double> sqnr_db = {};  ///< see AccuracyMeter
  Int samples = 0;
  List<std::string> notes = {};
};

/// Compares two graphs on the held-out samples. Throws if that falls short of `options.min_sqnr`.
Measurement measure(const Graph& imported, const Graph& lowered, const LoweringOptions& options);

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "measure-inl.hpp"
#endif
