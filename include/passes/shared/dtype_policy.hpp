// Which dtypes a target computes in, and what stands in for the others.
#pragma once

#include "integer_kernels.hpp"

namespace lowering {

/// One dtype, and what stands in for it.
struct DTypeReplacement {
  DType from, to;
};

/// What a target does about the dtypes that it lacks.
struct DTypePolicy {
  List<DTypeReplacement> floats = {};    ///< replaced first, so that decompositions compute in the new dtype
  List<DTypeReplacement> integers = {};  ///< replaced late, once constants have been folded exactly
  IntegerKernels kernels = {};           ///< for quantized tensors
  detail::Items uint8_kernels = {};      ///< for `--quantize uint8`, which is refused if there are none
  bool computes_in_int64 = true;
  bool integers_only = false;
  bool overflow_wraps = true;  ///< otherwise an int32 that overflows is undefined
};

namespace detail {

inline List<DTypeReplacement> floats_as_float32() {
  return {{DType::Float16, DType::Float32}, {DType::BFloat16, DType::Float32}, {DType::Float64, DType::Float32}};
}

inline bool replaces(const List<DTypeReplacement>& replacements, DType dtype) {
  const auto is_of_it = [&](const DTypeReplacement& each) { return each.from == dtype; };
  return std::any_of(replacements.begin(), replacements.end(), is_of_it);
}

}  // namespace detail

}  // namespace lowering
