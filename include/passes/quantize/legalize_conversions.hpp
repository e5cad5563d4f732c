// Rewrites the conversions between floats and integers that a runtime lacks, or gets wrong.
#pragma once

#include <lowering/weights/rewritten_rows.hpp>

#include "../common.hpp"

namespace lowering {

/// Dequantizes a weight with a scale of 1, and then multiplies by the scales of its channels.
struct SplitPerChannelDequantize {
  using removes = Set<PerChannelDequantize>;
  using emits = Set<Requantize, ScalingOps>;

  Value operator()(Match<Requantize> change, Builder<emits> b) const {
    require(is_constant(change->self) && !change->quantization, {"only a weight can be dequantized by channel"});
    const Match<Constant> weight(change->self.node());
    const Value unscaled = b.constant(weight->data, share({weight->quantization->storage, {1}, {0}}));
    return apply_scales(b, requantize(b, unscaled, nullptr), *weight->quantization);
  }
};

namespace detail {

using UnpackOps = Set<Reinterpret, Cast, Floor, Add, Sub, Mul, Cat, Reshape>;

/// The stored numbers of an int4 weight as floats, for a format that cannot cast from int4. It is stored as int8, two
/// to a byte, and arithmetic takes them apart.
inline Value unpacked_int4(Builder<UnpackOps> b, const LazyTensor& weight) {
  const Int rows = weight.shape()[0], length = weight.count() / rows;
  require(length % 2 == 0, {"this target takes int4 weights only in rows of even length; use weights-int8"});
  const LazyTensor packed(std::make_shared<PackedNibbles>(weight.reshaped({rows, length})), DType::Int8,
                          {weight.count() / 2, 1}, {1, 1});
  const Value bytes =
      cast(b, b.make<Reinterpret>({b.constant(packed, share({DType::Int8, {1}, {0}})), nullptr}), DType::Float32);
  const Value high = b.make<Floor>({mul(b, bytes, 1.0 / 16)});
  const Value unsigned_low = sub(b, bytes, mul(b, high, 16));
  const Value low = sub(b, unsigned_low, mul(b, b.make<Floor>({mul(b, unsigned_low, 1.0 / 8)}), 16));
  return reshape(b, cat(b, {low, high}, 1), to_shape(weight.shape()));
}

}  // namespace detail

}  // namespace lowering
