// NumPy's ways to stack, split, turn and broadcast tensors, and the shuffles of channels.
#pragma once

#include "assembly.hpp"

namespace lowering::detail::aten {

struct TensorsArgs {
  Values tensors;
};

/// As atleast_1d, 2d and 3d. The third axis goes last.
inline Value with_axes(AnyBuilder b, Value x, Int rank) {
  if (rank == 3 && x.rank() < 3) return unsqueeze(b, raise_rank(b, x, 2), 2);
  return raise_rank(b, x, rank);
}

template <Int rank>
Value spell_at_least(const SelfArgs& args, const Speller& b) {
  return with_axes(b, args.self, rank);
}

template <Int rank>
Values spell_each_at_least(const TensorsArgs& args, const Speller& b) {
  Values all = args.tensors;
  for (Value& x : all) x = with_axes(b, x, rank);
  return all;
}

inline Value spell_hstack(const TensorsArgs& args, const Speller& b) {
  return spell_cat({spell_each_at_least<1>(args, b), b.recorded().rank() == 1 ? 0 : 1}, b);
}

inline Value spell_column_stack(const TensorsArgs& args, const Speller& b) {
  Values columns = args.tensors;
  for (Value& x : columns) x = x.rank() < 2 ? reshape(b, x, {x.size(0), 1}) : x;
  return spell_cat({columns, 1}, b);
}

inline Values spell_broadcast_tensors(const TensorsArgs& args, const Speller& b) {
  Values all = args.tensors;
  Shape shape;
  for (const Value x : all) shape = broadcast(shape, x.shape());
  for (Value& x : all) x = expand(b, x, shape);
  return all;
}

struct MeshgridArgs {
  Values tensors;
  std::string indexing = "ij";
};

inline Values spell_meshgrid(const MeshgridArgs& args, const Speller& b) {
  Values grids = args.tensors;
  const bool swaps = args.indexing == "xy" && grids.size() > 1;
  for (Int i = 0; i < grids.length(); ++i)
    grids[i] = along_axis(b, grids[i], swaps && i < 2 ? 1 - i : i, grids.length());
  return spell_broadcast_tensors({grids}, b);
}

inline Value spell_cartesian_prod(const TensorsArgs& args, const Speller& b) {
  return reshape(b, stack(b, spell_meshgrid({args.tensors}, b), -1), b.recorded().shape);
}

struct TensorSplitArgs {
  Value self;
  std::optional<Int> sections;
  Shape indices;
  Int dim = 0;
};

inline Values split_at(AnyBuilder b, const TensorSplitArgs& args, Int axis) {
  const Size length = args.self.size(axis);
  Shape cuts = args.indices;
  if (args.sections) {
    require(*args.sections > 0 && *args.sections <= limits::nodes, {"it cannot make ", *args.sections, " parts"});
    const Size each = floor_div(length, *args.sections), longer = length - each * *args.sections;
    for (Int i = 1; i < *args.sections; ++i) cuts.push_back(each * i + min(longer, i));
  }
  cuts = Shape{0} + cuts + Shape{length};
  Values parts;
  for (Int i = 1; i < cuts.length(); ++i) parts.push_back(spell_range({args.self, axis, cuts[i - 1], cuts[i]}, b));
  return parts;
}

struct MoveAxesArgs {
  Value self;
  Ints source, destination;
};

inline Value spell_movedim(const MoveAxesArgs& args, const Speller& b) {
  const Int rank = args.self.rank();
  require(args.source.size() == args.destination.size(), {"it needs a destination for each source"});
  if (rank == 0) return args.self;
  const Ints from = args.source + other_axes(wrap_axes(args.source, rank), rank);
  const Ints to = args.destination + other_axes(wrap_axes(args.destination, rank), rank);
  Ints order = iota(rank);
  for (Int i = 0; i < rank; ++i) order[wrap_axis(to[i], rank)] = wrap_axis(from[i], rank);
  return permute(b, args.self, order);
}

struct SwapAxesArgs {
  Value self;
  Int axis0, axis1;
};

inline Value spell_reversed_axes(const SelfArgs& args, const Speller& b) {
  const Ints axes = iota(args.self.rank());
  return permute(b, args.self, axes.reversed());
}

struct Rot90Args {
  Value self;
  Int k = 1;
  Ints dims = {0, 1};
};

inline Value spell_rot90(const Rot90Args& args, const Speller& b) {
  require(args.dims.size() == 2, {"it takes two axes"});
  const Int turns = (args.k % 4 + 4) % 4;
  if (turns % 2 == 0) return spell_flip({args.self, turns == 2 ? args.dims : Ints{}}, b);
  return transpose(b, b.make<Flip>({args.self, args.dims[turns == 1 ? 1 : 0]}), args.dims[0], args.dims[1]);
}

struct TileArgs {
  Value self;
  Shape dims;
};

struct PixelUnshuffleArgs {
  Value self;
  Int downscale_factor;
};

inline Value spell_pixel_unshuffle(const PixelUnshuffleArgs& args, const Speller& b) {
  require_rank(args.self, 3, limits::rank);
  const Size planes = element_count(args.self.shape().first(args.self.rank() - 2)), r = args.downscale_factor;
  const Value blocks =
      reshape(b, args.self, {planes, floor_div(args.self.size(-2), r), r, floor_div(args.self.size(-1), r), r});
  return reshape(b, permute(b, blocks, {0, 2, 4, 1, 3}), b.recorded().shape);
}

struct ChannelShuffleArgs {
  Value self;
  Int groups;
};

inline Value spell_channel_shuffle(const ChannelShuffleArgs& args, const Speller& b) {
  const Value grouped = spell_unflatten({args.self, 1, {args.groups, floor_div(args.self.size(1), args.groups)}}, b);
  return reshape(b, transpose(b, grouped, 1, 2), args.self.shape());
}

template <class Deferred = void>
void add_stacking(Registry& r) {
  r.add("hstack", &spell_hstack);
  r.add("vstack row_stack", [](const TensorsArgs& args, const Speller& b) {
    return spell_cat({spell_each_at_least<2>(args, b), 0}, b);
  });
  r.add("dstack", [](const TensorsArgs& args, const Speller& b) {
    return spell_cat({spell_each_at_least<3>(args, b), 2}, b);
  });
  r.add("column_stack", &spell_column_stack);
  r.add("cartesian_prod", &spell_cartesian_prod);
  r.add("tile", [](const TileArgs& args, const Speller& b) { return spell_repeat({args.self, args.dims}, b); });
  r.add("rot90", &spell_rot90);
  r.add("fliplr", [](const SelfArgs& args, const Speller& b) { return b.make<Flip>({args.self, 1}); });
  r.add("flipud", [](const SelfArgs& args, const Speller& b) { return b.make<Flip>({args.self, 0}); });
  r.add("pixel_unshuffle", &spell_pixel_unshuffle);
  r.add("channel_shuffle native_channel_shuffle", &spell_channel_shuffle);
}

template <class Deferred = void>
void add_arranging_views(Registry& r) {
  r.add_view("atleast_1d.default", &spell_at_least<1>);
  r.add_view("atleast_2d.default", &spell_at_least<2>);
  r.add_view("atleast_3d.default", &spell_at_least<3>);
  r.add_view("movedim moveaxis", &spell_movedim);
  r.add_view("numpy_T matrix_H", &spell_reversed_axes);
  r.add_view("swapaxes", [](const SwapAxesArgs& args, const Speller& b) {
    return transpose(b, args.self, args.axis0, args.axis1);
  });

  using Split = const TensorSplitArgs&;
  r.add_view("tensor_split.sections tensor_split.indices vsplit",
             [](Split args, const Speller& b) { return split_at(b, args, args.dim); });
  r.add_view("hsplit", [](Split args, const Speller& b) { return split_at(b, args, args.self.rank() == 1 ? 0 : 1); });
  r.add_view("dsplit", [](Split args, const Speller& b) { return split_at(b, args, 2); });

  constexpr Aliasing views = Aliasing::EachOperand;
  r.add("atleast_1d.Sequence", &spell_each_at_least<1>, views);
  r.add("atleast_2d.Sequence", &spell_each_at_least<2>, views);
  r.add("atleast_3d.Sequence", &spell_each_at_least<3>, views);
  r.add("meshgrid", &spell_meshgrid, views);
  r.add("broadcast_tensors", &spell_broadcast_tensors, views);
}

}  // namespace lowering::detail::aten
