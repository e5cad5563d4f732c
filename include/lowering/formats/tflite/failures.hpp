// The format has no assertion. So a check is an operator whose kernel returns an error, and that differs by runtime.
#pragma once

#include "writer.hpp"

namespace lowering::detail::tflite {

inline int32_t add_cast_step(int32_t truths, const Type& to, Writer& w) {
  return w.add_step(Code::Cast, {truths}, to, {CastOptions::tag, CastOptions{TensorType::Bool, tensor_type(to.dtype)}});
}

/// A runtime names the operator that failed, and a viewer then shows the reason as the name of its result.
inline void name_by_reason(int32_t result, Match<FailIf> check, Writer& w) {
  w.table_of(result).name = "fails: " + check->message;
}

/// For LiteRT: a fault is an index past a table of one element.
inline void fail_by_gather(Match<FailIf> check, Writer& w) {
  const Type numbers{DType::Int32, check->fault.shape()};
  const int32_t indices = add_cast_step(w.tensor(check->fault), numbers, w);
  const wire::Union options{GatherOptions::tag, GatherOptions{}};
  name_by_reason(w.add_step(Code::Gather, {w.integers({0}), indices}, numbers, options), check, w);
}

/// For onert, which checks neither indices nor divisors: one element is reshaped to one more for each fault.
inline void fail_by_reshape(Match<FailIf> check, Writer& w) {
  const Shape& shape = check->fault.shape();
  const Type one{DType::Int32, {1}};
  int32_t faults = add_cast_step(w.tensor(check->fault), {DType::Int32, shape}, w);
  if (shape.length() != 1)
    faults = w.add_step(Code::Reshape, {faults, w.integers({-1})}, Type{DType::Int32, {element_count(shape)}});
  if (element_count(shape) != 1)
    faults = w.add_step(Code::Sum, {faults, w.integers({0})}, one, {ReducerOptions::tag, ReducerOptions{true}});
  const int32_t length =
      w.add_step(Code::Add, {faults, w.integers({1})}, one, {AddOptions::tag, AddOptions{{}, false}});
  name_by_reason(w.add_step(Code::Reshape, {length, length}, one), check, w);
}

/// For TFLite Micro, which checks no indices either, and has fixed sizes: a fault is a divisor of zero.
inline void fail_by_division(Match<FailIf> check, Writer& w) {
  const Type reals{DType::Float32, check->fault.shape()};
  const int32_t holds = w.add_step(Code::LogicalNot, {w.tensor(check->fault)}, check->fault.type());
  const int32_t divisors = add_cast_step(holds, reals, w);
  name_by_reason(w.add_step(Code::FloorDiv, {divisors, divisors}, reals), check, w);
}

}  // namespace lowering::detail::tflite
