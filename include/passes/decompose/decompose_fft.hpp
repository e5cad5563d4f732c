// Fourier transforms as matrix products.
//
// A short one is a product with its whole matrix. A long one of length m n is m transforms of length n, a turn of each
// element, and n transforms of length m. A long prime length is a convolution with a chirp, by Bluestein's method,
// which transforms of a power of two compute. So is a long dynamic length, whose chirp the file computes.
#pragma once

#include "../common.hpp"

namespace lowering {

namespace detail {

using FftPieces = Set<Fft, Linear, Reshape, Permute, Slice, Pad, Flip, Cat, Add, Sub, Mul, Neg, Div, TruncDiv, Cast,
                      Sin, Cos, SizeOps, Expand, Minimum>;

/// Up to this length, one product is about as fast as the passes over memory that factoring adds.
inline constexpr Int longest_whole_real_fft = 1024, longest_whole_fft = 128, longest_whole_prime = 512;

/// A matrix that the file computes takes the length squared in memory. Without a bound, the example tells what to
/// expect.
inline bool is_long_and_dynamic(const Size& length) {
  constexpr double longest_whole = 2048;
  if (length.is_fixed()) return false;
  return (is_bounded(length) ? length.range().high : static_cast<double>(length.in_example())) > longest_whole;
}

/// A real and an imaginary part.
inline Values complex_constant(const BuilderCore& b, DType dtype, const Ints& shape, const Spectrum& values) {
  Tensor real(dtype, shape), imaginary(dtype, shape);
  for (Int i = 0; i < values.length(); ++i) {
    real.set_real(i, values[i].real());
    imaginary.set_real(i, values[i].imag());
  }
  return {b.constant(real), b.constant(imaginary)};
}

/// exp(-2 pi i steps / length), for integers of any dtype.
inline Values turns_by(Builder<FftPieces> b, DType dtype, Value steps, const Size& length) {
  const Value whole = number(b, length, steps.dtype());
  const Value rest = cast(b, sub(b, steps, mul(b, trunc_div(b, steps, whole), whole)), dtype);
  const Value angle = mul(b, rest, div(b, -2 * std::numbers::pi, cast(b, whole, dtype)));
  return {b.make<Cos>({angle}), b.make<Sin>({angle})};
}

/// exp(-2 pi i j k / length) for `rows` values of j and `columns` of k.
inline Values turns(Builder<FftPieces> b, DType dtype, const Size& rows, const Size& columns, const Size& length) {
  require_small_table(rows * columns);
  if (length.is_fixed()) {
    Spectrum values;
    for (Int i = 0; i < (rows * columns).fixed(); ++i)
      values.push_back(turned_back(i / columns.fixed() * (i % columns.fixed()), length.fixed()));
    return complex_constant(b, dtype, fixed({rows, columns}), values);
  }
  const Value row = unsqueeze(b, arange(b, rows), 1);
  return turns_by(b, dtype, mul(b, row, arange(b, columns)), length);
}

/// `times` multiplies real tensors.
inline Values complex_product(Builder<Set<Add, Sub>> b, const Values& x, const Values& y,
                              Callback<Value(Value, Value)> times) {
  const Values terms{times(x[0], y[0]), times(x[1], y[1]), times(x[0], y[1]), times(x[1], y[0])};
  return {sub(b, terms[0], terms[1]), add(b, terms[2], terms[3])};
}

inline Values turned(Builder<FftPieces> b, const Values& x, const Values& y) {
  return complex_product(b, x, y, [&](Value left, Value right) { return mul(b, left, right); });
}

inline Values both(const Values& parts, Callback<Value(Value)> change) { return {change(parts[0]), change(parts[1])}; }

inline Values times_matrix(Builder<FftPieces> b, const Values& rows, const Values& matrix) {
  return complex_product(b, rows, matrix, [&](Value left, Value right) { return b.make<Linear>({left, right}); });
}

/// Bluestein's method for a dynamic length. The convolution runs on a dynamic number of blocks of a fixed length, both
/// near the root of the bound. Its spectra stay in the order in which factoring leaves them.
class DynamicChirps {
 public:
  DynamicChirps(Builder<FftPieces> b, DType dtype, const Size& length)
      : b_(b),
        dtype_(dtype),
        length_(length),
        block_(block_for(length)),
        blocks_(ceil_div(length * 2, block_)),
        across_(turns(b, dtype, blocks_, blocks_, blocks_)),
        twiddles_(turns(b, dtype, blocks_, block_, padded())) {}

  Values operator()(Values x) const {
    const Shape shape = x[0].shape();
    const Value place = arange(b_, padded()), whole = number(b_, padded(), DType::Int32);
    const Value distance = cast(b_, minimum(b_, place, sub(b_, whole, place)), DType::Int64);
    const Values around = turns_by(b_, dtype_, mul(b_, distance, distance), length_ * 2);
    const Values chirp = both(around, [&](Value part) { return slice(b_, part, -1, 0, length_); });
    const Value share = div(b_, 1, cast(b_, whole, dtype_));
    const Values filter{mul(b_, around[0], share), mul(b_, around[1], b_.make<Neg>({share}))};

    const Value zeros = full(b_, shape.with(shape.length() - 1, padded() - length_), 0, dtype_);
    x = forward(both(turned(b_, x, chirp), [&](Value part) { return cat(b_, {part, zeros}, -1); }));
    x = backward(turned(b_, x, forward(filter)));
    const auto cut = [&](Value part) {
      return reshape(b_, slice(b_, merge_axes(b_, part, 1, 3), -1, 0, length_), shape);
    };
    return turned(b_, both(x, cut), chirp);
  }

 private:
  static Int block_for(const Size& length) {
    const double bound = is_bounded(length) ? length.range().high : 0x1p19;
    return static_cast<Int>(std::bit_ceil(static_cast<std::uint64_t>(std::sqrt(2 * bound))));
  }

  Size padded() const { return blocks_ * block_; }

  Values across_blocks(const Values& x) const {
    const auto transposed = [&](Value part) { return transpose(b_, part); };
    return both(times_matrix(b_, both(x, transposed), across_), transposed);
  }

  Values forward(Values x) const {
    x = across_blocks(both(x, [&](Value part) { return reshape(b_, part, {-1, blocks_, block_}); }));
    x = turned(b_, x, twiddles_);
    return b_.make_all<Fft>({x[0], x[1]});
  }

  Values backward(const Values& x) const {
    return across_blocks(turned(b_, b_.make_all<Fft>({x[1], x[0]}), twiddles_)).reversed();
  }

  Builder<FftPieces> b_;
  DType dtype_;
  Size length_;
  Int block_;
  Size blocks_;
  Values across_, twiddles_;
};

}  // namespace detail

/// Spells a complex transform as products with matrices, in several rounds if it is long.
struct DecomposeFft {
  using removes = Set<Fft>;
  using emits = detail::FftPieces;

  Values operator()(Match<Fft> transform, Builder<emits> b) const {
    const Values x{transform->real, transform->imaginary};
    const Size size = x[0].size(-1);
    if (detail::is_long_and_dynamic(size)) return detail::DynamicChirps(b, x[0].dtype(), size)(x);
    const Int length = size.is_fixed() ? size.fixed() : 0;
    Int factor = detail::truncate(std::sqrt(static_cast<double>(length)));
    while (factor > 1 && length % factor != 0) --factor;
    if (length > detail::longest_whole_fft && factor > 1) return factored(b, x, factor);
    if (length > detail::longest_whole_prime) return by_chirps(b, x);
    return detail::times_matrix(b, x, detail::turns(b, x[0].dtype(), size, size, size));
  }

 private:
  static Values factored(Builder<emits> b, Values x, Int m) {
    const Shape shape = x[0].shape();
    const Int n = shape.back().fixed() / m;
    const auto transposed = [&](Value part) { return transpose(b, part); };
    x = detail::both(x, [&](Value part) { return transpose(b, reshape(b, part, {-1, n, m})); });
    x = b.make_all<Fft>({x[0], x[1]});
    x = detail::both(detail::turned(b, x, detail::turns(b, x[0].dtype(), m, n, m * n)), transposed);
    return detail::both(b.make_all<Fft>({x[0], x[1]}), [&](Value part) { return reshape(b, transposed(part), shape); });
  }

  static Values by_chirps(Builder<emits> b, Values x) {
    const Int length = x[0].size(-1).fixed();
    const auto padded = static_cast<Int>(std::bit_ceil(static_cast<std::uint64_t>(2 * length)));
    require_small_table(padded);
    detail::Spectrum chirp, filter = detail::Spectrum::filled(padded, 0);
    for (Int i = 0; i < length; ++i) {
      chirp.push_back(detail::turned_back(i * i, 2 * length));
      filter[i] = filter[(padded - i) % padded] = std::conj(chirp[i]) / static_cast<double>(padded);
    }
    const Values chirps = detail::complex_constant(b, x[0].dtype(), {length}, chirp);
    x = detail::both(detail::turned(b, x, chirps),
                     [&](Value part) { return pad_axis(b, part, -1, 0, padded - length); });
    x = b.make_all<Fft>({x[0], x[1]});
    x = detail::turned(b, x, detail::complex_constant(b, x[0].dtype(), {padded}, detail::fourier_transform(filter)));
    x = b.make_all<Fft>({x[1], x[0]}).reversed();
    return detail::turned(b, detail::both(x, [&](Value part) { return slice(b, part, -1, 0, length); }), chirps);
  }
};

/// Spells the transform of a real signal as products, or as a complex transform if it is long.
struct DecomposeRealFft {
  using removes = Set<RealFft>;
  using emits = detail::FftPieces;
  using prefers = TypesAssigned;

  bool folds = true;  ///< whether to halve the products by symmetry, which takes a flip

  Values operator()(Match<RealFft> transform, Builder<emits> b) const {
    const Value x = transform->self;
    const Size length = x.size(-1), half = transform.result().size(-1);
    if (length.is_fixed() ? length.fixed() > detail::longest_whole_real_fft : detail::is_long_and_dynamic(length)) {
      const Values whole = b.make_all<Fft>({x, full(b, x.shape(), 0, x.dtype())});
      return detail::both(whole, [&](Value part) { return slice(b, part, -1, 0, half); });
    }
    const bool is_folded = folds && length.is_fixed() && length.fixed() > detail::longest_whole_fft;
    const Values rows = is_folded ? even_and_odd(b, x, half.fixed()) : Values{x, x};
    const Values matrices = detail::turns(b, x.dtype(), half, rows[0].size(-1), length);
    return {b.make<Linear>({rows[0], matrices[0]}), b.make<Linear>({rows[1], matrices[1]})};
  }

 private:
  /// Cosines are the same from the end as from the start, and sines opposite. So each half of the work is done once.
  static Values even_and_odd(Builder<emits> b, Value x, Int half) {
    const Int mirrored = x.size(-1).fixed() - half;
    const Value front = slice(b, x, -1, 0, half);
    const Value back = pad_axis(b, b.make<Flip>({slice(b, x, -1, half, mirrored), -1}), -1, 1, half - 1 - mirrored);
    return {add(b, front, back), sub(b, front, back)};
  }
};

/// The same, for the lengths that a target with its own transform lacks.
struct DecomposeIrregularRealFft : DecomposeRealFft {
  using removes = Set<IrregularRealFft>;
};

/// Spells the way back to a real signal as products, or as a complex transform if it is long.
struct DecomposeInverseRealFft {
  using removes = Set<InverseRealFft>;
  using emits = Set<detail::FftPieces, Greater, Less, LogicalAnd, Gather, Where>;
  using prefers = TypesAssigned;

  Value operator()(Match<InverseRealFft> transform, Builder<emits> b) const {
    const Values x{transform->real, transform->imaginary};
    const Size length = transform->length, half = x[0].size(-1);
    if (length.is_fixed() && length.fixed() > detail::longest_whole_real_fft) {
      const Values mirrored = detail::both(x, [&](Value part) {
        return b.make<Flip>({slice(b, part, -1, 1, length - half), -1});
      });
      const Value real = cat(b, {x[0], mirrored[0]}, -1);
      return b.make<Fft>({real, cat(b, {b.make<Neg>({x[1]}), mirrored[1]}, -1)});
    }
    if (detail::is_long_and_dynamic(length)) return by_gathering(b, x, length);
    // An element that has a mirror image counts twice.
    const Value place = arange(b, half), is_later = greater(b, place, 0);
    const Value is_mirrored = logical_and(b, is_later, less(b, place, number(b, length - half + 1, DType::Int32)));
    const Value shares = add(b, cast(b, is_mirrored, x[0].dtype()), 1);
    const Values matrices = detail::turns(b, x[0].dtype(), length, half, length);
    const Value from_real = b.make<Linear>({x[0], mul(b, matrices[0], shares)});
    return add(b, from_real, b.make<Linear>({x[1], mul(b, matrices[1], shares)}));
  }

 private:
  /// A slice of the mirrored elements would be empty at the shortest lengths.
  static Value by_gathering(Builder<emits> b, const Values& x, const Size& length) {
    const Value place = arange(b, length), image = sub(b, number(b, length, DType::Int32), place);
    const Value source = minimum(b, place, image);
    const Values whole = detail::both(x, [&](Value part) { return gather(b, part, -1, source); });
    const Value signs = where(b, greater(b, place, image), 1, b.scalar(-1, x[0].dtype()));
    return b.make<Fft>({whole[0], mul(b, whole[1], signs)});
  }
};

/// Takes the transforms apart before quantizing, where no op may stay in float. It uses no flips, which such a device
/// may lack.
struct DecomposeFourierForIntegers {
  using removes = FourierOps;
  using emits = DecomposeInverseRealFft::emits;

  static bool is_wanted(const Setup& setup) { return setup.needs_integers(); }

  Values operator()(Match<Fft> transform, Builder<emits> b) const { return DecomposeFft{}(transform, b); }
  Values operator()(Match<RealFft> transform, Builder<emits> b) const { return DecomposeRealFft{false}(transform, b); }
  Value operator()(Match<InverseRealFft> transform, Builder<emits> b) const {
    return DecomposeInverseRealFft{}(transform, b);
  }
};

}  // namespace lowering
