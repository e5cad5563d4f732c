// What the spellings of ATen operators share: argument structs, and PyTorch's type promotion.
#pragma once

#include <lowering/pt2/import/sizes_of_one.hpp>
#include <lowering/pt2/registry.hpp>

#include "../../../ops/all.hpp"

namespace lowering::detail::aten {

struct SelfArgs {
  Value self;
};

struct PairArgs {
  Operand self, other;
};

struct PowArgs {
  Operand self, exponent;
};

struct DimArgs {
  Value self;
  Int dim = 0;
};

/// Functions of real numbers take integers as float32.
inline DType floating(DType dtype) { return is_float(dtype) ? dtype : DType::Float32; }
inline Value as_float(AnyBuilder b, Value x) { return cast(b, x, floating(x.dtype())); }
inline Value as_bool(AnyBuilder b, const Operand& x) { return as_tensor(b, x, DType::Bool); }
inline Value as_dtype(AnyBuilder b, Value x, const std::optional<DType>& dtype) {
  return cast(b, x, dtype.value_or(x.dtype()));
}

/// PyTorch computes on 16-bit floats in float32, which shows once a number lies outside their range.
inline DType working_dtype(DType dtype, const List<Operand>& operands) {
  for (const Operand& operand : operands) {
    if (dtype != DType::Float16 || operand.is_tensor() || !operand.number().is_fixed()) continue;
    const double magnitude = std::abs(operand.number().real());
    if (magnitude != 0 && std::isfinite(magnitude) && (magnitude > highest_of(dtype) || magnitude < 0x1p-14))
      return DType::Float32;
  }
  return dtype;
}

using PairFunction = Value (*)(AnyBuilder, Value, Value);

/// Applies `function` to both operands in `dtype`.
inline Value in_dtype(AnyBuilder b, const PairArgs& args, DType dtype, PairFunction function) {
  const DType working = working_dtype(dtype, {args.self, args.other});
  const Value self = as_tensor(b, args.self, working);
  const Value result = function(b, self, as_tensor(b, args.other, working));
  return result.dtype() == working ? cast(b, result, dtype) : result;
}

inline Value promoted(AnyBuilder b, const PairArgs& args, PairFunction function) {
  return in_dtype(b, args, result_dtype({args.self, args.other}), function);
}

template <class Op>
Value make_pair_op(AnyBuilder b, Value x, Value y) {
  return b.make<Op>({x, y});
}

/// Resolves a negative index along an axis.
inline Size wrap_index(const Size& index, const Size& length) {
  const Size is_negative = min(max(index * -1, 0), 1);
  return index + is_negative * length;
}

inline Value counted_from_the_front(AnyBuilder b, Value index, const Size& length) {
  return add(b, index, mul(b, cast(b, less(b, index, 0), index.dtype()), number(b, length, index.dtype())));
}

/// The same for a tensor of indices, which comes back as int32.
inline Value wrap_indices(AnyBuilder b, Value index, const Size& length) {
  require(is_integer(index.dtype()), {"indices must be integers, not ", index.dtype()});
  return counted_from_the_front(b, cast(b, b.make<CheckIndex>({index, length, true}), DType::Int32), length);
}

/// Gathers at indices that come from the program.
inline Value checked_gather(AnyBuilder b, Value x, Int axis, Value index) {
  require_rank(x, 1, limits::rank);
  return gather(b, x, axis, checked(b, index, x.size(axis)));
}

/// The same for take_along.
inline Value checked_take_along(AnyBuilder b, Value x, Int axis, Value index) {
  return take_along(b, x, axis, checked(b, index, x.rank() == 0 ? 1 : x.size(axis)));
}

/// A scalar is treated as a vector of one element by the operators that take an axis.
inline Value with_an_axis(AnyBuilder b, Value x) { return raise_rank(b, x, 1); }

/// For operators that differ in the name of an operand.
inline Value first_given(std::initializer_list<OptionalValue> operands) {
  for (const OptionalValue& operand : operands) {
    if (operand) return *operand;
  }
  fail({"an operand is missing"});
}

/// A result that only a backward pass should read. It is refused if anything does.
struct ForBackward {
  struct Args {
    Value self;
    Types results;
  };
  static Types infer(const Args& args) { return args.results; }
};

inline Values unreadable(AnyBuilder b, Value operand, const Types& types) {
  if (types.empty()) return {};
  Values results = b.make_all<ForBackward>({operand, types});
  b.refuse(results[0].node(), "the program reads one of its results that only a backward pass needs");
  return results;
}

/// All but the last element along an axis, and all but the first.
inline Values neighbours(AnyBuilder b, Value x, Int axis) {
  return {slice(b, x, axis, 0, x.size(axis) - 1), slice(b, x, axis, 1, x.size(axis) - 1)};
}

inline Value differences(AnyBuilder b, Value x, Int axis) {
  const Values pair = neighbours(b, x, axis);
  return x.dtype() == DType::Bool ? not_equal(b, pair[1], pair[0]) : sub(b, pair[1], pair[0]);
}

}  // namespace lowering::detail::aten
