// torch.fft, and the three operators that run_decompositions() leaves of it.
#pragma once

#include "complex.hpp"
#include "padding.hpp"

namespace lowering::detail::aten {

/// Which end of a transform is real, if any. The complex end then has only the first half of its last axis.
enum class RealEnd : std::uint8_t { Neither, Operand, Result };

struct Transform {
  /// PyTorch's codes for dividing by nothing, by the root of the length, and by the length.
  static constexpr Int unscaled = 0, by_root = 1, by_length = 2;

  RealEnd real_end;
  bool is_forward;
  Ints axes;
  Shape lengths;  ///< of the signal along each of them
  Int scaling = unscaled;

  /// From and to a real and an imaginary part.
  Values operator()(AnyBuilder b, Values x) const {
    require(!axes.empty() && axes.size() == lengths.size(), {"it needs a length for each of its axes"});
    const Int last = axes.length() - 1;
    for (Int i = 0; i <= last; ++i) {
      const Size wanted = i == last && real_end == RealEnd::Result ? floor_div(lengths[i], 2) + 1 : lengths[i];
      for (Value& part : x) part = resized(b, as_float(b, part), axes[i], wanted);
    }
    // The other direction is the same between conjugates.
    const bool conjugates = is_forward == (real_end == RealEnd::Result);
    if (conjugates) x[1] = b.make<Neg>({x[1]});
    if (real_end == RealEnd::Operand)
      x = along(b, x, axes[last], [&](const Values& rows) { return b.make_all<RealFft>({rows[0]}); });
    for (const Int axis : axes.first(real_end == RealEnd::Neither ? last + 1 : last)) {
      const bool is_backward = real_end == RealEnd::Result;
      x = along(b, x, axis, [&](const Values& rows) {
        return is_backward ? b.make_all<Fft>({rows[1], rows[0]}).reversed() : b.make_all<Fft>({rows[0], rows[1]});
      });
    }
    if (real_end == RealEnd::Result) {
      x = along(b, x, axes[last], [&](const Values& rows) {
        return b.make_all<InverseRealFft>({rows[0], rows[1], lengths[last]});
      });
    } else if (conjugates) {
      x[1] = b.make<Neg>({x[1]});
    }
    for (Value& part : x) part = scaled(b, part);
    return x;
  }

 private:
  static Value resized(AnyBuilder b, Value x, Int axis, const Size& length) {
    const Size missing = length - x.size(axis);
    return missing.is_fixed() ? pad_axis(b, x, axis, 0, missing.fixed()) : pad_by_sizes(b, x, axis, 0, missing, 0);
  }

  static Values along(AnyBuilder b, Values x, Int axis, Callback<Values(const Values&)> of_rows) {
    for (Value& part : x) part = move_axis(b, part, axis, -1);
    x = of_rows(x);
    for (Value& part : x) part = move_axis(b, part, -1, axis);
    return x;
  }

  Value scaled(AnyBuilder b, Value x) const {
    if (scaling == unscaled) return x;
    const Formula length = cast(element_count(lengths), x.dtype());
    return (x * (1 / (scaling == by_root ? sqrt(length) : length)))(b);
  }
};

struct FftFamilyArgs {
  Value self;
  std::optional<Size> n;
  Shape s;
  Ints dim;
  std::string norm;
};

/// `usual_axes` is how many it transforms unless it is told; 0 is all.
template <RealEnd real_end, bool is_forward, Int usual_axes>
Values spell_fft(const FftFamilyArgs& args, const FftFamilyArgs& imaginary, const Speller& b) {
  const Int rank = args.self.rank();
  const Shape given = args.n ? Shape{*args.n} : args.s;
  const Int count = usual_axes > 0 ? usual_axes : given.empty() ? rank : given.length();
  Transform transform{real_end, is_forward, args.dim.empty() ? iota(rank - count, rank) : args.dim, {}};
  for (Int& axis : transform.axes) {
    axis = wrap_axis(axis, rank);
    const Int i = transform.lengths.length();
    const bool is_half = real_end == RealEnd::Result && i + 1 == transform.axes.length();
    const Size usual = is_half ? (args.self.size(axis) - 1) * 2 : args.self.size(axis);
    transform.lengths.push_back(i < given.length() && given[i] != -1 ? given[i] : usual);
  }
  require(List<std::string>{"", "backward", "forward", "ortho"}.contains(args.norm),
          {"norm='", args.norm, "' is unknown"});
  if (is_forward == (args.norm == "forward")) transform.scaling = Transform::by_length;
  if (args.norm == "ortho") transform.scaling = Transform::by_root;
  return transform(b, {args.self, imaginary.self});
}

struct CoreFftArgs {
  Value self;
  Ints dim;
  Int normalization;
  bool onesided = true, forward = true;
  std::optional<Size> last_dim_size;
};

template <RealEnd real_end>
Values spell_core_fft(const CoreFftArgs& args, const CoreFftArgs& imaginary, const Speller& b) {
  Transform transform{args.onesided ? real_end : RealEnd::Neither, args.forward && real_end != RealEnd::Result,
                      args.dim, args.self.shape().picked(args.dim), args.normalization};
  if (args.last_dim_size) transform.lengths.back() = *args.last_dim_size;
  return transform(b, {args.self, imaginary.self});
}

struct ShiftArgs {
  Value self;
  Ints dim;
};

template <bool is_inverse>
Value spell_fftshift(const ShiftArgs& args, const Speller& b) {
  Value x = args.self;
  for (const Int axis : args.dim.empty() ? iota(x.rank()) : args.dim) {
    const Size front = floor_div(x.size(axis) + (is_inverse ? 0 : 1), 2);
    x = cat(b, split_into(b, x, axis, {front, x.size(axis) - front}).reversed(), axis);
  }
  return x;
}

struct FrequencyArgs {
  Size n;
  double d = 1;
  NoEffect dtype, layout, device, pin_memory;
};

template <bool has_negatives>
Value spell_frequencies(const FrequencyArgs& args, const Speller& b) {
  const Formula place = arange(b, b.recorded().shape[0]);
  const Formula turns = has_negatives ? where(place * 2 < args.n, place, place - args.n) : place;
  return (cast(turns, b.recorded().dtype) / (cast(args.n, b.recorded().dtype) * args.d))(b);
}

template <RealEnd real_end, bool is_forward>
void add_transforms(Registry& r, const std::string& name) {
  r.add_complex(name, &spell_fft<real_end, is_forward, 1>);
  r.add_complex(name + "2", &spell_fft<real_end, is_forward, 2>);
  r.add_complex(name + "n", &spell_fft<real_end, is_forward, 0>);
}

template <class Deferred = void>
void add_fourier(Registry& r) {
  add_transforms<RealEnd::Neither, true>(r, "fft_fft");
  add_transforms<RealEnd::Neither, false>(r, "fft_ifft");
  add_transforms<RealEnd::Operand, true>(r, "fft_rfft");
  add_transforms<RealEnd::Operand, false>(r, "fft_ihfft");
  add_transforms<RealEnd::Result, true>(r, "fft_hfft");
  add_transforms<RealEnd::Result, false>(r, "fft_irfft");
  r.add_complex("_fft_c2c", &spell_core_fft<RealEnd::Neither>);
  r.add_complex("_fft_r2c", &spell_core_fft<RealEnd::Operand>);
  r.add_complex("_fft_c2r", &spell_core_fft<RealEnd::Result>);
  r.add("fft_fftshift", &spell_fftshift<false>);
  r.add("fft_ifftshift", &spell_fftshift<true>);
  r.add("fft_fftfreq", &spell_frequencies<true>);
  r.add("fft_rfftfreq", &spell_frequencies<false>);
}

}  // namespace lowering::detail::aten
