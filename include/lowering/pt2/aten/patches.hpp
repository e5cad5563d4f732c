// Cutting a tensor into sliding windows, and adding such windows back together.
#pragma once

#include "formula.hpp"

namespace lowering::detail::aten {

/// Replaces an axis by two: the window, and the cell within it.
inline Value windows_along(AnyBuilder b, Value x, Int axis, const WindowAxis& window) {
  x = pad_axis(b, x, axis, window.before, window.after);
  fail_at_one_unless(b, x.size(axis) - window.extent() + 1);
  const Size count = floor_div(x.size(axis) - window.extent(), window.stride) + 1;
  if (window.stride == window.kernel && window.dilation == 1) {
    const Shape shape = x.shape().with(axis, window.kernel).inserting(axis, count);
    return reshape(b, slice(b, x, axis, 0, count * window.kernel), shape);
  }
  require_small_table(count * window.kernel);
  const Formula starts = unsqueeze(b, arange(b, count), 1) * window.stride;
  return gather(b, x, axis, (starts + arange(b, window.kernel) * window.dilation)(b));
}

/// The reverse, for `length` cells. Where windows overlap, they add up.
///
/// The cells of a window that lie within one stride overlap no others, so they are placed together.
inline Value overlap_and_add(AnyBuilder b, Value x, Int axis, const WindowAxis& window, const Size& length) {
  const Int together = window.dilation == 1 ? window.stride : 1, parts = ceil_quotient(window.kernel, together);
  require(parts <= limits::unrolled_steps, {"more than ", limits::unrolled_steps, " of its windows overlap"});
  const Int step = together * window.dilation, reach = (parts - 1) * step;
  Value total;
  for (Int part = 0; part < parts; ++part) {
    const Int cells = std::min(together, window.kernel - part * together);
    const Value strides =
        pad_axis(b, slice(b, x, axis + 1, part * together, cells), axis + 1, 0, window.stride - cells);
    const Value placed = pad_axis(b, merge_axes(b, strides, axis, axis + 2), axis, part * step, reach - part * step);
    total = total ? add(b, total, placed) : placed;
  }
  const Size missing = length + window.before - total.size(axis);
  const Int filler = missing.is_fixed() ? std::max<Int>(missing.fixed(), 0) : window.stride;
  return slice(b, pad_axis(b, total, axis, 0, filler), axis, window.before, length);
}

struct UnfoldArgs {
  Value self;
  Int dimension, size, step;
};

inline Value spell_unfold(const UnfoldArgs& args, const Speller& b) {
  if (args.self.rank() == 0) return slice(b, with_an_axis(b, args.self), 0, 0, args.size);
  const Int axis = wrap_axis(args.dimension, args.self.rank());
  return move_axis(b, windows_along(b, args.self, axis, {args.size, args.step}), axis + 1, -1);
}

struct PatchArgs {
  Value self;
  Shape output_size;
  Ints kernel_size, dilation, padding, stride;

  Window window() const { return symmetric_window(2, kernel_size, stride, padding, dilation); }
};

inline Value spell_im2col(const PatchArgs& args, const Speller& b) {
  require_rank(args.self, 3, 4);
  const Value planes = merge_axes(b, args.self, 0, args.self.rank() - 2);
  const Value patches = windows_along(b, windows_along(b, planes, 2, args.window()[1]), 1, args.window()[0]);
  return shaped_as_recorded(b, permute(b, patches, {0, 2, 4, 1, 3}));
}

inline Value spell_col2im(const PatchArgs& args, const Speller& b) {
  const Window window = args.window();
  const Shape image = b.recorded().shape.last(2);
  const Size planes = element_count(b.recorded().shape.first(b.recorded().rank() - 2));
  const Shape shape{planes, window[0].kernel, window[1].kernel, window[0].output(image[0]), window[1].output(image[1])};
  const Value patches = permute(b, reshape(b, args.self, shape), {0, 3, 1, 4, 2});
  const Value rows = overlap_and_add(b, patches, 3, window[1], image[1]);
  return shaped_as_recorded(b, overlap_and_add(b, rows, 1, window[0], image[0]));
}

template <class Deferred = void>
void add_patches(Registry& r) {
  r.add_view("unfold", &spell_unfold);
  r.add("im2col", &spell_im2col);
  r.add("col2im", &spell_col2im);
}

}  // namespace lowering::detail::aten
