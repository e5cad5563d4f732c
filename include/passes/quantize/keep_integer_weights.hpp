#pragma once

#include <algorithm>

#include "../common.hpp"

namespace lowering {

namespace detail {

/// What a constant has become through views and casts that change no value, still in its stored dtype.
inline std::optional<LazyTensor> viewed_constant(Value x, Int farthest = 8) {
  if (const LazyTensor* data = unquantized_data(x)) return *data;
  const Node& node = x.node();
  if (farthest == 0 || !is_any<Reshape, Permute, Slice, Cast>(node) || !is_fixed(x.shape())) return std::nullopt;
  const std::optional<LazyTensor> data = viewed_constant(node.operand(0), farthest - 1);
  if (!data) return std::nullopt;
  if (node.is<Reshape>()) return data->reshaped(fixed(x.shape()));
  if (node.is<Permute>()) return data->permuted(Match<Permute>(node)->dims);
  if (node.is<Cast>()) return promote(data->dtype(), x.dtype()) == x.dtype() ? data : std::nullopt;
  const Match<Slice> cut(node);
  return is_fixed(cut->starts) ? std::optional(data->sliced(fixed(cut->starts), fixed(cut->sizes), cut->steps))
                               : std::nullopt;
}

/// Whether all of an int8 tensor lies between two numbers. It is streamed, so its size does not matter.
inline bool bytes_lie_within(const LazyTensor& bytes, int low, int high) {
  Workspace workspace;
  BlockReader reader = bytes.blocks(workspace);
  for (ByteSpan block = reader.next(); !block.empty(); block = reader.next()) {
    std::int8_t least = 0, greatest = 0;
    for (const std::byte each : block) {
      least = std::min(least, static_cast<std::int8_t>(each));
      greatest = std::max(greatest, static_cast<std::int8_t>(each));
    }
    if (least < low || greatest > high) return false;
  }
  return true;
}

/// Whether each element of `parameter` applies to one run of neighbouring elements of `x`.
inline bool applies_to_runs(Value parameter, Value x) {
  if (parameter.rank() > x.rank()) return false;
  const Shape shape = with_rank(parameter.shape(), x.rank());
  Int leading = 0;
  while (leading < x.rank() && shape[leading] == x.size(leading)) ++leading;
  return element_count(shape.from(leading)) == 1;
}

}  // namespace detail

/// (integers - zero points) * scales, all of them constants, becomes ScaledIntegers.
///
/// That is how torchao's weights arrive. Folded like other constants, they would become float32.
struct KeepIntegerWeights {
  using matches = Set<Mul, Reshape, MatMul, Linear>;
  using emits = Set<ScaledIntegers, Linear, Reshape>;
  using prefers = Ran<ReplaceDTypes>;

  static bool is_wanted(const Setup& setup) { return !setup.calibrates(); }

  Rewrite operator()(Match<Mul> product, Builder<emits> b) const {
    if (product.result().dtype() != DType::Float32) return decline();
    for (const auto& [steps, scales] : detail::either_order(product->self, product->other)) {
      if (const Value weight = scaled(steps, scales, b)) return weight;
    }
    return decline();
  }

  Rewrite operator()(Match<Reshape> view, Builder<emits> b) const {
    const auto weight = made_by<ScaledIntegers>(view->self);
    if (!weight || !is_constant((*weight)->integers) || !is_fixed(view->size) || view->size.empty()) return decline();
    const Value integers = b.constant(unquantized_data((*weight)->integers)->reshaped(fixed(view->size)));
    return b.make<ScaledIntegers>({integers, (*weight)->scales, (*weight)->zero_points});
  }

  Rewrite operator()(Match<MatMul> product, Builder<emits> b) const {
    if (product->other.rank() != 2 || product->transpose_self || product->transpose_other) return decline();
    const auto swap = made_by<Permute>(product->other);
    const bool is_transposed_weight = swap && (*swap)->dims == Ints{1, 0} && made_by<ScaledIntegers>((*swap)->self);
    const Value weight = is_transposed_weight ? (*swap)->self : unscaled(product->other, {1, 0}, b);
    return weight ? Rewrite(b.make<Linear>({product->self, weight})) : decline();
  }

  Rewrite operator()(Match<Linear> layer, Builder<emits> b) const {
    const Value weight = unscaled(layer->weight, {0, 1}, b);
    return weight ? Rewrite(b.make<Linear>({layer->input, weight, layer->bias, layer->bounds})) : decline();
  }

 private:
  static std::optional<LazyTensor> integers_in(Value x) {
    constexpr Int worth_it = 256;  // elements
    if (x.dtype() != DType::Float32 || x.rank() < 2) return std::nullopt;
    std::optional<LazyTensor> data = detail::viewed_constant(x);
    if (!data || data->dtype() != DType::Int8 || data->count() < worth_it) return std::nullopt;
    return data;
  }

  /// The integers as int4, if they fit. PyTorch has no int4 tensor, so only the values tell.
  static Value packed(const LazyTensor& integers, Builder<emits> b) {
    const bool fits = integers.view().stored == DType::Int8 && integers.shape().back() % 2 == 0 &&
                      detail::bytes_lie_within(integers, -8, 7);
    return b.constant(fits ? integers.rounded(DType::Int4) : integers);
  }

  /// Integers that a product reads as they are, with the scales applied to its result. Or null.
  static Value unscaled(Value x, const Ints& order, Builder<emits> b) {
    const std::optional<LazyTensor> integers = integers_in(x);
    if (!integers) return {};
    const LazyTensor rows = integers->permuted(order);
    const LazyTensor one = Tensor::of_scalar(1, DType::Float32);
    return b.make<ScaledIntegers>({packed(rows, b), b.constant(one.expanded({rows.shape()[0]}))});
  }

  /// As a vector with at least one element for each row of `x`.
  static std::optional<LazyTensor> parameter_of(Value parameter, Value x) {
    const std::optional<LazyTensor> data = detail::viewed_constant(parameter);
    if (!data || !detail::applies_to_runs(parameter, x)) return std::nullopt;
    const LazyTensor vector = data->reshaped({data->count()});
    return data->count() == 1 ? vector.expanded({x.size(0).fixed()}) : vector;
  }

  static std::optional<LazyTensor> as_bytes(const LazyTensor& numbers) {
    if (numbers.dtype() == DType::Int8) return numbers;
    const Tensor wide = numbers.load(), narrow = wide.cast(DType::Int8);
    return narrow.reals() == wide.reals() ? std::optional<LazyTensor>(narrow) : std::nullopt;
  }

  /// Null unless `steps` are integers, less their zero points.
  static Value scaled(Value steps, Value factors, Builder<emits> b) {
    const bool is_shifted = steps.node().is<Sub>();
    const Value stored = is_shifted ? steps.node().operand(0) : steps;
    const std::optional<LazyTensor> integers = integers_in(stored);
    const std::optional<LazyTensor> scales = integers ? parameter_of(factors, stored) : std::nullopt;
    if (!scales || !is_float(scales->dtype()) || steps.shape() != stored.shape()) return {};

    OptionalValue zero_points;
    if (is_shifted) {
      std::optional<LazyTensor> zeros = parameter_of(steps.node().operand(1), stored);
      if (zeros) zeros = as_bytes(*zeros);
      if (!zeros) return {};
      if (!detail::bytes_lie_within(*zeros, 0, 0)) zero_points = b.constant(*zeros);
      if (zero_points && zeros->count() != scales->count()) return {};
    }
    return b.make<ScaledIntegers>({packed(*integers, b), b.constant(scales->cast(DType::Float32)), zero_points});
  }
};

}  // namespace lowering
