// Measures a lowered graph, and words the verdict.
#pragma once

#include <lowering/calibration/widening_search.hpp>

#include "../../passes/half/example_samples.hpp"
#include "half_losses.hpp"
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

/// Throws if there is a floor.
inline std::string warning_or_failure(const std::string& verdict, const LoweringOptions& options) {
  if (options.min_sqnr)
    throw Error(
        text({"the floor is ", *options.min_sqnr, " dB, but ", verdict, "; a lower --min-sqnr, or none, accepts it"}));
  return "warning: " + verdict;
}

inline Measurement measure_in_full(const Graph& imported, const Graph& lowered, const LoweringOptions& options) {
  const Samples samples = options.samples.held_out();
  const std::optional<double> sqnr = AccuracyMeter(imported, samples).sqnr_db(lowered);
  if (!sqnr) return measure_last_floats(imported, lowered, options);
  Measurement measured{tenths(*sqnr), samples.count(imported)};
  if (*sqnr >= options.min_sqnr.value_or(default_min_sqnr)) return measured;
  const std::string verdict =
      text({"the output's signal to noise is only ", tenths(*sqnr), " dB",
            worst_layers(lowered, samples.all().inputs(imported, 0)), ". ", ways_to_more_accuracy(options)});
  measured.notes.push_back(warning_or_failure(verdict, options));
  return measured;
}

inline bool has_float_output(const Graph& graph) {
  const Values outputs = graph.output_values().picked(user_outputs(graph));
  return std::any_of(outputs.begin(), outputs.end(), [](Value output) { return is_float(output.dtype()); });
}

/// Measures on a device that computes in float16.
struct HalfMeasuring {
  const LoweringOptions& options;
  Samples samples;
  FloatPrecision precision;

  /// With no float output, or with rounded weights and only an example to judge them on, the lowered graph is its own
  /// reference. That shows what float16 costs, but not what the rounding does.
  Measurement operator()(const Graph& imported, const Graph& lowered) const {
    const bool is_rounded = asks_for_rounding(options);
    if (has_float_output(imported) && !(is_rounded && options.samples.empty())) return compare(imported, lowered);
    const Graph itself = has_float_output(lowered) ? clone(lowered) : with_last_floats(clone(lowered));
    Measurement of_half = compare(itself, itself);
    if (!is_rounded) return of_half;
    Measurement measured = options.samples.empty() ? Measurement{} : measure_in_full(imported, lowered, options);
    measured.notes.append(of_half.notes);
    return measured;
  }

 private:
  double floor() const { return options.min_sqnr.value_or(default_min_sqnr); }

  Measurement compare(const Graph& reference, const Graph& lowered) const {
    const std::optional<double> sqnr = AccuracyMeter(reference, samples).sqnr_db(lowered, "measuring", precision);
    if (!sqnr) return {};
    Measurement measured{tenths(*sqnr), options.samples.empty() ? 0 : samples.count(reference)};
    if (*sqnr >= floor()) return measured;
    if (asks_for_rounding(options) && &reference != &lowered)
      measured.notes = measure_in_full(reference, lowered, options).notes;
    if (measured.notes.empty()) measured.notes = {warning_or_failure(verdict(lowered, *sqnr), options)};
    return measured;
  }

  std::string verdict(const Graph& lowered, double sqnr) const {
    std::string origin;
    for (Int i = 0; origin.empty() && i < samples.count(lowered); ++i)
      origin = HalfLosses(lowered, samples.inputs(lowered, i), precision, floor()).origin();
    return text({"this target computes in float16, where the output's signal to noise is only ", tenths(sqnr), " dB",
                 origin.empty() ? "" : ": ", origin, ". Bring those values nearer to 1, or use a target for the CPU"});
  }
};

/// Why the graphs cannot be measured. Empty if they can.
inline std::string obstacle_to_measuring(const Graph& imported, const Graph& lowered, const LoweringOptions& options) {
  for (const Node* node : all_nodes(imported) + all_nodes(lowered)) {
    if (!node->is_leaf() && node->op().evaluate == nullptr) return text({node->op().name, " has no evaluator"});
  }
  return options.samples.empty() && example_samples(imported).empty()
             ? "the archive has no example inputs; add --calibrate SAMPLES.npz"
             : "";
}

inline Measurement unmeasured(const std::string& obstacle, const LoweringOptions& options) {
  require(options.min_sqnr.value_or(0) <= default_min_sqnr, {"accuracy cannot be measured, since ", obstacle});
  return {{}, 0, {"accuracy is not measured, since " + obstacle}};
}

}  // namespace detail

LOWERING_INLINE Measurement measure(const Graph& imported, const Graph& lowered, const LoweringOptions& options,
                                    FloatPrecision precision) {
  if (const std::string obstacle = detail::obstacle_to_measuring(imported, lowered, options); !obstacle.empty())
    return detail::unmeasured(obstacle, options);
  if (precision == FloatPrecision::Full) return detail::measure_in_full(imported, lowered, options);
  if (!options.samples.empty())
    return detail::HalfMeasuring{options, options.samples.held_out(), precision}(imported, lowered);
  try {
    return detail::HalfMeasuring{options, detail::example_samples(imported), precision}(imported, lowered);
  } catch (const Refusal& error) {
    return detail::unmeasured(detail::text({"it does not run on the example inputs: ", error.what()}), options);
  }
}

}  // namespace lowering
