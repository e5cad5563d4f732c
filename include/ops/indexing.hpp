// Ops that read or write at indices held in a tensor. Indices are never negative: the importer wraps those.
#pragma once

#include "sizes.hpp"

namespace lowering {

namespace detail {

/// A tensor seen as [outer, length, inner] around one axis.
struct Lanes {
  Int outer, length, inner;

  Lanes(const Ints& shape, Int axis)
      : outer(product(shape.first(axis))), length(shape[axis]), inner(product(shape.from(axis + 1))) {}

  Int count() const { return outer * inner; }

  /// The offset of one element of one of the count() lanes that run along the axis.
  Int at(Int lane, Int position) const { return (lane / inner * length + position) * inner + lane % inner; }
};

inline Int checked_index(const Tensor& indices, Int i, Int length) {
  const Int index = indices.integer(i);
  require(index >= 0 && index < length, {"index ", index, " is out of range for an axis of size ", length});
  return index;
}

inline void require_indices(Value index) {
  require(index.dtype() == DType::Int32 || index.dtype() == DType::Int64,
          {"indices must be int32 or int64, not ", index.dtype()});
}

}  // namespace detail

/// A tensor, an axis, and the indices of the slices to pick along it.
struct GatherArgs {
  Value self;
  Int dim;
  Value index;
};

/// The axis `dim` is replaced by the axes of `index`: torch.index_select, with indices of any rank.
struct Gather {
  using Args = GatherArgs;
  static constexpr bool moves_data = true;

  static void normalize(Args& args) {
    detail::require_rank(args.self, 1, limits::rank);
    args.dim = wrap_axis(args.dim, args.self.rank());
  }
  static Type infer(const Args& args) {
    detail::require_indices(args.index);
    const Shape& shape = args.self.shape();
    return {args.self.dtype(), shape.first(args.dim) + args.index.shape() + shape.from(args.dim + 1)};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor& x = e[args.self];
    const Tensor& index = e[args.index];
    const detail::Lanes from(x.shape(), args.dim);
    Tensor result = e.result();
    for (Int i = 0; i < index.count(); ++i) {
      const Int position = detail::checked_index(index, i, from.length);
      for (Int outer = 0; outer < from.outer && from.inner > 0; ++outer) {
        const Int source = (outer * from.length + position) * from.inner,
                  target = (outer * index.count() + i) * from.inner;
        for (Int inner = 0; inner < from.inner; ++inner) result.copy(target + inner, x, source + inner);
      }
    }
    return result;
  }
};

/// Batches of rows, and for each batch the indices of the rows to pick.
struct GatherRowsArgs {
  Value self;   ///< [batch, rows, columns]
  Value index;  ///< [batch, picks]
};

/// A gather with indices of its own for each batch.
struct GatherRows {
  using Args = GatherRowsArgs;
  static constexpr bool moves_data = true;

  static Type infer(const Args& args) {
    detail::require_indices(args.index);
    detail::require_rank(args.self, 3, 3);
    detail::require_shape(args.index, {args.self.size(0), args.index.size(-1)}, "index");
    return {args.self.dtype(), args.index.shape() + Shape{args.self.size(2)}};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor& x = e[args.self];
    const Tensor& index = e[args.index];
    const detail::Lanes rows(x.shape(), 1);
    Tensor result = e.result();
    for (Int i = 0; i < index.count(); ++i) {
      const Int row = i / index.shape()[1] * rows.length + detail::checked_index(index, i, rows.length);
      for (Int column = 0; column < rows.inner; ++column)
        result.copy(i * rows.inner + column, x, row * rows.inner + column);
    }
    return result;
  }
};

/// A tensor, the slices to write into it along an axis, and where they go.
struct ScatterArgs {
  Value self;
  Int dim;
  Value index;  ///< of rank 1
  Value source;
  std::string reduce = {};  ///< "sum", "prod", "amax" or "amin"; if empty, the last write wins
  bool distinct = false;    ///< whether it is known that no index repeats
};

/// Writes slice i of `source` at index[i] along `dim`: torch.index_copy, index_add and index_reduce.
struct Scatter {
  using Args = ScatterArgs;

  static void normalize(Args& args) {
    detail::require_rank(args.self, 1, limits::rank);
    args.dim = wrap_axis(args.dim, args.self.rank());
  }
  static Type infer(const Args& args) {
    detail::require_indices(args.index);
    detail::require_rank(args.index, 1, 1);
    detail::require_same_dtype(args.self, args.source);
    detail::require_shape(args.source, args.self.shape().with(args.dim, args.index.size(0)), "source");
    require(List<std::string>{"", "sum", "prod", "amax", "amin"}.contains(args.reduce),
            {"reduce='", args.reduce, "' is unknown"});
    return {args.self.dtype(), args.self.shape()};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    Tensor result = e[args.self];
    const Tensor& source = e[args.source];
    const detail::Lanes to(result.shape(), args.dim);
    const detail::Lanes from(source.shape(), args.dim);
    const Merge merge = merge_for(args.reduce);
    for (Int i = 0; i < from.length; ++i) {
      const Int position = detail::checked_index(e[args.index], i, to.length);
      for (Int lane = 0; lane < to.count(); ++lane) merge(result, to.at(lane, position), source, from.at(lane, i));
    }
    return result;
  }

 private:
  using Merge = void (*)(Tensor&, Int, const Tensor&, Int);

  static Merge merge_for(const std::string& reduce) {
    if (reduce == "sum") return &detail::accumulate<Add>;
    if (reduce == "prod") return &detail::accumulate<Mul>;
    if (reduce == "amax") return &detail::accumulate<Maximum>;
    if (reduce == "amin") return &detail::accumulate<Minimum>;
    return [](Tensor& to, Int i, const Tensor& from, Int j) { to.copy(i, from, j); };
  }
};

/// Rows, the row of the result that each goes to, and the shape of the result.
struct SegmentSumArgs {
  Value self;   ///< [rows, columns]
  Value index;  ///< int32, one for each row
  Value sizes;  ///< what `size` holds at run time
  Shape size;
};

/// Each row of the result is the sum of the rows that go to it, or zero if none does.
struct SegmentSum {
  using Args = SegmentSumArgs;

  static Type infer(const Args& args) {
    detail::require_rank(args.self, 2, 2);
    require(args.index.dtype() == DType::Int32, {"its index must be int32"});
    detail::require_shape(args.index, {args.self.size(0)}, "index");
    require(args.size.length() == 2 && args.size[1] == args.self.size(1), {"its result must have the same columns"});
    return {args.self.dtype(), args.size};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor& rows = e[args.self];
    Tensor result = e.result();
    const Int columns = rows.shape()[1];
    for (Int i = 0; i < rows.count(); ++i) {
      const Int row = detail::checked_index(e[args.index], i / columns, result.shape()[0]);
      detail::accumulate<Add>(result, row * columns + i % columns, rows, i);
    }
    return result;
  }
};

/// A tensor, a block to write into it, and where the block starts.
struct UpdateSliceArgs {
  Value self, update;
  Value starts;  ///< an index per axis
};

/// `self` with one block overwritten.
struct UpdateSlice {
  using Args = UpdateSliceArgs;

  static Type infer(const Args& args) {
    detail::require_same_dtype(args.self, args.update);
    detail::require_rank(args.update, args.self.rank(), args.self.rank());
    detail::require_shape(args.starts, {args.self.rank()}, "starts");
    return {args.self.dtype(), args.self.shape()};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    Tensor result = e[args.self];
    const Tensor& update = e[args.update];
    for (Int axis = 0; axis < result.rank(); ++axis) {
      detail::checked_index(e[args.starts], axis, result.shape()[axis] - update.shape()[axis] + 1);
    }
    detail::paste(result, update, detail::integers_of(e[args.starts]));
    return result;
  }
};

namespace detail {

/// Whether nothing reads `before` but a chain of updates that ends in `after`.
inline bool is_only_updated(Value before, Value after) {
  while (after != before && is_any<UpdateSlice, Scatter>(after.node()) && after.node().operand(0).use_count() == 1)
    after = after.node().operand(0);
  return after == before && before.use_count() == 1 && !before.node().users().empty();
}

}  // namespace detail

/// The ops that read or write at indices.
using IndexingOps = Set<Gather, Scatter>;

/// Makes Gather. Known indices that take all in order make no node.
inline Value gather(Builder<Gather> b, Value x, Int axis, Value index) { return b.make<Gather>({x, axis, index}); }

inline Value gather(Builder<Gather> b, Value x, Int axis, const Ints& indices) {
  const bool takes_all = x.size(axis) == indices.length() && indices == iota(indices.length());
  return takes_all ? x : gather(b, x, axis, b.integers(indices));
}

/// The ops that computing flat indices takes.
using OffsetOps = Set<Arange, SizeValue, Reshape, Cast, Add, Mul>;

/// For each element of `index`, the offset in a flattened tensor of `shape` of the element that it names: its own
/// position on every axis but `axis`, and its value on that one.
inline Value element_offsets(Builder<OffsetOps> b, const Shape& shape, Int axis, Value index) {
  require(element_count(shape).in_example() <= std::numeric_limits<std::int32_t>::max(),
          {"offsets into ", shape, " do not fit in int32"});
  const auto times_stride = [&](Value position, Int along) {
    return mul(b, position, number(b, element_count(shape.from(along + 1)), DType::Int32));
  };
  Value base = b.scalar(0, DType::Int32);
  for (const Int other : other_axes({axis}, shape.length()))
    base = add(b, base, times_stride(positions(b, index.shape(), other), other));
  return add(b, times_stride(cast(b, index, DType::Int32), axis), base);
}

/// torch.gather
inline Value take_along(Builder<Set<OffsetOps, Gather>> b, Value x, Int axis, Value index) {
  if (x.rank() <= 1) return gather(b, flatten(b, x), 0, index);
  detail::require_rank(index, x.rank(), x.rank());
  return gather(b, flatten(b, x), 0, element_offsets(b, x.shape(), wrap_axis(axis, x.rank()), index));
}

}  // namespace lowering
