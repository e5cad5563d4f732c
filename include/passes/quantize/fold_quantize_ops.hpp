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

}  // namespace detail

struct FoldQuantizeOps {
  using matches = Set<DequantizePerTensor, DequantizePerChannel>;
  using emits = Set<FakeQuantize, Clamp, Cast>;
  using establishes = Set<QuantizePairsFolded>;

  Rewrite operator()(Match<DequantizePerChannel> dequantize, Builder<emits> b) const {
    const Values operands = dequantize.node().operands();
    if (!ranges::all_of(operands, &is_constant)) return decline();
    const Quantization q = detail::constant_quantization(*dequantize);
    if (!detail::has_usable_zero_points(q)) return decline();
    return weight(*unquantized_data(dequantize->input), q, dequantize.result().dtype(), b);
  }

  Rewrite operator()(Match<DequantizePerTensor> dequantize, Builder<emits> b) const {
    const DType dtype = dequantize.result().dtype();
    const Quantization q = dequantize->quantization();
    if (!detail::has_usable_zero_points(q)) return decline();
    if (const LazyTensor* data = unquantized_data(dequantize->input)) return weight(*data, q, dtype, b);
    const auto quantize = made_by<QuantizePerTensor>(dequantize->input);
    if (!quantize || (*quantize)->quantization() != q || bits_of(q.storage) > 16) return decline();

    // A limit that is one step inside the dtype's, as -127 is, lies within what integer kernels are off by anyway.
    const Range limits = (*quantize)->limits();
    const auto real = [&](double stored) { return (stored - static_cast<double>(q.zero_points[0])) * q.scales[0]; };
    const Range bounds{limits.low > lowest_of(q.storage) + 1 ? real(limits.low) : -infinity,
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
    const Tensor shifted = detail::combine(data.load(), Tensor::of_scalar(128, DType::Int32),
                                           Tensor(DType::Int8, data.shape()), nullptr, Sub::of_integers);
    return cast(b, b.constant(shifted, share(as_signed(q))), dtype);
  }
};

/// Tells the user of the rounding that FoldQuantizeOps has left to float arithmetic.
struct NoteFloatRounding {
  using emits = Set<>;
  using prefers = Set<QuantizePairsFolded>;
  using establishes = Set<FloatRoundingNoted>;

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

struct DecomposeQuantizeOps {
  using removes = QuantizationOps;
  using emits = Set<ScalingOps, Round, Clamp, Cast>;
  using order = after<FoldQuantizeOps>;

  Value operator()(Match<QuantizePerTensor> op, Builder<emits> b) const {
    return quantize(op->input, op->quantization(), op->limits(), b);
  }

  Value operator()(Match<QuantizePerChannel> op, Builder<emits> b) const {
    return quantize(op->input, detail::constant_quantization(*op), op->limits(), b);
  }

  Value operator()(Match<DequantizePerTensor> op, Builder<emits> b) const {
    return dequantize(op.node(), op->quantization(), b);
  }

  Value operator()(Match<DequantizePerChannel> op, Builder<emits> b) const {
    return dequantize(op.node(), detail::constant_quantization(*op), b);
  }

 private:
  static Value quantize(Value x, const Quantization& q, Range limits, Builder<emits> b) {
    const Value steps = b.make<Round>({count_steps(b, cast(b, x, DType::Float32), q)});
    return cast(b, clamp(b, add_zero_points(b, steps, q), limits), q.storage);
  }

  static Value dequantize(const Node& node, const Quantization& q, Builder<emits> b) {
    return cast(b, apply_scales(b, cast(b, node.operand(0), DType::Float32), q), node.result().dtype());
  }
};

}  // namespace lowering
