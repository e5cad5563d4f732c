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

/// A square.
struct Pow2 : Form<PowScalar> {
  static bool matches(Match<PowScalar> power) { return power->exponent.is(2); }
};

/// A quotient, on a target that multiplies by the reciprocal.
struct InexactQuotient : Form<Div> {
  static bool matches(Match<Div> /*quotient*/) { return true; }
};

}  // namespace lowering
