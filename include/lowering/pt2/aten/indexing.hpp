// Indexing by tensors, for reading and for writing.
#pragma once

#include <algorithm>

#include "assembly.hpp"

namespace lowering::detail::aten {

/// The offsets of the elements that are not zero. `recorded` is PyTorch's name for their number.
inline Value nonzero_offsets(const Speller& b, Value x, const Size& recorded) {
  const Value mask = flatten(b, as_bool(b, x));
  const Value count = reduce<Sum>(b, cast(b, mask, DType::Int32), {0}, false);
  return b.make<Nonzero>({mask, b.size_from(count, recorded, mask.size(0))});
}

/// The only index of a gather. It keeps its width, so that the gather's own check sees all of it.
inline Value wrapped_for_a_gather(AnyBuilder b, Value index, const Size& length) {
  if (were_found_within(index, length)) return index;
  if (index.dtype() != DType::Int64) index = cast(b, index, DType::Int32);
  return checked(b, counted_from_the_front(b, index, length), length);
}

/// NumPy's advanced indexing, as a gather or a scatter along one axis of a rearranged tensor.
class AdvancedIndex {
 public:
  /// With `reads`, masks are taken too, since the result then records how many they select.
  AdvancedIndex(const Speller& b, Value x, const List<OptionalValue>& indices, bool reads = false) {
    Ints axes;
    Int next = 0, index_rank = 0;
    for (const OptionalValue& index : indices) {
      const Int covered = index && is_mask(*index) ? index->rank() : 1;
      if (index) axes.append(iota(next, next + covered));
      if (index) index_rank = std::max(index_rank, is_mask(*index) ? 1 : index->rank());
      next += covered;
    }
    require(next <= x.rank(), {"it has more indices than axes"});
    require(!axes.empty(), {"it has no index"});
    require(element_count(x.shape().picked(axes)).in_example() <= std::numeric_limits<std::int32_t>::max(),
            {"its offsets do not fit in int32"});
    // Indexed axes that are neighbours stay where they are. Otherwise they go first.
    const bool adjacent = axes.back() - axes.front() < axes.length();
    order_ = adjacent ? iota(x.rank()) : axes + other_axes(axes, x.rank());
    axis_ = adjacent ? axes.front() : 0;
    std::optional<Size> selected;
    next = 0;
    for (const OptionalValue& given : indices) {
      if (!given) continue;
      const Size length = is_mask(*given) ? element_count(given->shape()) : x.size(axes[next]);
      next += is_mask(*given) ? given->rank() : 1;
      require(reads || !is_mask(*given),
              {"it writes through a mask and other indices at once; use torch.where instead"});
      const auto wrap = reads && axes.size() == 1 && is_integer(given->dtype()) ? &wrapped_for_a_gather : &wrap_indices;
      const Value index =
          is_mask(*given) ? nonzero_offsets(b, *given, selected.value_or(b.recorded().shape[axis_ + index_rank - 1]))
                          : wrap(b, *given, length);
      if (is_mask(*given)) selected = index.size(0);
      offsets_ = offsets_ ? add(b, mul(b, offsets_, number(b, length, DType::Int32)), index) : index;
    }
    arranged_ = permute(b, x, order_);
    merged_ = merge_axes(b, arranged_, axis_, axis_ + axes.length());
  }

  Value read(AnyBuilder b) const { return gather(b, merged_, axis_, offsets_); }

  Value write(AnyBuilder b, Value values, const std::string& reduce) const {
    const Value source = merge_axes(b, conformed(b, values, read(b).type()), axis_, axis_ + offsets_.rank());
    const Value written = b.make<Scatter>({merged_, axis_, flatten(b, offsets_), source, reduce});
    return permute(b, reshape(b, written, arranged_.shape()), inverse(order_));
  }

 private:
  static bool is_mask(Value index) { return index.dtype() == DType::Bool || index.dtype() == DType::UInt8; }

  Ints order_;
  Int axis_ = 0;
  Value arranged_, merged_, offsets_;
};

struct IndexArgs {
  Value self;
  List<OptionalValue> indices;
};

struct IndexPutArgs {
  Value self;
  List<OptionalValue> indices;
  Value values;
  bool accumulate = false;
};

inline Value running_count(AnyBuilder b, Value x) { return b.make<CumSum>({cast(b, flatten(b, x), DType::Int32), 0}); }

/// For each element of a mask, how many before it are set. Where it is not set itself, any index that is in range.
inline Value turns_in_mask(AnyBuilder b, Value mask) {
  return reshape(b, maximum(b, sub(b, running_count(b, mask), 1), 0), mask.shape());
}

/// There must be one slice of values for all that a mask selects, or one for each.
inline void check_count_of_values(AnyBuilder b, Value mask, const Size& given) {
  const Value selected = reduce<Sum>(b, cast(b, flatten(b, mask), DType::Int32), {0});
  const Value count = number(b, given, DType::Int32);
  b.make<FailIf>({logical_and(b, not_equal(b, selected, count), not_equal(b, count, 1)),
                  "a mask selects more or fewer elements than there are values"});
}

/// x[..., mask] = values, which has one slice for all that the mask selects, or one for each.
inline Value put_under_mask(AnyBuilder b, const IndexPutArgs& args, Value mask) {
  const Int leading = args.indices.length() - 1, trailing = args.self.rank() - leading - mask.rank();
  require(trailing >= 0, {"its mask has too many axes"});
  Value values = raise_rank(b, cast(b, args.values, args.self.dtype()), leading + 1 + trailing);
  while (values.rank() > leading + 1 + trailing) values = squeeze(b, values, 0);
  if (values.size(leading) != 1) check_count_of_values(b, mask, values.size(leading));
  if (values.size(leading) == 0) return args.self;
  if (!never_above(1, values.size(leading))) values = pad_axis(b, values, leading, 0, 1);  // so that index 0 is there
  const Shape shared = values.shape().first(leading) + Shape::filled(mask.rank(), 1) + values.shape().last(trailing);
  values = values.size(leading) == 1 ? reshape(b, values, shared) : gather(b, values, leading, turns_in_mask(b, mask));
  const Value chosen = reshape(b, mask, mask.shape() + Shape::filled(trailing, 1));
  return where(b, chosen, args.accumulate ? add(b, args.self, values) : values, args.self);
}

inline Value spell_index_put(const IndexPutArgs& args, const Speller& b) {
  const OptionalValue mask = args.indices.empty() ? OptionalValue() : args.indices.back();
  const bool only_index =
      std::count(args.indices.begin(), args.indices.end(), OptionalValue()) + 1 == args.indices.length();
  if (mask && only_index && mask->dtype() == DType::Bool) return put_under_mask(b, args, *mask);
  return AdvancedIndex(b, args.self, args.indices).write(b, args.values, args.accumulate ? "sum" : "");
}

struct GatherAlongArgs {
  Value self;
  Int dim;
  Value index;
  NoEffect sparse_grad;
};

inline Value spell_index_select(const GatherAlongArgs& args, const Speller& b) {
  const Value picked = checked_gather(b, with_an_axis(b, args.self), args.dim, flatten(b, args.index));
  return args.self.rank() == 0 ? reshape(b, picked, {}) : picked;
}

struct TakeArgs {
  Value self, index;
};

inline Value spell_take(const TakeArgs& args, const Speller& b) {
  const Value x = flatten(b, args.self);
  return gather(b, x, 0, wrap_indices(b, args.index, x.size(0)));
}

struct TakeAlongArgs {
  Value self, indices;
  std::optional<Int> dim;
};

/// Each index modulo the length. One beyond int32 fails the call.
inline Value wrapped_round(AnyBuilder b, Value index, const Size& length) {
  if (were_found_within(index, length)) return index;
  index = cast(b, b.make<CheckIndex>({index, std::numeric_limits<std::int32_t>::max(), true}), DType::Int32);
  const Value period = number(b, max(length, 1), DType::Int32);
  return sub(b, index, mul(b, floor_div(b, index, period), period));
}

/// As gather, but the operands broadcast and the indices wrap round.
inline Value spell_take_along_dim(const TakeAlongArgs& args, const Speller& b) {
  if (!args.dim) return spell_take({args.self, flatten(b, args.indices)}, b);
  const Shape& shape = b.recorded().shape;
  const Size length = args.self.size(*args.dim);
  const Value x =
      shape.empty() ? args.self : expand(b, args.self, shape.with(wrap_axis(*args.dim, shape.length()), length));
  return take_along(b, x, *args.dim, expand(b, wrapped_round(b, args.indices, length), shape));
}

struct IndexCopyArgs {
  Value self;
  Int dim;
  Value index, source;
  Scalar alpha = 1;
};

inline Value scatter_slices(const IndexCopyArgs& args, AnyBuilder b, const std::string& reduce) {
  const Value source = scale(b, with_an_axis(b, args.source), args.alpha);
  const Value x = with_an_axis(b, args.self), index = checked(b, flatten(b, args.index), x.size(args.dim));
  return reshape(b, b.make<Scatter>({x, args.dim, index, source, reduce}), args.self.shape());
}

template <class Deferred = void>
void add_indexing(Registry& r) {
  r.add("index _unsafe_index", [](const IndexArgs& args, const Speller& b) {
    return AdvancedIndex(b, args.self, args.indices, true).read(b);
  });
  r.add("index_put _unsafe_index_put", &spell_index_put);
  r.add("index_select", &spell_index_select);
  r.add("gather", [](const GatherAlongArgs& args, const Speller& b) {
    return checked_take_along(b, args.self, args.dim, args.index);
  });
  r.add("take", &spell_take);
  r.add("take_along_dim", &spell_take_along_dim);
  r.add("index_copy", [](const IndexCopyArgs& args, const Speller& b) { return scatter_slices(args, b, ""); });
  r.add("index_add", [](const IndexCopyArgs& args, const Speller& b) { return scatter_slices(args, b, "sum"); });
}

}  // namespace lowering::detail::aten
