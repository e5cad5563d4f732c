// What a user can ask of the stock pipeline.
#pragma once

#include <lowering/eval/samples.hpp>
#include <lowering/types/pixel_normalization.hpp>
#include <optional>

#include "layer_schemes.hpp"

namespace lowering {

/// A new name for an input or an output.
struct Renaming {
  std::string from, to;
};

/// What a user can ask of the stock pipeline.
struct LoweringOptions {
  std::optional<double> mask_value = {};  ///< see LegalizeCausalMaskValue

  std::optional<DType> activations = {};  ///< Int8, Int16 or UInt8: quantize everything, with ranges from `samples`
  Samples samples = {};  ///< with any scheme, weights are fitted to them, and the result is measured on them
  std::optional<DType> weights = {};  ///< Int8, Int4 or Float16: store the weights so, and compute in float
  bool require_integer = false;       ///< an op left in float is an error
  bool integer_ends = false;          ///< quantized inputs and outputs are not converted from and to float

  std::optional<DType> dynamic = {};  ///< Int8 or Int4: integer weights, and inputs that the runtime rounds as it goes
  Int block = 32;                     ///< how many of those int4 weights share a scale

  LayerSchemes layers = {};  ///< modules in another scheme. Int8 and Int16 need `activations`.
  /// dB at the output, on the samples: layers move to wider types, or the conversion fails. Without samples, a weight
  /// that rounding would ruin stays wider. With none, neither happens. A target that computes in float16 is held to it
  /// too, on the example inputs if there are no samples.
  std::optional<double> min_sqnr = default_min_sqnr;

  bool delegates = true;     ///< whether a delegate may run parts of the file; otherwise the runtime's own kernels do
  bool device_only = false;  ///< whether the file may have forms that only the target's own device runs

  List<std::string> channels_last = {};  ///< the inputs and outputs to give with their channels last, or "all"
  bool pads_to_bounds = false;  ///< a result whose size depends on the data is padded, and its count is returned

  bool checks = true;    ///< a file for a CPU runtime fails where PyTorch raises an error
  bool narrows = false;  ///< compute int64 and float64 in 32 bits where the target must, even if that changes a result

  bool noise_as_inputs = false;  ///< each draw of random numbers is an input

  List<Renaming> renamings = {};                         ///< samples and `channels_last` go by the new names
  std::optional<PixelNormalization> normalization = {};  ///< see TakeImageAsBytes
};

/// The options, with that scheme for the whole program.
inline LoweringOptions with_scheme(LoweringOptions options, Scheme scheme) {
  const detail::SchemeFacts& facts = detail::scheme_facts.at(static_cast<std::size_t>(scheme));
  const auto storage_if = [&](detail::SchemeKind kind) {
    return facts.kind == kind ? std::optional(facts.storage) : std::nullopt;
  };
  options.activations = storage_if(detail::SchemeKind::Calibrated);
  options.dynamic = storage_if(detail::SchemeKind::Dynamic);
  options.weights = storage_if(detail::SchemeKind::Weights);
  return options;
}

namespace detail {

inline bool asks_for_rounding(const LoweringOptions& options) {
  return options.activations || options.weights || options.dynamic || has_kind(options.layers, SchemeKind::Weights) ||
         has_kind(options.layers, SchemeKind::Dynamic);
}

/// Throws for options that do not go together.
inline void check_options(const LoweringOptions& options, bool measures_on_examples) {
  require_usage(!options.dynamic || !(options.activations || options.weights),
                {"dynamic quantization goes with no other scheme"});
  require(
      options.activations || !has_kind(options.layers, SchemeKind::Calibrated),
      {"a layer in int8 or int16 needs --quantize int8 or int16; to quantize no other, put --layer '*=float' first"});
  require_usage(options.min_sqnr.value_or(default_min_sqnr) == default_min_sqnr || !options.samples.empty() ||
                    measures_on_examples,
                {"--min-sqnr needs samples: add --calibrate SAMPLES.npz"});
  const double mask = options.mask_value.value_or(-1);
  require_usage(std::isfinite(mask) && mask < 0, {"--mask-value takes a finite negative number, such as -120"});
  require_usage(options.block > 0 && options.block % 32 == 0, {"--block-size takes a multiple of 32"});
}

}  // namespace detail

}  // namespace lowering
