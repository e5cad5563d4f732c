#pragma once

#include "../../../passes/decompose/decompose_any.hpp"

namespace lowering {

/// Reduces truths in int32. LiteRT would hand XNNPACK a maximum of floats from the middle of a mask, and so cut its
/// graph in two.
struct DecomposeAnyInIntegers : DecomposeAny {
  static constexpr Stage stage = Stage::Decompose;

  void set_up(const Setup& /*setup*/) { numbers = DType::Int32; }
};

LOWERING_PASSES(DecomposeAnyInIntegers)

}  // namespace lowering
