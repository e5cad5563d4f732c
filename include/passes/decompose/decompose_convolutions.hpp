// Convolutions that a target lacks, in terms of the plain 2-D one.
#pragma once

#include "../common.hpp"

namespace lowering {

/// A sum of 2-D convolutions, one for each depth of the kernel, with the image's depth as part of the batch.
/// Those are the kernels that delegates accelerate.
struct DecomposeConv3d {
  using removes = Set<Conv3d>;
  using emits = Set<Conv2d, Add, Reshape, Permute, Slice, Pad>;

  Value operator()(Match<Conv3d> conv, Builder<emits> b) const {
    const Window w = Conv3d::window(*conv);
    require(w[0].kernel <= limits::unrolled_steps,
            {"a kernel depth of ", w[0].kernel, " is past the limit of ", limits::unrolled_steps});
    const Value x = transpose(b, raise_rank(b, conv->input, 5), 1, 2);  // [N, D, C, H, W]
    const Size depth = w[0].output(x.size(1));
    const Value padded = pad_axis(b, x, 1, w[0].before, w[0].after);
    Value sum;
    for (Int tap = 0; tap < w[0].kernel; ++tap) {
      const Value planes = merge_axes(b, slice(b, padded, 1, tap * w[0].dilation, depth, w[0].stride), 0, 2);
      const Value term = b.make<Conv2d>({planes,
                                         select(b, conv->weight, 2, tap),
                                         tap == 0 ? conv->bias : std::nullopt,
                                         {w[1].stride, w[2].stride},
                                         {w[1].before, w[2].before},
                                         {w[1].dilation, w[2].dilation},
                                         conv->groups});
      sum = sum ? add(b, sum, term) : term;
    }
    const Value volumes = reshape(b, sum, Shape{x.size(0), depth} + sum.shape().from(1));
    return reshape(b, transpose(b, volumes, 1, 2), conv.result().shape());
  }
};

/// One convolution for each group, side by side.
struct DecomposeGroupedConvolution {
  using removes = Set<GroupedConvolution>;
  using emits = Set<NhwcConv2d, Slice, Cat>;

  Value operator()(Match<NhwcConv2d> conv, Builder<emits> b) const {
    const Int groups = NhwcConv2d::groups(*conv);
    const Size inputs = conv->weight.size(3), outputs = floor_div(conv->weight.size(0), groups);
    Values parts;
    for (Int group = 0; group < groups; ++group) {
      NhwcConv2dArgs part = *conv;
      part.input = slice(b, conv->input, 3, inputs * group, inputs);
      part.weight = slice(b, conv->weight, 0, outputs * group, outputs);
      if (conv->bias) part.bias = slice(b, *conv->bias, 0, outputs * group, outputs);
      parts.push_back(b.make<NhwcConv2d>(part));
    }
    return cat(b, parts, 3);
  }
};

/// A plain convolution with the kernel mirrored, over the input with zeros between its cells.
struct DecomposeTransposeConvolution {
  using removes = Set<NhwcTransposeConv2d>;
  using emits = Set<NhwcConv2d, Flip, Pad, Slice, Reshape>;
  using clears = Ran<FoldConstants>;

  Value operator()(Match<NhwcTransposeConv2d> conv, Builder<emits> b) const {
    const Value x = spread(b, spread(b, conv->input, 1, conv->stride[0]), 2, conv->stride[1]);
    const Value mirrored = b.make<Flip>({b.make<Flip>({conv->weight, 1}), 2});
    const Int rows = mirrored.size(1).fixed() - 1, columns = mirrored.size(2).fixed() - 1;
    return b.make<NhwcConv2d>({x, mirrored, conv->bias, {1, 1}, {rows, rows, columns, columns}});
  }
};

/// A linear layer is a 1x1 convolution, whose weight has the same layout. So the weight is copied, not transposed.
struct LowerLinearToConvolution {
  using removes = Set<Linear>;
  using emits = Set<NhwcConv2d, Reshape>;
  using prefers = Ran<QuantizeWeights>;
  using clears = Ran<FoldConstants>;

  Value operator()(Match<Linear> layer, Builder<emits> b) const {
    const Value x = raise_rank(b, layer->input, 4);
    const Value image = merge_axes(b, x, 0, x.rank() - 3);
    const Value weight = reshape(b, layer->weight, {layer->weight.size(0), 1, 1, layer->weight.size(1)});
    return reshape(b,
                   b.make<NhwcConv2d>({.input = image, .weight = weight, .bias = layer->bias, .bounds = layer->bounds}),
                   layer.result().shape());
  }
};

}  // namespace lowering
