// Complex numbers, as pairs of real tensors.
#pragma once

#include "einsum.hpp"
#include "elementwise.hpp"
#include "functions.hpp"

namespace lowering::detail::aten {

/// Whether it is a part of a spectrum, perhaps moved or scaled.
inline bool is_spectrum(Value x) {
  while (x.node().op().moves_data || is_any<Neg, Mul, Div, Cast>(x.node())) x = x.node().operand(0);
  return is_any<Fft, RealFft>(x.node());
}

struct Complex {
  Formula real, imaginary;

  Values operator()(AnyBuilder b) const { return {real(b), imaginary(b)}; }

  Formula power() const { return square(real) + square(imaginary); }
  Formula is_zero() const { return equal(real, 0) && equal(imaginary, 0); }
  Formula angle() const { return atan2(imaginary, real); }

  Complex conjugate() const { return {real, -imaginary}; }
  Complex times(const Formula& factor) const { return {real * factor, imaginary * factor}; }
  Complex over(const Formula& divisor) const { return {real / divisor, imaginary / divisor}; }
  Complex times(const Complex& z) const {
    return {real * z.real - imaginary * z.imaginary, real * z.imaginary + imaginary * z.real};
  }

  /// Parts whose squares would leave the range of float32 are scaled first, by a power of two.
  Formula modulus() const {
    const Formula plain = power();
    const Formula factor = where(plain > 0x1p120, 0x1p-70, where(plain < 0x1p-100, 0x1p90, 1));
    return sqrt(times(factor).power()) / factor;
  }

  /// By Smith's method, which squares nothing.
  Complex over(const Complex& z) const {
    const Formula is_wide = abs(z.real) >= abs(z.imaginary);
    const Formula longer = where(is_wide, z.real, z.imaginary), shorter = where(is_wide, z.imaginary, z.real);
    const Formula slope = where(equal(shorter, 0), 0, shorter / longer);
    const Complex direction{where(is_wide, 1, slope), where(is_wide, slope, 1)};
    return times(direction.conjugate()).over(longer + shorter * slope);
  }

  static Complex polar(const Formula& modulus, const Formula& angle) {
    return {modulus * applied<Cos>(angle), modulus * applied<Sin>(angle)};
  }
};

inline Complex complex_exp(const Complex& z) { return Complex::polar(exp(z.real), z.imaginary); }
inline Complex complex_log(const Complex& z) { return {log(z.modulus()), z.angle()}; }
inline Complex complex_sqrt(const Complex& z) { return Complex::polar(sqrt(z.modulus()), z.angle() * 0.5); }
inline Complex complex_reciprocal(const Complex& z) { return Complex{1, 0}.over(z); }
inline Complex complex_square(const Complex& z) { return z.times(z); }
inline Complex complex_conjugate(const Complex& z) { return z.conjugate(); }
inline Complex complex_sign(const Complex& z) { return z.over(where(z.is_zero(), 1, z.modulus())); }

template <Complex (*function)(const Complex&)>
Values of_complex(const SelfArgs& real, const SelfArgs& imaginary, const Speller& b) {
  return function({real.self, imaginary.self})(b);
}

/// Whether it is the imaginary part of something real.
inline bool is_zero(const Operand& x) {
  if (!x.is_tensor()) return x.number().is(0);
  Value source = x.tensor();
  while (is_any<Expand, Reshape>(source.node())) source = source.node().operand(0);
  return source.rank() == 0 && constant_number(source) == 0;
}

/// `function` is linear in each operand, so its result is a sum over the ways to choose a part of each.
inline Values multilinear(AnyBuilder b, const Values& real, const Values& imaginary,
                          Callback<Value(const Values&)> function) {
  require(real.length() <= 8, {"it has more than 8 complex operands"});
  Values sums = Values::filled(2, {});
  for (Int choice = 0; choice < Int{1} << real.length(); ++choice) {
    Values parts = real;
    Int turns = 0;  // factors of i
    bool vanishes = false;
    for (Int i = 0; i < parts.length(); ++i) {
      if ((choice >> i) % 2 == 0) continue;
      parts[i] = imaginary[i];
      vanishes = vanishes || is_zero(parts[i]);
      ++turns;
    }
    if (vanishes) continue;
    const Formula term = function(parts);
    Value& total = sums[turns % 2];
    total = (total ? (turns % 4 < 2 ? total + term : total - term) : (turns % 4 < 2 ? term : -term))(b);
  }
  if (!sums[1]) sums[1] = full(b, sums[0].shape(), 0, sums[0].dtype());
  return sums;
}

inline Values complex_product(const PairArgs& real, const PairArgs& imaginary, const Speller& b) {
  const auto both = [&](const PairArgs& args) {
    return Values{as_tensor(b, args.self, b.recorded().dtype), as_tensor(b, args.other, b.recorded().dtype)};
  };
  const Values real_parts = both(real);
  return multilinear(b, real_parts, both(imaginary), [&](const Values& x) { return mul(b, x[0], x[1]); });
}

inline Values complex_quotient(const PairArgs& real, const PairArgs& imaginary, const Speller& b) {
  const auto part = [&](const Operand& x) { return cast(x, b.recorded().dtype); };
  const Complex dividend{part(real.self), part(imaginary.self)}, divisor{part(real.other), part(imaginary.other)};
  if (is_zero(imaginary.other)) return dividend.over(divisor.real)(b);
  return dividend.over(divisor)(b);
}

/// A spectrogram is spared the scaling, which would slow down every audio front end. Its magnitudes hold from 1e-19 to
/// 1e19.
inline Values complex_abs(const SelfArgs& real, const SelfArgs& imaginary, const Speller& b) {
  const Complex z{real.self, imaginary.self};
  return {as_recorded(b, is_spectrum(real.self) ? sqrt(z.power()) : z.modulus())};
}

inline Values complex_power(const PowArgs& real, const PowArgs& imaginary, const Speller& b) {
  const auto part = [&](const Operand& x) { return cast(x, b.recorded().dtype); };
  const Complex base{part(real.self), part(imaginary.self)}, exponent{part(real.exponent), part(imaginary.exponent)};
  if (!real.exponent.is_tensor() && is_zero(imaginary.exponent)) {
    const Scalar& number = real.exponent.number();
    if (number.is(2) || number.is(3)) return (number.is(2) ? base : complex_square(base)).times(base)(b);
    return Complex::polar(pow(base.modulus(), exponent.real), base.angle() * exponent.real)(b);
  }
  const Complex power = complex_exp(complex_log(base).times(exponent));
  const Formula is_origin = base.is_zero();
  return Complex{where(is_origin, exponent.is_zero(), power.real), where(is_origin, 0, power.imaginary)}(b);
}

inline Values matrix_product(AnyBuilder b, const Values& real, const Values& imaginary) {
  return multilinear(b, real, imaginary, [&](const Values& x) { return matmul(b, x[0], x[1]); });
}

inline Values complex_matmul(const ProductArgs& real, const ProductArgs& imaginary, const Speller& b) {
  const auto both = [](const ProductArgs& x) {
    return Values{x.self, first_given({x.other, x.mat2, x.vec, x.tensor})};
  };
  return matrix_product(b, both(real), both(imaginary));
}

inline Values complex_add_product(const AddProductArgs& real, const AddProductArgs& imaginary, const Speller& b) {
  const auto both = [](const AddProductArgs& x) {
    return Values{first_given({x.mat1, x.batch1, x.mat}), first_given({x.mat2, x.batch2, x.vec})};
  };
  const Values product = matrix_product(b, both(real), both(imaginary));
  return {add_product(b, real.self, product[0], real.beta, real.alpha),
          add_product(b, imaginary.self, product[1], real.beta, real.alpha)};
}

inline Values complex_linear(const AffineArgs& real, const AffineArgs& imaginary, const Speller& b) {
  const Values product = multilinear(b, {real.input, real.weight}, {imaginary.input, imaginary.weight},
                                     [&](const Values& x) { return linear(b, x[0], x[1], {}); });
  return real.bias ? Values{add(b, product[0], *real.bias), add(b, product[1], imaginary.bias.value())} : product;
}

inline Values complex_einsum(const EinsumArgs& real, const EinsumArgs& imaginary, const Speller& b) {
  return multilinear(b, real.tensors, imaginary.tensors, [&](const Values& x) {
    return spell_einsum({real.equation, x, real.path}, b);
  });
}

struct PartsArgs {
  Value real, imag;
};

struct PolarArgs {
  Value abs, angle;
};

template <class Deferred = void>
void add_complex_numbers(Registry& r) {
  r.add_by_parts(
      "view.default _unsafe_view reshape view_as reshape_as flatten ravel unflatten squeeze unsqueeze permute "
      "transpose "
      "swapdims swapaxes movedim moveaxis t mT numpy_T expand broadcast_to expand_as slice select narrow unfold "
      "split_with_sizes split chunk tensor_split unbind diagonal alias detach lift_fresh resolve_conj resolve_neg to "
      "type_as contiguous clone _to_copy copy cat concat concatenate stack hstack vstack repeat tile repeat_interleave."
      "self_int roll flip pad constant_pad_nd tril triu slice_scatter select_scatter index index_select gather "
      "index_put "
      "index_copy index_add where.self where.ScalarSelf where.ScalarOther where.Scalar masked_fill add sub subtract "
      "rsub "
      "neg negative sum mean cumsum diff zeros zeros_like new_zeros empty empty_like new_empty full full_like new_full "
      "scalar_tensor fill zero fft_fftshift fft_ifftshift");
  r.add_complex(
      "ones ones_like new_ones", +[](const FactoryArgs&, const FactoryArgs&, const Speller& b) {
        return Values{filled_with(b, 1), filled_with(b, 0)};
      });
  r.add_complex(
      "complex", +[](const PartsArgs& args, const PartsArgs&, const Speller& b) {
        return Values{args.real,
                      b.make<Reshape>({args.imag, args.imag.shape()})};  // so that the parts are never one value
      });
  r.add_complex(
      "polar", +[](const PolarArgs& args, const PolarArgs&, const Speller& b) {
        return Complex::polar(args.abs, args.angle)(b);
      });

  using Self = const SelfArgs&;
  r.add_complex(
      "real", +[](Self real, Self, const Speller&) { return Values{real.self}; }, Aliasing::Always);
  r.add_complex(
      "imag", +[](Self, Self imaginary, const Speller&) { return Values{imaginary.self}; }, Aliasing::Always);
  r.add_complex(
      "view_as_complex", +[](Self pairs, Self, const Speller& b) { return unbind(b, pairs.self, -1); },
      Aliasing::Always);
  r.add_complex(
      "view_as_real",
      +[](Self real, Self imaginary, const Speller& b) {
        return Values{stack(b, {real.self, imaginary.self}, -1)};
      },
      Aliasing::Unfollowed);
  r.add_complex("conj _conj", &of_complex<complex_conjugate>, Aliasing::Unfollowed);
  r.add_complex("conj_physical _conj_physical", &of_complex<complex_conjugate>);
  r.add_complex(
      "mH adjoint matrix_H",
      +[](Self real, Self imaginary, const Speller& b) {
        return Values{transpose(b, real.self), transpose(b, b.make<Neg>({imaginary.self}))};
      },
      Aliasing::Unfollowed);

  r.add_complex("abs absolute", &complex_abs);
  r.add_complex(
      "angle", +[](Self real, Self imaginary, const Speller& b) {
        return Values{Complex{real.self, imaginary.self}.angle()(b)};
      });
  r.add_complex("exp", &of_complex<complex_exp>);
  r.add_complex("log", &of_complex<complex_log>);
  r.add_complex("sqrt", &of_complex<complex_sqrt>);
  r.add_complex("reciprocal", &of_complex<complex_reciprocal>);
  r.add_complex("square", &of_complex<complex_square>);
  r.add_complex("sgn", &of_complex<complex_sign>);
  r.add_complex("mul multiply", &complex_product);
  r.add_complex("div divide true_divide", &complex_quotient);
  r.add_complex("pow", &complex_power);
  r.add_complex(
      "eq", +[](const PairArgs& x, const PairArgs& y, const Speller& b) {
        return Values{(equal(x.self, x.other) && equal(y.self, y.other))(b)};
      });
  r.add_complex(
      "ne not_equal", +[](const PairArgs& x, const PairArgs& y, const Speller& b) {
        return Values{(not_equal(x.self, x.other) || not_equal(y.self, y.other))(b)};
      });
  r.add_complex("matmul linalg_matmul mm bmm mv dot", &complex_matmul);
  r.add_complex("addmm baddbmm addmv", &complex_add_product);
  r.add_complex("linear", &complex_linear);
  r.add_complex("einsum", &complex_einsum);
}

}  // namespace lowering::detail::aten
