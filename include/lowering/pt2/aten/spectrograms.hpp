// stft and istft. A signal is seen as rows of one hop, so that each frame is a few neighbouring rows.
#pragma once

#include "fourier.hpp"
#include "patches.hpp"

namespace lowering::detail::aten {

struct SpectrogramArgs {
  Value self;
  Int n_fft;
  std::optional<Int> hop_length = {}, win_length = {};
  OptionalValue window = {};
  bool center = true;  // of istft; torch.stft has padded the signal already
  bool normalized = false;
  NoEffect onesided = {};  // the shapes tell
  std::optional<Scalar> return_complex = {}, align_to_window = {};
  std::optional<Size> length = {};

  Int hop() const {
    const Int hop = hop_length.value_or(n_fft / 4);
    require(hop > 0 && n_fft > 0, {"n_fft and hop_length must be positive"});
    return hop;
  }

  Int rows_in_a_frame() const { return ceil_quotient(n_fft, hop()); }

  /// In the middle of a frame.
  Value whole_window(AnyBuilder b) const {
    const Int width = win_length.value_or(n_fft), before = (n_fft - width) / 2;
    const Value given = window ? cast(b, *window, self.dtype()) : full(b, {width}, 1, self.dtype());
    return pad_axis(b, given, 0, before, n_fft - width - before);
  }
};

/// From [batch, samples] to [batch, frames, n_fft].
inline Value frames_of(AnyBuilder b, Value x, const SpectrogramArgs& args) {
  constexpr Int most_joined = 16;
  const Int hop = args.hop(), span = args.rows_in_a_frame();
  if (span > most_joined) return windows_along(b, x, 1, {args.n_fft, hop});
  const Size frames = floor_div(x.size(1) - args.n_fft, hop) + 1, count = frames + span - 1;
  const Value used = slice(b, pad_axis(b, x, 1, 0, span * hop - args.n_fft), 1, 0, count * hop);
  const Value rows = reshape(b, used, {x.size(0), count, hop});
  Values parts;
  for (Int row = 0; row < span; ++row)
    parts.push_back(slice(b, slice(b, rows, 1, row, frames), 2, 0, std::min(hop, args.n_fft - row * hop)));
  return cat(b, parts, 2);
}

/// The reverse. Where frames overlap, they add up.
inline Value overlapped(AnyBuilder b, Value frames, const SpectrogramArgs& args) {
  const Int hop = args.hop(), span = args.rows_in_a_frame();
  require(span <= limits::unrolled_steps, {"a frame has more than the limit of ", limits::unrolled_steps, " hops"});
  frames = pad_axis(b, frames, 2, 0, span * hop - args.n_fft);
  Value total;
  for (Int row = 0; row < span; ++row) {
    const Value placed = pad_axis(b, slice(b, frames, 2, row * hop, hop), 1, row, span - 1 - row);
    total = total ? add(b, total, placed) : placed;
  }
  return merge_axes(b, total, 1, 3);
}

inline Values spectrogram(const Speller& b, const SpectrogramArgs& args, Value imaginary, Int bins) {
  require(args.align_to_window.value_or(0).is(0), {"align_to_window is not supported; pad the signal instead"});
  require_rank(args.self, 1, 2);
  const Value window = args.whole_window(b);
  Values parts{args.self, imaginary};
  for (Value& part : parts) {
    part = raise_rank(b, part, 2);
    part = mul(b, frames_of(b, part, args), window);
  }
  const Transform transform{bins == args.n_fft ? RealEnd::Neither : RealEnd::Operand,
                            true,
                            {2},
                            {args.n_fft},
                            args.normalized ? Transform::by_root : Transform::unscaled};
  parts = transform(b, parts);
  for (Value& part : parts) part = args.self.rank() == 1 ? squeeze(b, transpose(b, part), 0) : transpose(b, part);
  return parts;
}

inline void require_real_window(const SpectrogramArgs& imaginary) {
  require(!imaginary.window || is_zero(*imaginary.window), {"its window must be real"});
}

inline Values spell_stft(const SpectrogramArgs& args, const SpectrogramArgs& imaginary, const Speller& b) {
  require_real_window(imaginary);
  const Values parts = spectrogram(b, args, imaginary.self, b.recorded().shape[args.self.rank() - 1].fixed());
  return b.recorded().rank() == parts[0].rank() ? parts : Values{stack(b, parts, -1)};
}

inline Values spell_istft(const SpectrogramArgs& args, const SpectrogramArgs& imaginary, const Speller& b) {
  require_real_window(imaginary);
  require_rank(args.self, 2, 3);
  Values parts{args.self, imaginary.self};
  for (Value& part : parts) part = transpose(b, raise_rank(b, part, 3));
  const Transform transform{args.return_complex.value_or(0).is(0) ? RealEnd::Result : RealEnd::Neither,
                            false,
                            {2},
                            {args.n_fft},
                            args.normalized ? Transform::by_root : Transform::by_length};
  parts = transform(b, parts);

  const Size frames = parts[0].size(1), whole = (frames - 1) * args.hop() + args.n_fft;
  const Int margin = args.center ? args.n_fft / 2 : 0;
  const Size wanted = args.length.value_or(whole - 2 * margin), count = min(wanted, whole - margin);
  const Value window = args.whole_window(b);
  const Value squares = expand(b, mul(b, window, window), {1, frames, args.n_fft});
  const Value envelope = slice(b, overlapped(b, squares, args), 1, margin, count);
  for (Value& part : parts) {
    part = div(b, slice(b, overlapped(b, mul(b, part, window), args), 1, margin, count), envelope);
    if (count != wanted) part = pad_by_sizes(b, part, 1, 0, wanted - count, 0);
    if (args.self.rank() == 2) part = squeeze(b, part, 0);
  }
  return parts;
}

template <class Deferred = void>
void add_spectrograms(Registry& r) {
  r.add_complex("stft.default", &spell_stft);
  r.add_complex("istft", &spell_istft);
  r.add("stft.default", [](const SpectrogramArgs& args, const Speller& b) {  // with return_complex=False
    return spell_stft(args, {.self = full(b, args.self.shape(), 0, args.self.dtype()), .n_fft = 0}, b);
  });
}

}  // namespace lowering::detail::aten
