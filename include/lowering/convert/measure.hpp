// Says what quantizing, or float16, has cost a program.
#pragma once

#include <lowering/eval/accuracy.hpp>

#include "../../passes/shared/options.hpp"

namespace lowering {

/// The signal to noise of a lowered program, and what to say about it.
struct Measurement {
  std::optional<double> sqnr_db = {};  ///< see AccuracyMeter
  Int samples = 0;                     ///< 0 for the example inputs
  List<std::string> notes = {};
};

/// Whether a conversion measures itself, on a device that holds floats in this precision.
inline bool is_measured(const LoweringOptions& options, FloatPrecision precision) {
  if (precision != FloatPrecision::Full) return !options.samples.empty() || options.min_sqnr;
  return !options.samples.empty() && detail::asks_for_rounding(options);
}

/// Compares two graphs on the held-out samples, or without any on the example inputs. Throws if that falls short of
/// `options.min_sqnr`.
Measurement measure(const Graph& imported, const Graph& lowered, const LoweringOptions& options,
                    FloatPrecision precision = FloatPrecision::Full);

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "measure-inl.hpp"
#endif
