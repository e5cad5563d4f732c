// What the options and the target come to for the passes that calibrate.
#pragma once

#include "../../passes/shared/setup.hpp"

namespace lowering::detail {

/// The dtype that is calibrated for. uint8 is calibrated as int8, and shifted later.
inline DType calibrated_storage(const Setup& setup) {
  return setup.options.activations == DType::Int16 ? DType::Int16 : DType::Int8;
}

/// Whether layers may move to wider schemes to reach a floor.
inline bool searches_for_accuracy(const Setup& setup) { return setup.calibrates() && setup.options.min_sqnr; }

/// A floor above the default asks for the search and its choices, even where plain calibrating would be enough.
inline bool tries_plain_first(const Setup& setup) { return setup.options.min_sqnr.value_or(0) <= default_min_sqnr; }

/// The schemes that a layer may climb through. Where there are dynamic kernels, those are far faster than int16.
inline List<Scheme> ladder_of(const Setup& setup) {
  const bool is_int8 = calibrated_storage(setup) == DType::Int8;
  const bool may_be_dynamic = setup.target.accepts<DynamicLinear>() && !setup.needs_integers();
  List<Scheme> ladder{is_int8 ? Scheme::Int8 : Scheme::Int16};
  if (is_int8 && may_be_dynamic) ladder.push_back(Scheme::DynamicInt8);
  if (is_int8 && !may_be_dynamic && !setup.integers().kernels.int16.empty()) ladder.push_back(Scheme::Int16);
  if (!setup.needs_integers()) ladder.push_back(Scheme::Float);
  return ladder;
}

}  // namespace lowering::detail
