// Operators that make a tensor from nothing. The archive settles the dtype, since PyTorch's default is a global.
#pragma once

#include "assembly.hpp"

namespace lowering::detail::aten {

struct FactoryArgs {
  OptionalValue self;
  std::optional<Ints> stride;  // of memory, so without effect
  Shape size;
  Operand fill_value = 0, s = 0;
  NoEffect dtype, layout, device, pin_memory, memory_format, physical_layout;
};

inline Value filled_with(const Speller& b, const Operand& value) {
  return expand(b, as_tensor(b, value, b.recorded().dtype), b.recorded().shape);
}

struct FillWithArgs {
  Value self;
  Operand value;
};

inline Value spell_fill(const FillWithArgs& args, const Speller& b) {
  if (!args.value.is_tensor() && args.value.number().is_fixed()) return b.make<Fill>({args.self, args.value.number()});
  return conformed(b, as_tensor(b, args.value, args.self.dtype()), args.self.type());
}

struct ArangeBetweenArgs {
  Scalar start = 0, end, step = 1;
  NoEffect dtype, layout, device, pin_memory;
};

inline Value spell_arange(const ArangeBetweenArgs& args, const Speller& b) {
  const Type& type = b.recorded();
  require(type.rank() == 1, {"its result must be a vector"});
  if (!is_fixed(type.shape) || !args.start.is_fixed() || !args.step.is_fixed()) {
    const Value steps = mul(b, cast(b, arange(b, type.shape[0]), type.dtype), number(b, args.step, type.dtype));
    return add(b, steps, number(b, args.start, type.dtype));
  }
  require_small_table(type.shape[0]);
  Tensor values(type.dtype, fixed(type.shape));
  for (Int i = 0; i < values.count(); ++i) {
    is_float(type.dtype) ? values.set_real(i, args.start.real() + args.step.real() * static_cast<double>(i))
                         : values.set_integer(i, (args.start.size() + args.step.size() * i).fixed());
  }
  return b.constant(values);
}

struct SpacedArgs {
  double start, end;
  Int steps;
  double base = 10;
  NoEffect dtype, layout, device, pin_memory;
};

/// Each half is measured from its own end, so that both ends are exact.
template <bool logarithmic>
Value spell_spaced(const SpacedArgs& args, const Speller& b) {
  require_small_table(args.steps);
  Tensor values(b.recorded().dtype, {args.steps});
  const bool is_whole = !logarithmic && !is_float(values.dtype());
  const double start = is_whole ? std::trunc(args.start) : args.start, end = is_whole ? std::trunc(args.end) : args.end;
  const double step = (end - start) / static_cast<double>(std::max<Int>(args.steps - 1, 1));
  for (Int i = 0; i < args.steps; ++i) {
    const double place = i == 0 || i < args.steps / 2 ? start + step * static_cast<double>(i)
                                                      : end - step * static_cast<double>(args.steps - 1 - i);
    values.set(i, logarithmic ? std::pow(args.base, place) : place);
  }
  return b.constant(values);
}

struct WindowFunctionArgs {
  Int window_length;
  bool periodic = true;
  double alpha = 0.54, beta = 0.46;  // of the Hamming window
  NoEffect dtype, layout, device, pin_memory;
};

/// The sum over k of weights[k] cos(k t), as t goes once round.
inline Value cosine_window(const Speller& b, const WindowFunctionArgs& args, const Reals& weights) {
  require_small_table(args.window_length);
  if (args.window_length == 1) return filled_with(b, 1);
  Tensor values(b.recorded().dtype, {args.window_length});
  const double step = 2 * std::numbers::pi / static_cast<double>(args.window_length - (args.periodic ? 0 : 1));
  for (Int i = 0; i < values.count(); ++i) {
    double total = 0;
    for (Int k = 0; k < weights.length(); ++k) total += weights[k] * std::cos(step * static_cast<double>(k * i));
    values.set_real(i, total);
  }
  return b.constant(values);
}

struct TriangleArgs {
  Value self;
  Size diagonal = 0;
};

/// For each element of a matrix, its column less its row.
inline Value diagonal_numbers(AnyBuilder b, const Size& rows, const Size& columns) {
  const Value column = arange(b, columns);
  return sub(b, column, positions(b, {rows, columns}, 0));
}

template <class Keeps>
Value spell_triangle(const TriangleArgs& args, const Speller& b) {
  const Value numbers = diagonal_numbers(b, args.self.size(-2), args.self.size(-1));
  return where(b, b.make<Keeps>({numbers, number(b, args.diagonal, DType::Int32)}), args.self, 0);
}

template <class Deferred = void>
void add_factories(Registry& r) {
  // An uninitialised tensor may hold anything, so zeros will do.
  r.add(
      "zeros zeros_like new_zeros empty empty_like new_empty empty_strided new_empty_strided empty_permuted "
      "full full_like new_full",
      [](const FactoryArgs& args, const Speller& b) { return filled_with(b, args.fill_value); });
  r.add("ones ones_like new_ones", [](const FactoryArgs&, const Speller& b) { return filled_with(b, 1); });
  r.add("scalar_tensor", [](const FactoryArgs& args, const Speller& b) { return filled_with(b, args.s); });
  r.add("fill", &spell_fill);
  r.add("zero", [](const SelfArgs& args, const Speller& b) { return b.make<Fill>({args.self, 0}); });
  r.add("arange", &spell_arange);
  r.add("linspace.default", &spell_spaced<false>);
  r.add("logspace.default", &spell_spaced<true>);
  r.add("hann_window", [](const WindowFunctionArgs& args, const Speller& b) {
    return cosine_window(b, args, {0.5, -0.5});
  });
  r.add("hamming_window", [](const WindowFunctionArgs& args, const Speller& b) {
    return cosine_window(b, args, {args.alpha, -args.beta});
  });
  r.add("blackman_window", [](const WindowFunctionArgs& args, const Speller& b) {
    return cosine_window(b, args, {0.42, -0.5, 0.08});
  });
  r.add("triu", &spell_triangle<GreaterEqual>);
  r.add("tril", &spell_triangle<LessEqual>);
}

}  // namespace lowering::detail::aten
