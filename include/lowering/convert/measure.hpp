// Says what quantizing has cost a program.
#pragma once

#include "../../passes/quantize/widening_search.hpp"
#include "../backends/options.hpp"
#include "rounding_losses.hpp"

namespace lowering {

/// The signal to noise of a quantized program, and what to say about it.
struct Measurement {
  std::optional<double> sqnr_db = {};  ///< see AccuracyMeter
  Int samples = 0;
  List<std::string> notes = {};
};

namespace detail {

inline std::string worst_layers(const Graph& lowered, const Tensors& inputs) {
  RoundingLosses losses;
  const TunedInterpreter run(lowered);
  run(inputs, std::ref(losses));
  losses.add_weights(lowered);
  const List<std::string> worst = losses.worst(3);
  return worst.empty() ? "" : "; rounding costs most " + join(worst);
}

inline std::string ways_to_more_accuracy(const LoweringOptions& options) {
  const bool is_int4 = options.dynamic == DType::Int4 || options.weights == DType::Int4;
  const char* wider = options.activations && bits_of(*options.activations) == 8 ? "--quantize int16 or dynamic-int8, "
                      : is_int4                                                 ? "an int8 scheme, "
                                                                                : "";
  return text({"Try ", options.activations && !options.min_sqnr ? "--min-sqnr 20, " : "", wider,
               "--layer MODULE=float, or more samples"});
}

}  // namespace detail

/// Compares two graphs on the held-out samples. Throws if that falls short of `options.min_sqnr`.
inline Measurement measure(const Graph& imported, const Graph& lowered, const LoweringOptions& options) {
  constexpr double poor = 15;  // dB: the noise is a sixth of the signal
  const Samples samples = options.samples.held_out();
  for (const Node* node : all_nodes(imported) + all_nodes(lowered)) {
    if (node->is_leaf() || node->op().evaluate != nullptr) continue;
    require(!options.min_sqnr, {"accuracy cannot be measured, since ", node->op().name, " has no evaluator"});
    return {{}, 0, {detail::text({"accuracy is not measured, since ", node->op().name, " has no evaluator"})}};
  }
  const std::optional<double> sqnr = AccuracyMeter(imported, samples).sqnr_db(lowered);
  require(sqnr || !options.min_sqnr, {"--min-sqnr needs a float output to measure"});
  if (!sqnr) return {{}, 0, {"accuracy is not measured, since no output is float"}};
  Measurement measured{detail::tenths(*sqnr), samples.count(imported)};
  if (*sqnr >= options.min_sqnr.value_or(poor)) return measured;
  const std::string verdict = detail::text({"the output's signal to noise is only ", detail::tenths(*sqnr), " dB",
                                            detail::worst_layers(lowered, samples.inputs(imported, 0)), ". ",
                                            detail::ways_to_more_accuracy(options)});
  if (options.min_sqnr) fail({"--min-sqnr asks for ", *options.min_sqnr, " dB, but ", verdict});
  measured.notes.push_back("warning: " + verdict);
  return measured;
}

}  // namespace lowering
