#pragma once

#include "../shared/half_pass.hpp"

namespace lowering {

/// Holds the tensors that come near 65,504 at a quarter of their size, or a sixteenth, and so on. The residual streams
/// of T5 and Gemma are such tensors.
///
/// The weights that write to them and the norms that read them make up for it, so the result is the same for any input.
/// The samples only choose the factors. Any other reader gets the full size back.
struct ScaleDownLargeValues : detail::HalfPrecisionPass {
  using emits = Set<SameOps, Mul, Add>;
  using prefers = Set<Gone<Attention, AddTensor>, Ran<FoldConstants>>;

  static constexpr double highest = 0x1p14;  ///< on the samples, which leaves room for inputs that give more

  Samples samples;  ///< without any, it takes the program's example inputs

  static bool is_wanted(const Setup& setup) {
    return !setup.calibrates() && (setup.options.min_sqnr || !setup.options.samples.empty());
  }

  void set_up(const Setup& setup) { samples = setup.options.samples; }

  PassResult run_on_program(Graph& graph) const;
};

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "scale_down_large_values-inl.hpp"
#endif
