// Ops that choose elements by their values, so that how many they choose may be a size that DefineSize gives.
#pragma once

#include <bit>

#include "normalization.hpp"
#include "reduction.hpp"

namespace lowering {

/// A mask, and how many of its elements are true.
struct NonzeroArgs {
  Value mask;  ///< of rank 1
  Size count;  ///< of its elements that are set
};

/// The positions at which a mask is set, in int32.
struct Nonzero {
  using Args = NonzeroArgs;

  static Type infer(const Args& args) {
    require(args.mask.dtype() == DType::Bool && args.mask.rank() == 1, {"it takes a row of bools"});
    return {DType::Int32, {args.count}};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor& mask = e[args.mask];
    Ints places = iota(mask.count());
    places.erase_if([&](Int place) { return mask.integer(place) == 0; });
    return Tensor::of_integers(places, DType::Int32);
  }
};

/// A tensor, and a second one that says how many of its largest to take.
struct DynamicTopKArgs {
  Value self, count;
  Size k;  ///< what `count` holds at run time
};

/// TopK, with a k that a tensor holds.
struct DynamicTopK {
  using Args = DynamicTopKArgs;

  static Types infer(const Args& args) {
    Types types = TopK::infer({args.self, args.k.in_example()});
    for (Type& type : types) type.shape.back() = args.k;
    return types;
  }
  static Tensors evaluate(const Args& args, const Evaluation& e) {
    return TopK::evaluate({args.self, e[args.count].integer(0)}, e);
  }
};

/// TopK with either kind of k.
using AnyTopK = Set<TopK, DynamicTopK>;

/// Boxes from best to worst, and the overlap above which the later of two is dropped.
struct NmsArgs {
  Value boxes;       ///< [n, 4]: the lower corner, then the upper one. Each has an area; see suppress().
  double threshold;  ///< from 0 to below 1
};

/// Non-maximum suppression. A box is kept unless its intersection over union with an earlier kept one is above the
/// threshold. The results, in int32, are n positions that begin with those of the kept boxes, and how many those are.
struct Nms {
  using Args = NmsArgs;

  static Types infer(const Args& args) {
    detail::require_float(args.boxes);
    detail::require_shape(args.boxes, {args.boxes.size(0), 4}, "boxes");
    require(args.threshold >= 0 && args.threshold < 1, {"its threshold must be from 0 to below 1"});
    return {{DType::Int32, {args.boxes.size(0)}}, {DType::Int32, {}}};
  }
  static Tensors evaluate(const Args& args, const Evaluation& e) {
    const Tensor& boxes = e[args.boxes];
    Ints kept;
    for (Int box = 0; box < boxes.shape()[0]; ++box) {
      const auto hides = [&](Int other) { return overlap(boxes, box, other) >= least_suppressed(args.threshold); };
      if (std::none_of(kept.begin(), kept.end(), hides)) kept.push_back(box);
    }
    const Ints padding = Ints::filled(boxes.shape()[0] - kept.length(), 0);
    return {Tensor::of_integers(kept + padding, DType::Int32), Tensor::of_scalar(kept.length(), DType::Int32)};
  }

  /// The first normal float above the threshold.
  static float least_suppressed(double threshold) {
    const auto nearest = static_cast<float>(threshold);
    return std::max(nearest > threshold ? nearest : std::nextafter(nearest, 1.0F), std::numeric_limits<float>::min());
  }

 private:
  static float overlap(const Tensor& boxes, Int a, Int b) {
    const auto at = [&](Int box, Int i) { return static_cast<float>(boxes.real(4 * box + i)); };
    const auto area = [&](Int box) { return (at(box, 2) - at(box, 0)) * (at(box, 3) - at(box, 1)); };
    const auto shared = [&](Int i) {
      return std::max(std::min(at(a, i + 2), at(b, i + 2)) - std::max(at(a, i), at(b, i)), 0.0F);
    };
    const float both = shared(0) * shared(1);
    return both / (area(a) + area(b) - both);
  }
};

/// The ops that suppressing boxes takes without an Nms.
using SuppressOps = Set<Nms, Arange, Cast, Reshape, Slice, Add, Sub, Mul, Minimum, Greater, LogicalAnd, Where>;

/// Nms for any boxes. One that is empty, inside out or not finite overlaps nothing, so it moves to a place of its own,
/// far away. Some kernels would keep it again and again, since it does not overlap itself.
inline Values suppress(Builder<SuppressOps> b, Value boxes, double threshold) {
  constexpr double far = 0x1p100, largest_area = 0x1p126;
  const Value low = slice(b, boxes, 1, 0, 2), sides = sub(b, slice(b, boxes, 1, 2, 2), low);
  const Value width = slice(b, sides, 1, 0, 1), area = mul(b, width, slice(b, sides, 1, 1, 1));
  const Value is_positive = greater(b, minimum(b, area, width), std::numeric_limits<float>::min());
  const Value is_proper = logical_and(b, is_positive, greater(b, largest_area, area));
  const auto row = [&](const Reals& corners) { return b.constant(Tensor(boxes.dtype(), {4}, corners)); };
  const Value steps = mul(b, cast(b, positions(b, boxes.shape(), 0), boxes.dtype()), row({0, 1, 0, 1}));
  return b.make_all<Nms>({where(b, is_proper, boxes, add(b, steps, row({far, 0, 2 * far, 1}))), threshold});
}

/// The k largest along the last axis, and their positions.
inline Values top_k(Builder<Set<TopK, DynamicTopK, SizeValue>> b, Value x, const Size& k) {
  if (k.is_fixed()) return b.make_all<TopK>({x, k.fixed()});
  return b.make_all<DynamicTopK>({x, number(b, k, DType::Int32), k});
}

namespace detail {

/// Whether it lies from 0 to 1 by construction, as scores do.
inline bool is_share(Value x, Int depth = 32) {
  const Node& node = x.node();
  if (depth == 0 || is_any<Sigmoid, Softmax>(node)) return depth > 0;
  if (node.is<Mul>()) return is_share(node.operand(0), depth / 2) && is_share(node.operand(1), depth / 2);
  return is_any<Reshape, Permute, Slice, Gather, Amax>(node) && is_share(node.operand(0), depth - 1);
}

}  // namespace detail

/// The ops that sort_keys() takes.
using SortKeyOps = Set<Cast, Sub, Minimum, Greater, NotEqual, Where>;

/// Numbers in the order of x, and free of NaN, which runtimes rank unpredictably.
///
/// NaN takes the place of infinity, so the floats below move down by a step to make room. That ends at an arbitrary
/// one, far from any that a program would use as a marker. It ties with its neighbour.
inline Value sort_keys(Builder<SortKeyOps> b, Value x) {
  if (!is_float(x.dtype())) return x;
  constexpr double last_unmoved = 0x1.3579bcp127, step = 0x1p104;
  const bool pads_with_less = made_by<Pad>(x) && Match<Pad>(x.node())->value.real() <= 0;
  Value key = cast(b, x, promote(x.dtype(), DType::Float32));
  if (!detail::is_share(pads_with_less ? x.node().operand(0) : x))
    key = where(b, greater(b, key, last_unmoved), minimum(b, sub(b, key, step), highest_of(DType::Float32)), key);
  return where(b, not_equal(b, key, key), infinity, key);
}

/// The ops that a binary search takes.
using SearchOps = Set<OffsetOps, Expand, Gather, Sub, Minimum, Greater, GreaterEqual, LogicalOr, Where>;

/// How many elements on the last axis of `sorted` are below each value, or with `right` not above it. In int32.
/// `sorted` is a vector, or has the leading axes of `values`.
inline Value search_sorted(Builder<SearchOps> b, Value sorted, Value values, bool right) {
  const Int length = sorted.size(-1).fixed();
  Value below = full(b, values.shape(), 0, DType::Int32);
  for (auto step = static_cast<Int>(std::bit_floor(static_cast<std::uint64_t>(length))); step > 0; step /= 2) {
    const Value further = add(b, below, step);
    const Value probe = take_along(b, sorted, -1, sub(b, minimum(b, further, length), 1));
    const Value is_outside = greater(b, further, length);
    const Value is_past = right ? greater(b, probe, values) : greater_equal(b, probe, values);
    below = where(b, logical_or(b, is_outside, is_past), below, further);
  }
  return below;
}

/// Where the first `count` set elements of a row of bools are. If there are fewer, the last position follows.
inline Value first_set(Builder<Set<SearchOps, CumSum>> b, Value mask, const Size& count) {
  const Value totals = b.make<CumSum>({cast(b, mask, DType::Int32), 0});
  return minimum(b, search_sorted(b, totals, arange(b, count), true), mask.size(0) - 1);
}

}  // namespace lowering
