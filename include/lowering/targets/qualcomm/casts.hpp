// The NPU casts most dtypes only to and from int32. Its cast from uint8 to float gives 0 or 1.
#pragma once

#include "../../../passes/common.hpp"

namespace lowering {

/// A cast that the NPU lacks or gets wrong, and that it has in two steps.
struct CastBeyondHexagon : Form<Cast> {
  static bool matches(Match<Cast> conversion) {
    const DType from = conversion->self.dtype(), to = conversion->dtype;
    if (from == to || from == DType::Int32 || to == DType::Int32) return false;
    if (from == DType::UInt8) return is_float(to) || to == DType::Int64;
    return from == DType::Int16 || from == DType::Int64 || to == DType::Int64;
  }
};

/// Goes through int32, in which this target computes all int64.
struct CastThroughInt32 {
  using matches = Set<CastBeyondHexagon>;
  using emits = Set<Cast>;
  using never_adds = Set<AnyForm>;
  using prefers = TypesAssigned;
  using undone_by = Set<SimplifyArithmetic>;
  static constexpr Stage stage = Stage::Finish;
  static constexpr bool is_safeguard = true;

  Value operator()(Match<Cast> conversion, Builder<emits> b) const {
    return cast(b, cast(b, conversion->self, DType::Int32), conversion->dtype);
  }
};

LOWERING_PASSES(CastThroughInt32)

}  // namespace lowering
