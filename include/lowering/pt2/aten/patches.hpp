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
inline Value overlap_and_add(AnyBuilder b, Value x, Int axis, const WindowAxis& window, Int length) {
  require(window.kernel <= limits::unrolled_steps, {"its kernel is wider than the limit of ", limits::unrolled_steps});
  const Int padded = window.before + length + window.after;
  Value total;
  if (window.stride == window.kernel && window.dilation == 1) {
    total = merge_axes(b, x, axis, axis + 2);
    total = pad_axis(b, total, axis, 0, padded - total.size(axis).fixed());
  } else {
    for (Int tap = 0; tap < window.kernel; ++tap) {
      const Value cells = spread(b, select(b, x, axis + 1, tap), axis, window.stride);
      const Int first = tap * window.dilation;
      const Value placed = pad_axis(b, cells, axis, first, padded - first - cells.size(axis).fixed());
      total = total ? add(b, total, placed) : placed;
    }
  }
  return slice(b, total, axis, window.before, length);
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
  Ints output_size, kernel_size, dilation, padding, stride;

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
  const Ints image = per_axis(args.output_size, 2, "output_size");
  const Shape shape{-1, window[0].kernel, window[1].kernel, window[0].output(image[0]), window[1].output(image[1])};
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
