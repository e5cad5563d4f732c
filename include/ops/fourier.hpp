// Discrete Fourier transforms along the last axis, with no scaling. A complex tensor is two real ones.
#pragma once

#include <complex>

#include "unary.hpp"

namespace lowering {

namespace detail {

using Spectrum = List<std::complex<double>>;

/// exp(-2 pi i numerator / denominator), exact at the quarters.
inline std::complex<double> turned_back(Int numerator, Int denominator) {
  numerator %= denominator;
  const std::complex<double> point =
      std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(numerator) / static_cast<double>(denominator));
  return 4 * numerator % denominator == 0 ? std::complex(std::round(point.real()), std::round(point.imag())) : point;
}

/// The discrete Fourier transform, by Cooley and Tukey's recursion on the smallest factor.
inline Spectrum fourier_transform(const Spectrum& x) {
  const Int length = x.length();
  if (length <= 1) return x;
  Int factor = 2;
  while (length % factor != 0) ++factor;
  Spectrum sums = Spectrum::filled(length, 0);
  for (Int first = 0; first < factor; ++first) {
    Spectrum part;
    for (Int i = first; i < length; i += factor) part.push_back(x[i]);
    part = fourier_transform(part);
    for (Int k = 0; k < length; ++k) sums[k] += part[k % part.length()] * turned_back(first * k, length);
  }
  return sums;
}

/// Transforms each of `rows` rows of `length` elements, and keeps as many as the results have room for.
inline Tensors transformed_rows(const Evaluation& e, Int length, Callback<std::complex<double>(Int row, Int i)> at) {
  Tensors parts{e.result(), e.result()};
  const Int kept = parts[0].shape().back();
  for (Int row = 0; row * kept < parts[0].count(); ++row) {
    Spectrum values;
    for (Int i = 0; i < length; ++i) values.push_back(at(row, i));
    values = fourier_transform(values);
    for (Int k = 0; k < kept; ++k) {
      parts[0].set_real(row * kept + k, values[k].real());
      parts[1].set_real(row * kept + k, values[k].imag());
    }
  }
  return parts;
}

/// That of `x`, with another length.
inline Type transformed_type(Value x, const Size& length) {
  require_float(x);
  require_rank(x, 1, limits::rank);
  require(x.size(-1) != 0, {"its axis is empty"});
  return {x.dtype(), x.shape().with(x.rank() - 1, length)};
}

}  // namespace detail

/// The real and the imaginary part of a signal.
struct FftArgs {
  Value real, imaginary;
};

/// The forward transform. With the parts of its operand and of its result exchanged, it is the backward one.
struct Fft {
  using Args = FftArgs;

  static Types infer(const Args& args) {
    detail::require_same_dtype(args.real, args.imaginary);
    detail::require_shape(args.imaginary, args.real.shape(), "imaginary part");
    return Types::filled(2, detail::transformed_type(args.real, args.real.size(-1)));
  }
  static Tensors evaluate(const Args& args, const Evaluation& e) {
    const Tensor &real = e[args.real], &imaginary = e[args.imaginary];
    const Int length = real.shape().back();
    return detail::transformed_rows(e, length, [&](Int row, Int i) {
      return std::complex(real.real(row * length + i), imaginary.real(row * length + i));
    });
  }
};

/// The first n / 2 + 1 elements of the forward transform of n real ones. The others mirror those.
struct RealFft {
  using Args = UnaryArgs;

  static Types infer(const Args& args) {
    return Types::filled(2, detail::transformed_type(args.self, floor_div(args.self.size(-1), 2) + 1));
  }
  static Tensors evaluate(const Args& args, const Evaluation& e) {
    const Tensor& x = e[args.self];
    const Int length = x.shape().back();
    return detail::transformed_rows(e, length, [&](Int row, Int i) { return std::complex(x.real(row * length + i)); });
  }
};

/// Half a spectrum in two parts, and the length of the signal to make of it.
struct InverseRealFftArgs {
  Value real, imaginary;
  Size length;
};

/// The backward transform of what RealFft gives: `length` times its operand.
struct InverseRealFft {
  using Args = InverseRealFftArgs;

  static Type infer(const Args& args) {
    Fft::infer({args.real, args.imaginary});
    require(equal_in_example(args.real.size(-1), floor_div(args.length, 2) + 1),
            {args.real.type(), " is not half a spectrum of ", args.length});
    return detail::transformed_type(args.real, args.length);
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor &real = e[args.real], &imaginary = e[args.imaginary];
    const Int length = e.size(args.length), half = real.shape().back();
    return detail::transformed_rows(e, length, [&](Int row, Int i) {
      const Int place = row * half + (i < half ? i : length - i);
      return std::complex(real.real(place), i < half ? -imaginary.real(place) : imaginary.real(place));
    })[0];
  }
};

/// The Fourier transforms along the last axis.
using FourierOps = Set<Fft, RealFft, InverseRealFft>;

/// A transform whose length is not a power of two from 1024 on. For shorter ones, a product of matrices is faster.
struct IrregularRealFft : Form<RealFft> {
  static constexpr bool is_kept_by_rebuilds = true;

  static bool matches(Match<RealFft> transform) {
    const Size length = transform->self.size(-1);
    return !length.is_fixed() || length.fixed() < 1024 ||
           !std::has_single_bit(static_cast<std::uint64_t>(length.fixed()));
  }
};

}  // namespace lowering
