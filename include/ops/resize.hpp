// Resampling: the tables of PyTorch's interpolation modes, and the one resize that runtimes have an operator for.
#pragma once

#include "indexing.hpp"

namespace lowering {

/// Output i is the sum over taps t of weights[t][i] * input[indices[t][i]]. With no weights, it is a plain pick.
struct Resampling {
  List<Ints> indices;
  List<Reals> weights;
};

/// How an axis of `input` cells maps to one of `output` cells. PyTorch computes these in float32, and so do we, since
/// a position that falls on a boundary must fall on the same side.
struct AxisScale {
  Int input, output;
  bool align_corners = false;
  std::optional<double> factor = {};  ///< as the user gave it, where it differs from output / input

  float step() const {
    if (align_corners) return output > 1 ? static_cast<float>(input - 1) / static_cast<float>(output - 1) : 0;
    return factor && *factor > 0 ? static_cast<float>(1 / *factor)
                                 : static_cast<float>(input) / static_cast<float>(output);
  }

  /// Where the centre of an output cell lies among the input's centres.
  float source(Int index) const {
    const auto position = static_cast<float>(index);
    return align_corners ? step() * position : step() * (position + 0.5F) - 0.5F;
  }

  Int inside(double position) const { return std::clamp<Int>(detail::truncate(std::floor(position)), 0, input - 1); }
};

/// `exact` is mode "nearest-exact".
inline Resampling nearest_resampling(const AxisScale& axis, bool exact = false) {
  require_small_table(axis.output);
  Ints picks = iota(axis.output);
  for (Int& pick : picks) pick = axis.inside((static_cast<float>(pick) + (exact ? 0.5F : 0)) * axis.step());
  return {{picks}, {}};
}

/// The two neighbours of each output position, and their weights.
inline Resampling linear_resampling(const AxisScale& axis) {
  require_small_table(axis.output);
  if (axis.input == axis.output) return {{iota(axis.output)}, {}};
  Resampling table{{{}, {}}, {{}, {}}};
  for (Int i = 0; i < axis.output; ++i) {
    const double position = std::max(axis.source(i), 0.0F);
    const Int left = axis.inside(position);
    const double share = std::min(position - static_cast<double>(left), 1.0);
    table.indices[0].push_back(left);
    table.indices[1].push_back(std::min(left + 1, axis.input - 1));
    table.weights[0].push_back(1 - share);
    table.weights[1].push_back(share);
  }
  return table;
}

namespace detail {

inline Tensor resampled(const Tensor& x, Int axis, const Resampling& table) {
  Tensor result(x.dtype(), x.shape().with(axis, table.indices[0].length()));
  const Lanes from(x.shape(), axis);
  const Lanes to(result.shape(), axis);
  for (Int lane = 0; lane < to.count(); ++lane) {
    for (Int i = 0; i < to.length; ++i) {
      double sum = 0;
      for (Int tap = 0; tap < table.indices.length(); ++tap) {
        sum += x.real(from.at(lane, table.indices[tap][i])) * (table.weights.empty() ? 1 : table.weights[tap][i]);
      }
      result.set_real(to.at(lane, i), sum);
    }
  }
  return result;
}

}  // namespace detail

/// An image, its new height and width, and whether the corners stay aligned.
struct NhwcResizeArgs {
  Value input;
  Ints output_size;
  bool align_corners = false;
};

/// A bilinear resize as PyTorch interpolates it, with channels last.
struct NhwcResizeBilinear {
  using Args = NhwcResizeArgs;

  static Type infer(const Args& args) {
    detail::require_float(args.input);
    detail::require_rank(args.input, 4, 4);
    require(args.output_size.size() == 2 && args.input.size(1) != 0 && args.input.size(2) != 0,
            {"it takes an image and two sizes"});
    return {args.input.dtype(), args.input.shape().with(1, args.output_size[0]).with(2, args.output_size[1])};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    Tensor x = e[args.input];
    for (const Int axis : {1, 2}) {
      x = detail::resampled(x, axis,
                            linear_resampling({x.shape()[axis], args.output_size[axis - 1], args.align_corners}));
    }
    return x;
  }
};

/// An image, and a tensor that holds its new height and width.
struct DynamicResizeArgs {
  Value input, sizes;
  Shape output_size;  ///< what `sizes` holds at run time
  bool align_corners = false;
};

/// The same, to sizes that a tensor holds.
struct DynamicResizeBilinear {
  using Args = DynamicResizeArgs;

  static Type infer(const Args& args) {
    const Type example = NhwcResizeBilinear::infer({args.input, example_sizes(args.output_size)});
    return {example.dtype, example.shape.with(1, args.output_size[0]).with(2, args.output_size[1])};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return NhwcResizeBilinear::evaluate({args.input, detail::integers_of(e[args.sizes]), args.align_corners}, e);
  }
};

/// An image, and how often to repeat each row and column.
struct NhwcResizeNearestArgs {
  Value input;
  Int factor;
};

/// Each pixel becomes a square of `factor` by `factor`.
struct NhwcResizeNearest {
  using Args = NhwcResizeNearestArgs;
  static constexpr bool moves_data = true;

  static Type infer(const Args& args) {
    detail::require_rank(args.input, 4, 4);
    require(args.factor > 0, {"its factor is ", args.factor});
    const Shape& shape = args.input.shape();
    return {args.input.dtype(), {shape[0], shape[1] * args.factor, shape[2] * args.factor, shape[3]}};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Ints& shape = e[args.input].shape();
    return e[args.input]
        .reshaped({shape[0], shape[1], 1, shape[2], 1, shape[3]})
        .expanded({shape[0], shape[1], args.factor, shape[2], args.factor, shape[3]})
        .reshaped(e.result_shape());
  }
};

namespace detail {

/// By how much both axes grow, or with aligned corners their gaps. 0 unless that is one whole number.
inline Int whole_factor(const NhwcResizeArgs& resize) {
  if (!is_fixed(resize.input.shape())) return 0;
  const Int less = resize.align_corners ? 1 : 0;
  const Int height = resize.input.size(1).fixed() - less, width = resize.input.size(2).fixed() - less;
  const Int factor = height > 0 ? (resize.output_size[0] - less) / height : 0;
  return resize.output_size == Ints{height * factor + less, width * factor + less} ? factor : 0;
}

}  // namespace detail

/// The ops that resampling an axis takes.
using ResampleOps = Set<Gather, Reshape, Mul, Add>;

/// Applies a table along one axis.
inline Value resample(Builder<ResampleOps> b, Value x, Int axis, const Resampling& table) {
  Value sum;
  for (Int tap = 0; tap < table.indices.length(); ++tap) {
    Value term = gather(b, x, axis, table.indices[tap]);
    if (!table.weights.empty()) {
      const Value weights = b.constant(Tensor(x.dtype(), {table.weights[tap].length()}, table.weights[tap]));
      term = mul(b, term, along_axis(b, weights, axis, x.rank()));
    }
    sum = sum ? add(b, sum, term) : term;
  }
  return sum;
}

}  // namespace lowering
