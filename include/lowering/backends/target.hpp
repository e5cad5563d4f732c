// A target as a run-time value: a checked pipeline and a serializer.
#pragma once

#include <functional>
#include <lowering/pipeline/lower.hpp>
#include <lowering/pipeline/target_table.hpp>
#include <lowering/serialize/serialize.hpp>
#include <string>

#include "../../ops/scaled_integers.hpp"
#include "../../passes/shared/options.hpp"

namespace lowering {

/// What convert() needs to know of a target: its name, its pipeline and its writer.
struct Target {
  std::string name;
  std::string extension;  ///< of its files, with the dot
  std::function<Lowering(const LoweringOptions&)> lowering;
  std::function<Written(const List<EntryPoint>&, Sink&, const WriteOptions&)> write;
  std::string past_2gb = {};  ///< what to tell the user of a file whose weights lie behind the FlatBuffer
  bool keeps_state = false;   ///< whether updated buffers are best kept as variables, unless the user says otherwise
  std::string sole_entry = "serving_default";       ///< what the entry point is called, if there is one
  std::string for_shared_state = {};                ///< what an app must do if entry points share variables
  FloatPrecision precision = FloatPrecision::Full;  ///< of its device; in float16, a conversion measures itself
  /// The schemes whose kernels keep up with float on its device, smallest first. `--quantize auto` chooses among them.
  List<Scheme> fast_schemes = {Scheme::Int8};
};

/// A target that writes with serialize<Backend>.
template <class Backend>
Target make_target(std::string name, std::string extension, std::function<Lowering(const LoweringOptions&)> lowering) {
  Written (*const write)(const List<EntryPoint>&, Sink&, const WriteOptions&) = &serialize<Backend>;
  Target target{std::move(name), std::move(extension), std::move(lowering), write};
  if (detail::ComputesInHalf<Backend>) target.precision = FloatPrecision::Half;
  if constexpr (requires { requires Backend::adds_in_half; }) target.precision = FloatPrecision::HalfSums;
  if (detail::table_of<Backend>.template accepts<DynamicLinear>())
    target.fast_schemes = {Scheme::DynamicInt4, Scheme::DynamicInt8, Scheme::WeightsFloat16};
  if constexpr (requires { Backend::fast_schemes; })
    target.fast_schemes = {Backend::fast_schemes.begin(), Backend::fast_schemes.end()};
  return target;
}

}  // namespace lowering
