// dequantize(quantize(x))  becomes  FakeQuantize(x), and a dequantized weight becomes a quantized constant.
//
// uint8 becomes int8 with another zero point, since that is what runtimes have kernels for. A quantize or dequantize
// that stands alone, or runs per channel on an activation, is spelled out in float arithmetic.
#pragma once

#include <range/v3/algorithm/all_of.hpp>

#include "../common.hpp"

namespace lowering {

namespace detail {

/// Kernels take a zero point that their 8 bits can hold, and none with 16.
inline bool has_usable_zero_points(const Quantization& q) {
  const Range allowed = q.storage == DType::Int16 ? Range{0, 0} : range_of(q.storage);
  const auto [lowest, highest] = std::minmax_element(q.zero_points.begin(), q.zero_points.end());
  return q.zero_points.empty() ||
         (static_cast<double>(*lowest) >= allowed.low && static_cast<double>(*highest) <= allowed.high);
}

/// Of an op whose zero points are constant.
inline Reals fractions_of(const DequantizePerChannelArgs& args) {
  return PerChannel::fractions(args, [](Value x) { return unquantized_data(x)->load(); });
}

/// uint8, less 128.
inline Tensor as_signed_bytes(const LazyTensor& data) {
  return combine(data.load(), Tensor::of_scalar(128, DType::Int32), Tensor(DType::Int8, data.shape()), nullptr,
                 Sub::of_integers);
}

/// A number that no element of `x` lies below, as far as the ops just before it show.
inline double known_floor(Value x) {
  while (is_any<Reshape, Permute, Slice, Expand, Flip>(x.node())) x = x.node().operand(0);
  const Node& node = x.node();
  if (is_any<Sigmoid, Softmax, Exp, Abs>(node)) return 0;
  if (node.is<Clamp>()) return std::min(Match<Clamp>(node)->bounds.low, Match<Clamp>(node)->bounds.high);
  if (!node.is<FakeQuantize>() || !Match<FakeQuantize>(node)->quantization) return -infinity;
  const Tensor floor(DType::Float32, {}, {known_floor(node.operand(0))});
  return snapped(floor, *Match<FakeQuantize>(node)->quantization).real(0);
}

}  // namespace detail

/// Turns each pair of a quantize and a dequantize into one FakeQuantize mark.
struct FoldQuantizeOps {
  using matches = Set<DequantizePerTensor, DequantizePerChannel>;
  using emits = Set<FakeQuantize, Clamp, Cast>;

  Rewrite operator()(Match<DequantizePerChannel> dequantize, Builder<emits> b) const {
    const Values operands = dequantize.node().operands();
    if (!ranges::all_of(operands, &is_constant)) return decline();
    const Quantization q = detail::constant_quantization(*dequantize);
    if (!detail::has_usable_zero_points(q) || !detail::fractions_of(*dequantize).empty()) return decline();
    return weight(*unquantized_data(dequantize->input), q, dequantize.result().dtype(), b);
  }

  Rewrite operator()(Match<DequantizePerTensor> dequantize, Builder<emits> b) const {
    const DType dtype = dequantize.result().dtype();
    const Quantization q = dequantize->quantization();
    if (!detail::has_usable_zero_points(q)) return decline();
    if (const LazyTensor* data = unquantized_data(dequantize->input)) return weight(*data, q, dtype, b);
    const auto quantize = made_by<QuantizePerTensor>(dequantize->input);
    if (!quantize || (*quantize)->quantization() != q || bits_of(q.storage) > 16) return decline();

    const Range limits = (*quantize)->limits();
    const auto real = [&](double stored) { return (stored - static_cast<double>(q.zero_points[0])) * q.scales[0]; };
    const bool may_fall_below =
        limits.low > lowest_of(q.storage) && detail::known_floor((*quantize)->input) < real(limits.low - 0.25);
    const Range bounds{may_fall_below ? real(limits.low) : -infinity,
                       limits.high < highest_of(q.storage) ? real(limits.high) : infinity};
    return cast(
        b, b.make<FakeQuantize>({clamp(b, cast(b, (*quantize)->input, DType::Float32), bounds), share(as_signed(q))}),
        dtype);
  }

 private:
  static Quantization as_signed(Quantization q) {
    if (q.storage != DType::UInt8) return q;
    q.storage = DType::Int8;
    for (Int& zero_point : q.zero_points) zero_point -= 128;
    return q;
  }

  static Value weight(const LazyTensor& data, const Quantization& q, DType dtype, Builder<emits> b) {
    if (q.storage != DType::UInt8) return cast(b, b.constant(data, share(q)), dtype);
    return cast(b, b.constant(detail::as_signed_bytes(data), share(as_signed(q))), dtype);
  }
};

/// Tells the user of the rounding that FoldQuantizeOps has left to float arithmetic.
struct NoteFloatRounding {
  using emits = Set<>;
  using prefers = Ran<FoldQuantizeOps>;

  PassResult operator()(Graph& graph) const {
    PassResult result;
    for (const Node* node : graph.nodes_of<DequantizePerTensor>()) {
      const Quantization q = Match<DequantizePerTensor>(*node)->quantization();
      if (detail::has_usable_zero_points(q)) continue;
      result += {false,
                 {detail::text(
                     {"left in float: what reads or gives ", q.storage, " with a zero point that no kernel takes"})}};
    }
    return result;
  }
};

/// Spells in arithmetic the quantize and dequantize ops that are left.
struct DecomposeQuantizeOps {
  using removes = QuantizationOps;
  using emits = Set<ScalingOps, Round, Clamp, Cast>;
  using prefers = Ran<FoldQuantizeOps>;

  Value operator()(Match<QuantizePerTensor> op, Builder<emits> b) const {
    return quantize(op->input, op->quantization(), op->limits(), b);
  }

  Value operator()(Match<QuantizePerChannel> op, Builder<emits> b) const {
    const Quantization q = detail::constant_quantization(*op);
    return quantize(op->input, q, op->limits(), b, detail::fractions_of(*op));
  }

  Value operator()(Match<DequantizePerTensor> op, Builder<emits> b) const {
    return dequantize(op.node(), op->quantization(), b);
  }

  Value operator()(Match<DequantizePerChannel> op, Builder<emits> b) const {
    const Quantization q = detail::constant_quantization(*op);
    return dequantize(op.node(), q, b, detail::fractions_of(*op));
  }

 private:
  static Value quantize(Value x, const Quantization& q, Range limits, Builder<emits> b, const Reals& fractions = {}) {
    Value stored = add_zero_points(b, b.make<Round>({count_steps(b, cast(b, x, DType::Float32), q)}), q);
    if (!fractions.empty()) stored = add(b, stored, detail::per_channel_constant(b, fractions, q, stored));
    return cast(b, clamp(b, stored, limits), q.storage);
  }

  static Value dequantize(const Node& node, const Quantization& q, Builder<emits> b, const Reals& fractions = {}) {
    Value stored = cast(b, node.operand(0), DType::Float32);
    if (!fractions.empty()) stored = sub(b, stored, detail::per_channel_constant(b, fractions, q, stored));
    return cast(b, apply_scales(b, stored, q), node.result().dtype());
  }
};

}  // namespace lowering
