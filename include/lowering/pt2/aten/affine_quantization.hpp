// Quantization whose scales are tensors: torchao's operators, and those of PT2E's dynamic graphs.
//
// They are spelled in plain arithmetic, as run_decompositions() does it, so that one pass recognises both.
#pragma once

#include "matrices.hpp"

namespace lowering::detail::aten {

/// A view of a tensor in which the elements that share a scale lie along some axes.
struct Blocks {
  Shape shape = {};
  Ints within = {};

  static Blocks of(Value x, const Shape& block_size) {
    require(block_size.length() == x.rank(), {"blocks of ", block_size, " do not fit ", x.shape()});
    Blocks blocks;
    for (Int axis = 0; axis < x.rank(); ++axis) {
      const Size length = x.size(axis);
      const Size& block = block_size[axis];
      if (block != length && block != 1) {
        require(block.in_example() > 0 && floor_div(length, block) * block == length,
                {"blocks of ", block_size, " do not fit ", x.shape()});
        blocks.shape.push_back(floor_div(length, block));
      }
      if (block != 1) blocks.within.push_back(blocks.shape.length());
      blocks.shape.push_back(block != 1 ? block : length);
    }
    return blocks;
  }

  static Blocks whole(Value x) { return of(x, x.shape()); }

  /// Runs along the last axis.
  static Blocks runs(Value x, const Size& length) {
    require_rank(x, 1, limits::rank);
    return of(x, Shape::filled(x.rank() - 1, 1) + Shape{min(length, x.size(-1))});
  }

  Value each(AnyBuilder b, Value parameter) const { return reshape(b, parameter, reduced_shape(shape, within, true)); }
};

struct AffineQuantizationArgs {
  OptionalValue input, w_int8;
  Shape block_size;
  OptionalValue scale, scales, zero_point, zero_points;
  std::optional<Int> quant_min, quant_max;
  Int group_size = 128;
  std::optional<DType> dtype, input_dtype;  // of the integers, as the operands and the recorded result have it
  std::optional<DType> output_dtype, out_dtype;

  Value tensor() const { return first_given({input, w_int8}); }
  Value factors() const { return first_given({scale, scales}); }
  OptionalValue zeros() const { return zero_point ? zero_point : zero_points; }
};

inline Range integer_limits(const std::optional<Int>& quant_min, const std::optional<Int>& quant_max, DType dtype) {
  require(is_integer(dtype) && bits_of(dtype) <= 32, {"it cannot quantize to ", dtype});
  return quantization_limits(quant_min.value_or(truncate(lowest_of(dtype))),
                             quant_max.value_or(truncate(highest_of(dtype))), dtype);
}

/// The operators differ in whether the zero point is added before rounding, which decides ties.
enum class Shift : std::uint8_t { AfterRounding, BeforeRounding };

inline Value quantize_blocks(const AffineQuantizationArgs& args, const Blocks& blocks, DType working, Shift shift,
                             const Speller& b) {
  const auto parameter = [&](Value x) { return blocks.each(b, cast(b, x, working)); };
  const auto shifted = [&](Value x) { return args.zeros() ? add(b, x, parameter(*args.zeros())) : x; };
  const Value x = reshape(b, cast(b, args.tensor(), working), blocks.shape);
  const Value steps = mul(b, x, b.make<Reciprocal>({parameter(args.factors())}));
  const Value nearest =
      shift == Shift::AfterRounding ? shifted(b.make<Round>({steps})) : b.make<Round>({shifted(steps)});
  const DType dtype = b.recorded().dtype;
  const Value integers = clamp(b, nearest, integer_limits(args.quant_min, args.quant_max, dtype));
  return cast(b, reshape(b, integers, args.tensor().shape()), dtype);
}

inline Value dequantize_blocks(const AffineQuantizationArgs& args, const Blocks& blocks, const Speller& b) {
  require(is_integer(args.tensor().dtype()), {"it cannot dequantize ", args.tensor().dtype()});
  const auto parameter = [&](Value x) { return blocks.each(b, cast(b, x, DType::Float32)); };
  Value steps = cast(b, reshape(b, args.tensor(), blocks.shape), DType::Float32);
  if (args.zeros()) steps = sub(b, steps, parameter(*args.zeros()));
  return cast(b, reshape(b, mul(b, steps, parameter(args.factors())), args.tensor().shape()), b.recorded().dtype);
}

/// The least and the greatest of each block, with zero among them.
struct Extremes {
  Value low, high;

  Extremes(AnyBuilder b, Value x, const Blocks& blocks) {
    const Value viewed = reshape(b, x, blocks.shape);
    const bool are_single = blocks.within.empty();
    const Value zero = b.scalar(0, x.dtype());
    low = minimum(b, are_single ? viewed : reduce<Amin>(b, viewed, blocks.within, true), zero);
    high = maximum(b, are_single ? viewed : reduce<Amax>(b, viewed, blocks.within, true), zero);
  }

  Value magnitude(AnyBuilder b) const { return maximum(b, b.make<Neg>({low}), high); }
};

/// A scale and a zero point, as the archive records them.
inline Values as_parameters(const Speller& b, Value scale, Value zero_point) {
  const Value zeros = expand(b, zero_point, scale.shape());
  return {cast(b, reshape(b, scale, b.recorded(0).shape), b.recorded(0).dtype),
          cast(b, reshape(b, zeros, b.recorded(1).shape), b.recorded(1).dtype)};
}

inline Values asymmetric_parameters(const Speller& b, const Extremes& x, Range limits, double eps) {
  const Value scale = clamp(b, div(b, sub(b, x.high, x.low), limits.high - limits.low), {eps, infinity});
  const Value zero_point = sub(b, b.scalar(limits.low, scale.dtype()), b.make<Round>({div(b, x.low, scale)}));
  return as_parameters(b, scale, clamp(b, zero_point, limits));
}

inline Values symmetric_parameters(const Speller& b, Value scale, double zero_point, double eps) {
  return as_parameters(b, clamp(b, scale, {eps, infinity}), b.scalar(zero_point, scale.dtype()));
}

struct ChooseAffineArgs {
  Value input;
  std::string mapping_type;
  Shape block_size;
  DType target_dtype;
  std::optional<Int> quant_min, quant_max;
  std::optional<double> eps;
  NoEffect scale_dtype, zero_point_dtype, keepdim;  // the recorded results tell
};

inline Values spell_choose_affine(const ChooseAffineArgs& args, const Speller& b) {
  const Range limits = integer_limits(args.quant_min, args.quant_max, args.target_dtype);
  const Extremes x(b, args.input, Blocks::of(args.input, args.block_size));
  const double eps = args.eps.value_or(args.input.dtype() == DType::Float16 ? 0x1p-14 : 0x1p-126);
  if (args.mapping_type == "ASYMMETRIC") return asymmetric_parameters(b, x, limits, eps);
  const double middle = std::trunc((limits.high + limits.low + 1) / 2);
  if (args.mapping_type == "SYMMETRIC")
    return symmetric_parameters(b, div(b, x.magnitude(b), (limits.high - limits.low) / 2), middle, eps);
  require(args.mapping_type == "SYMMETRIC_NO_CLIPPING_ERR", {"mapping_type='", args.mapping_type, "' is unknown"});
  const Value below = div(b, x.low, limits.low), above = div(b, x.high, limits.high);
  return symmetric_parameters(b, where(b, less(b, above, below), below, above), middle, eps);
}

struct ChooseByTensorArgs {
  Value input;
  Int quant_min, quant_max;
  double eps;
  DType dtype;

  Range limits() const { return integer_limits(quant_min, quant_max, dtype); }
  Extremes extremes(AnyBuilder b) const { return {b, cast(b, input, DType::Float32), Blocks::whole(input)}; }
};

struct ChooseByTokenArgs {
  Value input;
  DType dtype;

  Extremes extremes(AnyBuilder b) const {
    require(dtype == DType::Int8, {"it cannot choose scales for ", dtype});
    return {b, cast(b, input, DType::Float32), Blocks::runs(input, input.size(-1))};
  }
};

/// Its zero point is not rounded the way that the others' are: it is measured from the end that is nearer to zero.
inline Values spell_choose_by_token_asymmetric(const ChooseByTokenArgs& args, const Speller& b) {
  const Extremes x = args.extremes(b);
  const Value scale = clamp(b, div(b, sub(b, x.high, x.low), 255), {0x1p-23, infinity});
  const Value low = div(b, x.low, scale), high = div(b, x.high, scale);
  const Value from_low = less(b, b.scalar(1, scale.dtype()), add(b, low, high));
  const Value zero_point =
      where(b, from_low, sub(b, b.scalar(-128, scale.dtype()), low), sub(b, b.scalar(127, scale.dtype()), high));
  return as_parameters(b, scale, b.make<Round>({clamp(b, zero_point, {-128, 127})}));
}

/// No runtime multiplies integer matrices. A float32 holds the sum of 1024 products of int8 exactly.
inline Value spell_int_mm(const ProductArgs& args, const Speller& b) {
  const Value right = first_given({args.mat2});
  require(bits_of(args.self.dtype()) == 8 && right.dtype() == DType::Int8, {"it multiplies bytes by int8"});
  const Int exact_terms = args.self.dtype() == DType::Int8 ? 1024 : 512;
  const Int terms = args.self.size(-1).fixed();
  require(terms > 0 && terms <= exact_terms * exact_terms, {"it cannot add up ", terms, " products"});
  Value sum;
  for (Int first = 0; first < terms; first += exact_terms) {
    const auto part = [&](Value x, Int axis) {
      return cast(b, slice(b, x, axis, first, std::min(exact_terms, terms - first)), DType::Float32);
    };
    const Value product = cast(b, b.make<MatMul>({part(args.self, 1), part(right, 0)}), DType::Int32);
    sum = sum ? add(b, sum, product) : product;
  }
  return sum;
}

template <class Deferred = void>
void add_affine_quantization(Registry& r) {
  using Args = AffineQuantizationArgs;
  r.add("_int_mm", &spell_int_mm);
  r.add("torchao::choose_qparams_affine", &spell_choose_affine);
  r.add("torchao::quantize_affine", [](const Args& args, const Speller& b) {
    const DType working = promote(args.tensor().dtype(), args.factors().dtype());
    return quantize_blocks(args, Blocks::of(args.tensor(), args.block_size), working, Shift::AfterRounding, b);
  });
  r.add("torchao::dequantize_affine", [](const Args& args, const Speller& b) {
    return dequantize_blocks(args, Blocks::of(args.tensor(), args.block_size), b);
  });

  r.add("quantized_decomposed::choose_qparams.tensor", [](const ChooseByTensorArgs& args, const Speller& b) {
    return asymmetric_parameters(b, args.extremes(b), args.limits(), args.eps);
  });
  r.add("quantized_decomposed::choose_qparams_symmetric.tensor", [](const ChooseByTensorArgs& args, const Speller& b) {
    const Value scale = div(b, args.extremes(b).magnitude(b), (args.limits().high - args.limits().low) / 2);
    return symmetric_parameters(b, scale, args.dtype == DType::UInt8 ? 128 : 0, args.eps);
  });
  r.add("quantized_decomposed::quantize_per_tensor.tensor", [](const Args& args, const Speller& b) {
    return quantize_blocks(args, Blocks::whole(args.tensor()), DType::Float32, Shift::AfterRounding, b);
  });
  r.add("quantized_decomposed::dequantize_per_tensor.tensor",
        [](const Args& args, const Speller& b) { return dequantize_blocks(args, Blocks::whole(args.tensor()), b); });

  r.add("quantized_decomposed::choose_qparams_per_token", [](const ChooseByTokenArgs& args, const Speller& b) {
    const Value scale = div(b, clamp(b, args.extremes(b).magnitude(b), {1e-5, infinity}), 127);
    return as_parameters(b, scale, b.scalar(0, scale.dtype()));
  });
  r.add(
      "quantized_decomposed::choose_qparams_per_token_asymmetric "
      "quantized_decomposed::_choose_qparams_per_token_asymmetric_impl",
      &spell_choose_by_token_asymmetric);
  r.add("quantized_decomposed::quantize_per_token", [](const Args& args, const Speller& b) {
    const Blocks rows = Blocks::runs(args.tensor(), args.tensor().size(-1));
    return quantize_blocks(args, rows, DType::Float32, Shift::BeforeRounding, b);
  });
  r.add("quantized_decomposed::dequantize_per_token", [](const Args& args, const Speller& b) {
    return dequantize_blocks(args, Blocks::runs(args.tensor(), args.tensor().size(-1)), b);
  });
  r.add("quantized_decomposed::quantize_per_channel_group", [](const Args& args, const Speller& b) {
    return quantize_blocks(args, Blocks::runs(args.tensor(), args.group_size), DType::Float32, Shift::BeforeRounding,
                           b);
  });
  r.add("quantized_decomposed::dequantize_per_channel_group", [](const Args& args, const Speller& b) {
    return dequantize_blocks(args, Blocks::runs(args.tensor(), args.group_size), b);
  });
}

}  // namespace lowering::detail::aten
