#pragma once

#include "../shared/pool_indices.hpp"

namespace lowering {

/// conv(x)  becomes  to_nchw(nhwc_conv(to_nhwc(x))), and likewise pools and instance norm.
///
/// Weights are permuted where they lie, also behind a dequantize. ChooseLayouts then removes most of the transposes.
struct LegalizePreDefinedLayoutOperators {
  using removes = Set<Conv2d, Conv2dPadding, MaxPool2d, MaxPool2dWithIndices, AvgPool2d, InstanceNorm>;
  using emits =
      Set<NhwcConvolutions, NhwcPools, NhwcInstanceNorm, Permute, Pad, Slice, Mul, detail::PoolIndexOps, SameOps>;
  using needs_absent = Set<DilatedMaxPool2d>;
  using needs = Set<WideStatistics>;
  using clears = Ran<SimplifyArithmetic, MergeCommonSubexpressions>;

  Value operator()(Match<Conv2d> conv, Builder<emits> b) const {
    return convolve(b, {conv->input, conv->weight, conv->bias}, Conv2d::window(*conv), conv->groups, conv.result());
  }

  Value operator()(Match<Conv2dPadding> conv, Builder<emits> b) const {
    return convolve(b, {conv->input, conv->weight, conv->bias}, Conv2dPadding::window(*conv), conv->groups,
                    conv.result());
  }

  Value operator()(Match<MaxPool2d> pool, Builder<emits> b) const { return max_pool(b, *pool, pool.result()); }

  Values operator()(Match<MaxPool2dWithIndices> pool, Builder<emits> b) const {
    return {max_pool(b, *pool, pool.result()), detail::max_pool_indices(b, pool.node(), 2)};
  }

  /// The channels-last pool divides by the cells that it covers. Any other divisor is made up for.
  Value operator()(Match<AvgPool2d> pool, Builder<emits> b) const {
    NhwcPool2dArgs args = pool_args(b, pool->self, pool->window());
    const bool overhangs = args.padding[1] > args.padding[0] || args.padding[3] > args.padding[2];
    if (!overhangs && (pool->count_include_pad || pool->divisor_override)) {
      const Ints sides = std::exchange(args.padding, {0, 0, 0, 0});
      args.input = pad(b, args.input, {0, sides[0], sides[2], 0}, {0, sides[1], sides[3], 0});
      const Int area = product(args.kernel_size);
      const double factor = static_cast<double>(area) / static_cast<double>(pool->divisor_override.value_or(area));
      return from_nhwc(b, scale(b, b.make<NhwcAvgPool2d>(args), factor), pool.result());
    }
    if (!is_fixed(pool->self.shape().last(2)) && pool->count_include_pad) {
      require(!pool->divisor_override, {"in ceil mode, divisor_override needs fixed sizes; fix them with --dim"});
      const Int rows = args.padding[0], columns = args.padding[2];  // only what hangs over these is not counted
      args.input = pad(b, args.input, {0, rows, columns, 0}, {0, rows, columns, 0});
      args.padding = {0, args.padding[1] - rows, 0, args.padding[3] - columns};
      return from_nhwc(b, b.make<NhwcAvgPool2d>(args), pool.result());
    }
    Value y = b.make<NhwcAvgPool2d>(args);
    if (pool->count_include_pad || pool->divisor_override) {
      const Ints image = fixed(pool->self.shape().last(2));
      y = detail::redivide(b, y, detail::covered_cells(image, args.window(), false), AvgPool2d::divisors(*pool, image));
    }
    return from_nhwc(b, y, pool.result());
  }

  Value operator()(Match<InstanceNorm> norm, Builder<emits> b) const {
    const Value x = norm->input;
    const Value weight = detail::channel_parameter(b, norm->weight, 1, x);
    const Value bias = detail::channel_parameter(b, norm->bias, 0, x);
    const Value image = x.rank() == 4 ? x : unsqueeze(b, merge_axes(b, x, 2, x.rank()), 2);
    return from_nhwc(b, b.make<NhwcInstanceNorm>({to_nhwc(b, image), weight, bias, norm->eps}), x);
  }

 private:
  static Value permuted_weight(Builder<emits> b, Value weight, const Ints& order) {
    if (is_constant(weight)) return detail::permuted_constant(b, Match<Constant>(weight.node()), order);
    const Node& node = weight.node();
    if (!is_any<DequantizePerTensor, DequantizePerChannel>(node)) return permute(b, weight, order);
    const std::any args =
        edited_args<DequantizePerChannel>(node, [&](auto& each) { each.axis = order.index_of(each.axis); });
    return b.rebuild(node, node.operands().with(0, permuted_weight(b, node.operand(0), order)), args)[0];
  }

  static Value convolve(Builder<emits> b, NhwcConv2dArgs args, const Window& window, Int groups, Value result) {
    const bool is_depthwise = groups > 1 && args.weight.size(1) == 1;
    args.input = to_nhwc(b, args.input);
    args.weight = permuted_weight(b, args.weight, is_depthwise ? Ints{1, 2, 3, 0} : Ints{0, 2, 3, 1});
    args.stride = {window[0].stride, window[1].stride};
    args.padding = detail::four_sides(window);
    args.dilation = {window[0].dilation, window[1].dilation};
    return from_nhwc(b, is_depthwise ? b.make<NhwcDepthwiseConv2d>(args) : b.make<NhwcConv2d>(args), result);
  }

  static NhwcPool2dArgs pool_args(Builder<emits> b, Value x, const Window& window) {
    const Window plain{window[0].without_ceil_mode(x.size(-2)), window[1].without_ceil_mode(x.size(-1))};
    return {to_nhwc(b, x),
            {plain[0].kernel, plain[1].kernel},
            {plain[0].stride, plain[1].stride},
            detail::four_sides(plain)};
  }

  static Value max_pool(Builder<emits> b, const MaxPoolArgs& pool, Value result) {
    require(pool.dilation == Ints{1, 1}, {"it is dilated; run DecomposeMaxPool2d first"});
    if (pool.kernel_size + pool.stride == Ints{1, 1, 1, 1}) return pool.self;
    const DType dtype = pool.self.dtype();
    require(is_float(dtype) || bits_of(dtype) <= 16,
            {"runtimes pool floats only, which cannot hold every ", dtype, "; cast it in the model"});
    const Value x = is_float(dtype) ? pool.self : cast(b, pool.self, DType::Float32);
    return cast(b, from_nhwc(b, b.make<NhwcMaxPool2d>(pool_args(b, x, pool.window(2))), result), dtype);
  }
};

}  // namespace lowering
