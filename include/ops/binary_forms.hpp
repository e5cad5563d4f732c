// Forms of the functions of two or three elements.
#pragma once

#include "binary.hpp"

namespace lowering {

/// A select between int32 or int64 tensors.
struct IntegerWhere : Form<Where> {
  static bool matches(Match<Where> choice) {
    return choice->self.dtype() == DType::Int32 || choice->self.dtype() == DType::Int64;
  }
};

/// A power, on a target that has only exponentials and logarithms.
struct PowerWithoutKernel : Form<PowOfPositive> {
  static bool matches(Match<PowOfPositive> /*power*/) { return true; }
};

/// A square.
struct Pow2 : Form<PowScalar> {
  static bool matches(Match<PowScalar> power) { return power->exponent.is(2); }
};

/// A quotient, on a target that multiplies by the reciprocal.
struct InexactQuotient : Form<Div> {
  static bool matches(Match<Div> /*quotient*/) { return true; }
};

/// Arithmetic on float32, on a target that gives the largest float in the place of an infinity.
struct SaturatingArithmetic : Form<AnyOp> {
  static bool matches(const Node& node) {
    if (!is_any<Arithmetic, Reciprocal>(node)) return false;
    return node.result().type().storage() == DType::Float32;
  }
};

}  // namespace lowering
