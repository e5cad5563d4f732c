// Writes at indices: of single elements, as torch.scatter, and of whole slices, as index_reduce.
#pragma once

#include "indexing.hpp"
#include "sorting.hpp"

namespace lowering::detail::aten {

/// Each lane of the last axis has indices of its own. An index of -1 writes nothing.
inline Value scatter_in_lanes(AnyBuilder b, Value x, Value index, Value source, const std::string& reduce) {
  const Value target = unsqueeze(b, arange(b, x.size(-1)), 1);
  const Formula is_aimed = equal(unsqueeze(b, index, -2), target);  // [..., target, write]
  if (reduce.empty()) {
    const Formula write = reduced<Amax>(where(is_aimed, arange(b, index.size(-1)), -1), {-1});  // the last, or -1
    return where(write < 0, x, take_along(b, source, -1, maximum(write, 0)(b)))(b);
  }
  const Value offered = unsqueeze(b, source, -2);
  // The target's own value stands in where an identity would be a constant too wide for some targets.
  if (reduce == "amax") return maximum(x, reduced<Amax>(where(is_aimed, offered, unsqueeze(b, x, -1)), {-1}))(b);
  if (reduce == "amin") return minimum(x, reduced<Amin>(where(is_aimed, offered, unsqueeze(b, x, -1)), {-1}))(b);
  if (reduce == "prod") return (x * reduced<Prod>(where(is_aimed, offered, true), {-1}))(b);
  require(reduce == "sum", {"reduce='", reduce, "' is unknown"});
  return (x + sum(where(is_aimed, offered, false), {-1}))(b);
}

/// With `value` behind it, up to `length`. A dynamic filler is longer than needed, since runtimes mishandle empty ones.
inline Value padded_to(AnyBuilder b, Value x, Int axis, const Size& length, const Scalar& value) {
  const Size missing = length - x.size(axis);
  if (missing.is_fixed()) return pad_axis(b, x, axis, 0, missing.fixed(), value);
  return slice(b, cat(b, {x, full(b, x.shape().with(axis, length), value, x.dtype())}, axis), axis, 0, length);
}

/// Whether comparing each write of a lane with each of its targets costs little more than the tensors do.
inline bool has_short_lanes(const ScatterArgs& write) {
  constexpr Int longest = 8, cheap = 1 << 16;
  const Size writes = write.index.size(write.dim), targets = write.self.size(write.dim);
  return never_above(writes, longest) || never_above(targets, longest) ||
         never_above(element_count(write.self.shape()) * writes, cheap);
}

/// The index before it was repeated along the axes behind `dim`, as a tensor of the axes up to there. Or null.
inline Value index_of_whole_slices(AnyBuilder b, const ScatterArgs& write) {
  const Int kept = write.dim + 1;
  const auto check = made_by<CheckIndex>(write.index);
  const auto repeated = made_by<Expand>(check ? (*check)->index : write.index);
  if (!check || !repeated || write.index.shape().from(kept) != write.self.shape().from(kept)) return {};
  const Value once = raise_rank(b, (*repeated)->self, write.index.rank());
  if (element_count(once.shape().from(kept)) != 1) return {};
  const Value index = checked(b, reshape(b, once, once.shape().first(kept)), (*check)->length);
  return expand(b, index, write.index.shape().first(kept));
}

/// One Scatter along the leading axes, which are merged. They are as many as `index` has.
inline Value scatter_at_offsets(AnyBuilder b, const ScatterArgs& write, Value index) {
  const Int axes = index.rank();
  const Value offsets = flatten(b, element_offsets(b, write.self.shape().first(axes), write.dim, index));
  const Value x = merge_axes(b, write.self, 0, axes), source = merge_axes(b, write.source, 0, axes);
  return reshape(b, b.make<Scatter>({x, 0, offsets, source, write.reduce, write.distinct}), write.self.shape());
}

/// As the Scatter op, but `index` and `source` have an entry for each element, and may cover only a corner of self.
inline Value scatter_elements(AnyBuilder b, const ScatterArgs& write) {
  if (element_count(write.index.shape()) == 0) return write.self;
  const bool may_be_empty = !never_above(1, element_count(write.index.shape()));  // only a sum of those is near linear
  if (!has_short_lanes(write) && (!may_be_empty || write.reduce == "sum")) {
    const Value by_slice = index_of_whole_slices(b, write);
    return scatter_at_offsets(b, write, by_slice ? by_slice : write.index);
  }
  if (!has_short_lanes(write)) require_affordable(element_count(write.self.shape()) * write.index.size(write.dim));
  const Value x = lanes_along(b, write.self, write.dim);
  Value index = lanes_along(b, cast(b, write.index, DType::Int32), write.dim);
  Value source = lanes_along(b, write.source, write.dim);
  for (Int axis = 0; axis + 1 < x.rank(); ++axis) {
    index = padded_to(b, index, axis, x.size(axis), -1);
    source = padded_to(b, source, axis, x.size(axis), 0);
  }
  const Value written = scatter_in_lanes(b, x, index, source, write.reduce);
  return reshape(b, move_axis(b, written, -1, write.dim), write.self.shape());
}

inline Value scatter_whole_slices(AnyBuilder b, const ScatterArgs& write) {
  return scatter_slices({write.self, write.dim, write.index, write.source}, b, write.reduce);
}

/// Adds "mean", and leaving out the old value of whatever is written to, to a way of scattering.
inline Value scatter_and_reduce(AnyBuilder b, Value (*scatter)(AnyBuilder, const ScatterArgs&), ScatterArgs write,
                                bool include_self) {
  const bool averages = write.reduce == "mean";
  if (include_self && !averages) return scatter(b, write);
  const Value x = write.self;
  const Value writes = scatter(b, {full(b, x.shape(), 0, DType::Int32), write.dim, write.index,
                                   full(b, write.source.shape(), 1, DType::Int32), "sum"});
  if (averages) write.reduce = "sum";
  if (!include_self) {
    const bool is_extreme = write.reduce == "amax" || write.reduce == "amin";
    write.self = is_extreme ? scatter(b, {x, write.dim, write.index, write.source})  // any one of the writes
                            : where(b, greater(b, writes, 0), write.reduce == "prod", x);
  }
  const Value total = scatter(b, write);
  if (!averages) return total;
  const Formula terms = cast(include_self ? writes + 1 : maximum(writes, 1), x.dtype());
  return (is_float(x.dtype()) ? total / terms : applied<FloorDiv>(total, terms))(b);
}

struct ScatterElementsArgs {
  Value self;
  Int dim;
  Value index;
  OptionalValue src;
  Scalar value = 0;
  std::string reduce;
  bool include_self = true;
};

/// Whether the indices are the positions of a top-k along their last axis.
inline bool are_top_positions(Value index) {
  if (made_by<Cast>(index) && index.dtype() == DType::Int64) index = index.node().operand(0);
  return is_any<TopK, DynamicTopK>(index.node()) && index.index() == 1;
}

inline Value spell_scatter(const ScatterElementsArgs& args, const Speller& b) {
  if (element_count(args.index.shape()) == 0) return args.self;
  const Value index = checked(b, with_an_axis(b, args.index), with_an_axis(b, args.self).size(args.dim));
  Value source =
      args.src ? with_an_axis(b, *args.src) : expand(b, number(b, args.value, args.self.dtype()), index.shape());
  for (Int axis = 0; axis < index.rank(); ++axis) source = slice(b, source, axis, 0, index.size(axis));
  std::string reduce = args.reduce;
  if (reduce == "add") reduce = "sum";
  if (reduce == "multiply") reduce = "prod";
  const Int axis = wrap_axis(args.dim, index.rank());
  const bool distinct = axis == index.rank() - 1 && are_top_positions(args.index);
  const ScatterArgs write{with_an_axis(b, args.self), axis, index, source, reduce, distinct};
  return reshape(b, scatter_and_reduce(b, &scatter_elements, write, args.include_self), args.self.shape());
}

struct IndexReduceArgs {
  Value self;
  Int dim;
  Value index, source;
  std::string reduce;
  bool include_self = true;
};

struct IndexFillArgs {
  Value self;
  Int dim;
  Value index;
  Operand value;
};

/// Whether each position of an axis is among `index`.
inline Value is_named(AnyBuilder b, Value index, const Size& length) {
  if (element_count(index.shape()) == 0) return full(b, {length}, false, DType::Bool);
  const Value places = wrap_indices(b, flatten(b, index), length);
  const Value zeros = full(b, {length}, 0, DType::Int32), ones = full(b, places.shape(), 1, DType::Int32);
  return greater(b, scatter_elements(b, {zeros, 0, places, ones, "sum"}), 0);
}

inline Value spell_index_fill(const IndexFillArgs& args, const Speller& b) {
  const Value x = with_an_axis(b, args.self);
  const Value chosen =
      along_axis(b, is_named(b, args.index, x.size(args.dim)), wrap_axis(args.dim, x.rank()), x.rank());
  return shaped_as_recorded(b, where(chosen, cast(args.value, x.dtype()), x));
}

struct PutArgs {
  Value self, index, source;
  bool accumulate = false;
};

inline Value spell_put(const PutArgs& args, const Speller& b) {
  const Value x = flatten(b, args.self), index = wrap_indices(b, flatten(b, args.index), x.size(0));
  return shaped_as_recorded(b,
                            scatter_elements(b, {x, 0, index, flatten(b, args.source), args.accumulate ? "sum" : ""}));
}

struct UnpoolArgs {
  Value self, indices;
  Shape output_size;
  NoEffect stride, padding;  // the indices already account for them
};

/// Whether the indices come from a max pool over as many axes, whose windows do not overlap.
inline bool are_from_disjoint_windows(Value indices, Int axes) {
  const Node& pool = indices.node();
  if (!(axes == 2 ? pool.is<MaxPool2dWithIndices>() : pool.is<MaxPool3dWithIndices>())) return false;
  const Window window = pool.args<MaxPoolArgs>().window(axes);
  return std::all_of(window.begin(), window.end(), [](const WindowAxis& each) { return each.extent() <= each.stride; });
}

inline Value spell_max_unpool(const UnpoolArgs& args, const Speller& b) {
  const Int rank = args.self.rank(), first = rank - args.output_size.length();
  require(first >= 0, {"output_size has too many entries"});
  const Value zeros = merge_axes(b, full(b, b.recorded().shape, 0, args.self.dtype()), first, rank);
  const Value index = checked(b, merge_axes(b, args.indices, first, rank), zeros.size(-1));
  const bool distinct = are_from_disjoint_windows(args.indices, rank - first);
  const Value source = merge_axes(b, args.self, first, rank);
  return shaped_as_recorded(b, scatter_elements(b, {zeros, first, index, source, "", distinct}));
}

template <class Deferred = void>
void add_scatters(Registry& r) {
  r.add("scatter scatter_reduce", &spell_scatter);
  r.add("scatter_add", [](const ScatterElementsArgs& args, const Speller& b) {
    return spell_scatter({args.self, args.dim, args.index, args.src, 0, "sum"}, b);
  });
  r.add("index_reduce", [](const IndexReduceArgs& args, const Speller& b) {
    return scatter_and_reduce(b, &scatter_whole_slices, {args.self, args.dim, args.index, args.source, args.reduce},
                              args.include_self);
  });
  r.add("index_fill", &spell_index_fill);
  r.add("put", &spell_put);
  r.add("max_unpool2d max_unpool3d", &spell_max_unpool);
}

}  // namespace lowering::detail::aten
