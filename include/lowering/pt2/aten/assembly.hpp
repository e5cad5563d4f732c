// Operators that put a tensor together from parts: concatenating, repeating and overwriting.
#pragma once

#include <lowering/pt2/import/write_back.hpp>

#include "views.hpp"

namespace lowering::detail::aten {

inline Values in_common_dtype(AnyBuilder b, Values parts) {
  DType dtype = DType::Bool;
  for (const Value part : parts) dtype = promote(dtype, part.dtype());
  for (Value& part : parts) part = cast(b, part, dtype);
  return parts;
}

inline Value spell_cat(const CatArgs& args, const Speller& b) {
  Values parts = in_common_dtype(b, args.tensors);
  parts.erase_if([](Value part) { return part.shape() == Shape{0}; });  // PyTorch lets these have any rank
  return parts.empty() ? full(b, {0}, 0, b.recorded().dtype) : cat(b, parts, args.dim);
}

struct RepeatArgs {
  Value self;
  Shape repeats;
};

/// Repeats the whole axis, or with `each` every element of it in turn.
inline Value repeat_axis(AnyBuilder b, Value x, Int axis, const Size& times, bool each = false) {
  if (times == 1) return x;
  if (x.size(axis) == 1) return expand(b, x, x.shape().with(axis, times));
  constexpr Int few = 4;  // runtimes join tensors many times as fast as they broadcast one
  if (!each && times.is_fixed() && times.fixed() > 1 && times.fixed() <= few && !is_constant(x))
    return cat(b, Values::filled(times.fixed(), x), axis);
  const Int added = each ? axis + 1 : axis;
  return merge_axes(b, expand(b, unsqueeze(b, x, added), x.shape().inserting(added, times)), axis, axis + 2);
}

inline Value spell_repeat(const RepeatArgs& args, const Speller& b) {
  Value x = raise_rank(b, args.self, args.repeats.length());
  const Shape times = with_rank(args.repeats, x.rank());
  for (Int axis = 0; axis < x.rank(); ++axis) x = repeat_axis(b, x, axis, times[axis]);
  return x;
}

struct RollArgs {
  Value self;
  Ints shifts, dims;
};

inline Value spell_roll(const RollArgs& args, const Speller& b) {
  Value x = args.dims.empty() ? flatten(b, args.self) : args.self;
  const Ints axes = args.dims.empty() ? Ints{0} : args.dims;
  require(axes.size() == args.shifts.size(), {"it needs one shift per axis"});
  for (Int i = 0; i < axes.length(); ++i) {
    const Size length = x.size(axes[i]);
    if (length == 0 || x.rank() == 0) continue;
    const Size wrapped = args.shifts[i] - floor_div(Size(args.shifts[i]), length) * length;
    const Values parts = split_into(b, x, axes[i], {length - wrapped, wrapped});
    x = cat(b, {parts[1], parts[0]}, axes[i]);
  }
  return reshape(b, x, args.self.shape());
}

inline Value spell_flip(const PermuteArgs& args, const Speller& b) {
  Value x = args.self;
  for (const Int axis : wrap_axes(args.dims, x.rank())) x = b.make<Flip>({x, axis});
  return x;
}

struct CopyArgs {
  Value self, src;
  NoEffect non_blocking;
};

/// `whole` with the part that `view` shows of it replaced.
inline Value scatter_into_view(AnyBuilder b, Value whole, Value view, Value part) {
  part = conformed(b, part, view.type());
  for (; view != whole; view = view.node().operand(0)) part = write_through(b, view.node(), part);
  return part;
}

struct SliceScatterArgs {
  Value self, src;
  Int dim = 0;
  std::optional<Size> start, end;
  Int step = 1;
};

struct SelectScatterArgs {
  Value self, src;
  Int dim;
  Size index;
};

struct PixelShuffleArgs {
  Value self;
  Int upscale_factor;
};

inline Value spell_pixel_shuffle(const PixelShuffleArgs& args, const Speller& b) {
  require_rank(args.self, 3, limits::rank);
  const Shape batch = args.self.shape().first(args.self.rank() - 3);
  const Size r = args.upscale_factor, channels = floor_div(args.self.size(-3), r * r);
  const Size height = args.self.size(-2), width = args.self.size(-1);
  const Value blocks = reshape(b, args.self, {element_count(batch), channels, r, r, height, width});
  return reshape(b, permute(b, blocks, {0, 1, 4, 2, 5, 3}), batch + Shape{channels, height * r, width * r});
}

template <class Deferred = void>
void add_assembly(Registry& r) {
  r.add("cat concat concatenate", &spell_cat);
  r.add("stack",
        [](const CatArgs& args, const Speller& b) { return stack(b, in_common_dtype(b, args.tensors), args.dim); });
  r.add("repeat", &spell_repeat);
  r.add("roll", &spell_roll);
  r.add("flip", &spell_flip);
  r.add("pixel_shuffle", &spell_pixel_shuffle);
  r.add("copy", [](const CopyArgs& args, const Speller& b) { return conformed(b, args.src, args.self.type()); });
  r.add("slice_scatter", [](const SliceScatterArgs& args, const Speller& b) {
    return scatter_into_view(b, args.self, spell_range({args.self, args.dim, args.start, args.end, args.step}, b),
                             args.src);
  });
  r.add("select_scatter", [](const SelectScatterArgs& args, const Speller& b) {
    return scatter_into_view(
        b, args.self, select(b, args.self, args.dim, wrap_index(args.index, args.self.size(args.dim))), args.src);
  });
}

}  // namespace lowering::detail::aten
