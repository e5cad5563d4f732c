// Measures a lowered graph, and words the verdict.
#pragma once

#include <lowering/calibration/widening_search.hpp>

#include "measure.hpp"
#include "rounding_losses.hpp"

namespace lowering {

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
  return text({"Try ", options.min_sqnr ? "" : "--min-sqnr 20, ", wider, "--layer MODULE=float, or more samples"});
}

/// Whether their shapes prove that the elements lie in the same order: ones aside, they are equal and repeat no size.
inline bool lie_alike(Shape ours, Shape theirs) {
  for (Shape* shape : {&ours, &theirs}) shape->erase_if([](const Size& size) { return size == 1; });
  const auto repeats = [&](const Size& size) { return std::count(ours.begin(), ours.end(), size) > 1; };
  return ours == theirs && std::none_of(ours.begin(), ours.end(), repeats);
}

/// `lowered` with a further output for each of the last_floats() of `imported`. Empty if passes have replaced one.
inline std::optional<Graph> with_last_floats_of(const Graph& imported, Graph lowered) {
  const Values ours = last_floats(imported), theirs = last_floats(lowered);
  if (ours.length() != user_outputs(imported).length() || theirs.length() != ours.length()) return std::nullopt;
  for (Int i = 0; i < ours.length(); ++i) {
    Value value = theirs[i];
    while (!lie_alike(ours[i].shape(), value.shape())) {
      if (!is_any<Reshape, Permute, Pad, Cat>(value.node())) return std::nullopt;
      value = value.node().operand(0);
    }
    lowered.add_output(value);
  }
  return lowered;
}

/// The pass that rounded has already held these values to the floor. So a lower figure means that they were mismatched.
inline Measurement measure_last_floats(const Graph& imported, const Graph& lowered, const LoweringOptions& options) {
  if (const std::optional<Graph> measured = with_last_floats_of(imported, clone(lowered))) {
    const Graph reference = with_last_floats(clone(imported));
    const Samples samples = options.samples.held_out();
    const std::optional<double> sqnr = AccuracyMeter(reference, samples).sqnr_db(*measured);
    if (sqnr && *sqnr >= options.min_sqnr.value_or(-AccuracyMeter::exact))
      return {tenths(*sqnr), samples.count(imported)};
  }
  return {{}, 0, {"no figure for accuracy is given, since no output is float"}};
}

}  // namespace detail

LOWERING_INLINE Measurement measure(const Graph& imported, const Graph& lowered, const LoweringOptions& options) {
  const Samples samples = options.samples.held_out();
  for (const Node* node : all_nodes(imported) + all_nodes(lowered)) {
    if (node->is_leaf() || node->op().evaluate != nullptr) continue;
    require(options.min_sqnr.value_or(0) <= default_min_sqnr,
            {"accuracy cannot be measured, since ", node->op().name, " has no evaluator"});
    return {{}, 0, {detail::text({"accuracy is not measured, since ", node->op().name, " has no evaluator"})}};
  }
  const std::optional<double> sqnr = AccuracyMeter(imported, samples).sqnr_db(lowered);
  if (!sqnr) return detail::measure_last_floats(imported, lowered, options);
  Measurement measured{detail::tenths(*sqnr), samples.count(imported)};
  if (*sqnr >= options.min_sqnr.value_or(default_min_sqnr)) return measured;
  const std::string verdict = detail::text({"the output's signal to noise is only ", detail::tenths(*sqnr), " dB",
                                            detail::worst_layers(lowered, samples.all().inputs(imported, 0)), ". ",
                                            detail::ways_to_more_accuracy(options)});
  if (options.min_sqnr)
    fail({"the floor is ", *options.min_sqnr, " dB, but ", verdict, "; a lower --min-sqnr, or none, accepts it"});
  measured.notes.push_back("warning: " + verdict);
  return measured;
}

}  // namespace lowering
