// Operators that return a view of their operand, or a copy that only differs in memory.
#pragma once

#include "common.hpp"

namespace lowering::detail::aten {

struct ViewArgs {
  Value self;
  Shape size, shape;  // the overloads differ in the name
};

inline Value spell_view(const ViewArgs& args, const Speller& b) {
  return reshape(b, args.self, args.size + args.shape);
}

struct LikeArgs {
  Value self, other;
};

inline Value spell_view_as(const LikeArgs& args, const Speller& b) { return reshape(b, args.self, args.other.shape()); }

struct FlattenArgs {
  Value self;
  Int start_dim = 0, end_dim = -1;
};

inline Value spell_flatten(const FlattenArgs& args, const Speller& b) {
  const Value x = with_an_axis(b, args.self);
  const Int first = wrap_axis(args.start_dim, x.rank()), last = wrap_axis(args.end_dim, x.rank());
  require(first <= last, {"start_dim comes after end_dim"});
  return merge_axes(b, x, first, last + 1);
}

struct UnflattenArgs {
  Value self;
  Int dim;
  Shape sizes;
};

inline Value spell_unflatten(const UnflattenArgs& args, const Speller& b) {
  const Value x = with_an_axis(b, args.self);
  const Int axis = wrap_axis(args.dim, x.rank());
  return reshape(b, x, x.shape().first(axis) + args.sizes + x.shape().from(axis + 1));
}

struct SqueezeArgs {
  Value self;
  std::optional<Ints> dim;
};

inline Value spell_squeeze(const SqueezeArgs& args, const Speller& b) {
  const Int rank = args.self.rank();
  Ints axes = wrap_axes(args.dim.value_or(iota(rank)), rank);
  for (const Int axis : axes) {
    const Size size = args.self.size(axis);
    if (!size.is_fixed()) fail_unless(b, max(size - 1, 1 - size), "squeeze() would drop an axis that the export kept");
  }
  // With --dim a size can be 1 that PyTorch took to be more, and so kept.
  if (b.recorded().rank() == rank) return args.self;
  axes.erase_if([&](Int axis) { return args.self.size(axis) != 1; });
  return reshape(b, args.self, args.self.shape().picked(other_axes(axes, rank)));
}

struct TransposeArgs {
  Value self;
  Int dim0, dim1;
};

struct ExpandToArgs {
  Value self;
  Shape size;
  NoEffect implicit;
};

inline Value spell_expand(const ExpandToArgs& args, const Speller& b) {
  Shape shape = args.size;
  const Value x = raise_rank(b, args.self, shape.length());
  for (Int axis = 0; axis < shape.length(); ++axis) {
    if (shape[axis] == -1) shape[axis] = x.size(axis);
  }
  return expand(b, x, shape);
}

struct RangeArgs {
  Value self;
  Int dim = 0;
  std::optional<Size> start, end;
  Int step = 1;
};

/// Python's slice, whose bounds are clamped to the axis.
inline Value spell_range(const RangeArgs& args, AnyBuilder b) {
  constexpr Int beyond_any_axis = std::numeric_limits<std::int32_t>::max();
  const Size length = args.self.size(args.dim);
  const auto inside = [&](const Size& bound) -> Size {
    if (never_above(beyond_any_axis, bound)) return args.self.size(args.dim);
    if (never_above(bound, -beyond_any_axis)) return 0;
    if (never_above(bound, -1)) return max(bound + length, 0);
    return min(max(wrap_index(bound, length), 0), length);
  };
  require(args.step > 0, {"its step must be positive"});
  const Size start = inside(args.start.value_or(0));
  const Size count = ceil_div(inside(args.end.value_or(length)) - start, args.step);
  return slice(b, args.self, args.dim, start, max(count, 0), args.step);
}

/// If PyTorch's expression for the length shows that it guarded the bounds to lie inside the axis, they need no clamp.
inline Value spell_slice(const RangeArgs& args, const Speller& b) {
  const Value clamped = spell_range(args, b);
  if ((is_fixed(args.self.shape()) && is_fixed(clamped.shape())) || b.recorded().rank() != clamped.rank())
    return clamped;
  const Size length = args.self.size(args.dim), count = b.recorded().shape[wrap_axis(args.dim, clamped.rank())];
  if (count == 0 || !equal_in_example(count, clamped.size(args.dim))) return clamped;
  if (count.is_fixed() && differs_only_at_one(clamped.size(args.dim), count.fixed())) return clamped;
  const Size start = wrap_index(args.start.value_or(0), length), stop = args.end.value_or(length);
  for (const Size& end : {wrap_index(stop, length), length, stop, stop + length}) {
    if (provably_equal(ceil_div(end - start, args.step), count))
      return slice(b, args.self, args.dim, start, count, args.step);
  }
  return clamped;
}

struct SelectIndexArgs {
  Value self;
  Int dim;
  Size index;
};

struct NarrowArgs {
  Value self;
  Int dim;
  Size start, length;
};

struct SplitArgs {
  Value self;
  Shape split_sizes, split_size;
  Int dim = 0;
};

inline Values split_into(AnyBuilder b, Value x, Int axis, const Shape& sizes) {
  Values parts;
  Size start = 0;
  for (const Size& size : sizes) {
    parts.push_back(slice(b, x, axis, start, size));
    start = start + size;
  }
  return parts;
}

inline Int checked_parts(Int count) {
  require(count >= 0 && count <= limits::parts, {"it would make ", count, " parts, and the limit is ", limits::parts});
  return count;
}

inline Values split_evenly(const Speller& b, Value x, Int axis, const Size& each) {
  const Size parts = x.size(axis) == 0 ? 1 : ceil_div(x.size(axis), each);
  const Int count = checked_parts(parts.is_fixed() ? parts.fixed() : b.result_count());
  return split_into(b, x, axis, Shape::filled(count - 1, each) + Shape{x.size(axis) - each * (count - 1)});
}

struct SplitEvenlyArgs {
  Value self;
  Size split_size;
  Int dim = 0;
};

struct ChunkArgs {
  Value self;
  Int chunks;
  Int dim = 0;
};

inline Values unbind(AnyBuilder b, Value x, Int axis) {
  Values parts;
  for (const Int i : iota(checked_parts(x.size(axis).fixed()))) parts.push_back(select(b, x, axis, i));
  return parts;
}

struct ConvertArgs {
  Value self;
  std::optional<DType> dtype;
  OptionalValue other;
  NoEffect layout, device, pin_memory, non_blocking, copy, memory_format;
};

inline Value spell_convert(const ConvertArgs& args, const Speller& b) {
  return as_dtype(b, args.self, args.other ? args.other->dtype() : args.dtype);
}

template <class Deferred = void>
void add_views(Registry& r) {
  r.add_view("view.default _unsafe_view", &spell_view);
  r.add("reshape", &spell_view, Aliasing::IfPossible);
  r.add("view_as reshape_as", &spell_view_as, Aliasing::IfPossible);
  r.add("flatten ravel", &spell_flatten, Aliasing::IfPossible);
  r.add_view("unflatten", &spell_unflatten);
  r.add_view("squeeze", &spell_squeeze);
  r.add_view("unsqueeze", [](const DimArgs& args, const Speller& b) { return unsqueeze(b, args.self, args.dim); });

  r.add_view("permute", [](const PermuteArgs& args, const Speller& b) { return permute(b, args.self, args.dims); });
  r.add_view("transpose swapdims",
             [](const TransposeArgs& args, const Speller& b) { return transpose(b, args.self, args.dim0, args.dim1); });
  r.add_view("t", [](const SelfArgs& args, const Speller& b) { return transpose(b, args.self, 0, -1); });
  r.add_view("mT mH adjoint", [](const SelfArgs& args, const Speller& b) {
    return args.self.rank() < 2 ? args.self : transpose(b, args.self);
  });

  r.add_view("expand broadcast_to", &spell_expand);
  r.add_view("expand_as",
             [](const LikeArgs& args, const Speller& b) { return expand(b, args.self, args.other.shape()); });

  r.add_view("slice", &spell_slice);
  r.add_view("select", [](const SelectIndexArgs& args, const Speller& b) {
    return select(b, args.self, args.dim, wrap_index(args.index, args.self.size(args.dim)));
  });
  r.add_view("narrow", [](const NarrowArgs& args, const Speller& b) {
    return slice(b, args.self, args.dim, wrap_index(args.start, args.self.size(args.dim)), args.length);
  });
  r.add_view("split_with_sizes unsafe_split_with_sizes split.sizes", [](const SplitArgs& args, const Speller& b) {
    return split_into(b, args.self, args.dim, args.split_sizes + args.split_size);
  });
  r.add_view("split.Tensor unsafe_split", [](const SplitEvenlyArgs& args, const Speller& b) {
    return split_evenly(b, args.self, args.dim, args.split_size);
  });
  r.add_view("chunk unsafe_chunk", [](const ChunkArgs& args, const Speller& b) {
    return split_evenly(b, args.self, args.dim, ceil_div(args.self.size(args.dim), args.chunks));
  });
  r.add_view("unbind", [](const DimArgs& args, const Speller& b) { return unbind(b, args.self, args.dim); });

  r.add_view("alias detach lift_fresh positive real conj _conj conj_physical resolve_conj resolve_neg",
             [](const SelfArgs& args, const Speller&) { return args.self; });
  r.add("to type_as contiguous", &spell_convert, Aliasing::IfPossible);
  r.add("clone _to_copy", &spell_convert);
}

}  // namespace lowering::detail::aten
