// Normalization layers. The `native_` operators also return their statistics, which few programs read.
#pragma once

#include "activations.hpp"

namespace lowering::detail::aten {

/// The mean, and the reciprocal of the standard deviation, in the shapes and dtypes that the archive records.
inline Values statistics(const Speller& b, Value x, const Ints& axes, double eps) {
  const Value mean = b.make<MeanDim>({x, axes});
  Values both{mean, b.make<Rsqrt>({add(b, b.make<Var>({x, axes, 0}), eps)})};
  for (Int i = 0; i < 2; ++i) both[i] = cast(b, reshape(b, both[i], b.recorded(i + 1).shape), b.recorded(i + 1).dtype);
  return both;
}

struct ChannelNormArgs {
  Value input;
  OptionalValue weight, bias, running_mean, running_var;
  bool training = false, use_input_stats = false;
  NoEffect momentum;  // only updates the running statistics, which is refused
  double eps = 1e-5;
  NoEffect cudnn_enabled;
};

inline Value spell_batch_norm(const ChannelNormArgs& args, const Speller& b) {
  const Value x = args.input;
  if (args.running_mean && args.running_var) {
    require_eval_mode(!args.training && !args.use_input_stats);
    return b.make<BatchNorm>({x, args.weight, args.bias, *args.running_mean, *args.running_var, args.eps});
  }
  // Without running statistics, eval mode uses those of the batch too.
  if (x.size(0) == 1) return b.make<InstanceNorm>({x, args.weight, args.bias, args.eps});
  const Value by_channel = unsqueeze(b, transpose(b, x, 0, 1), 0);
  return transpose(b, squeeze(b, b.make<InstanceNorm>({by_channel, args.weight, args.bias, args.eps}), 0), 0, 1);
}

inline Values spell_native_batch_norm(const ChannelNormArgs& args, const Speller& b) {
  const Values normal{spell_batch_norm(args, b)};
  if (!args.running_mean) return normal + statistics(b, args.input, other_axes({1}, args.input.rank()), args.eps);
  const Value nothing = b.constant(Tensor(b.recorded(1).dtype, {0}));
  return normal + Values{nothing, nothing};
}

inline Value spell_instance_norm(const ChannelNormArgs& args, const Speller& b) {
  return args.running_mean ? spell_batch_norm(args, b)
                           : b.make<InstanceNorm>({args.input, args.weight, args.bias, args.eps});
}

struct TrailingNormArgs {
  Value input;
  Shape normalized_shape;
  OptionalValue weight, bias;
  double eps = 1e-5;
  NoEffect cudnn_enable;
};

inline Value spell_layer_norm(const TrailingNormArgs& args, const Speller& b) {
  return b.make<LayerNorm>({args.input, args.normalized_shape, args.weight, args.bias, args.eps});
}

inline Values spell_native_layer_norm(const TrailingNormArgs& args, const Speller& b) {
  const Values normal{spell_layer_norm(args, b)};
  return normal + statistics(b, args.input, iota(-args.normalized_shape.length(), 0), args.eps);
}

struct GroupedNormArgs {
  Value input;
  Int num_groups = 0, group = 0;  // the overloads differ in the name
  OptionalValue weight, bias;
  double eps = 1e-5;
  NoEffect N, C, HxW, cudnn_enabled;  // NOLINT(readability-identifier-naming): these repeat the input's shape
};

inline Value spell_group_norm(const GroupedNormArgs& args, const Speller& b) {
  return b.make<GroupNorm>({args.input, std::max(args.num_groups, args.group), args.weight, args.bias, args.eps});
}

inline Values spell_native_group_norm(const GroupedNormArgs& args, const Speller& b) {
  const Values normal{spell_group_norm(args, b)};
  return normal + statistics(b, reshape(b, args.input, {args.input.size(0), args.group, -1}), {2}, args.eps);
}

struct WeightNormArgs {
  Value v, g;
  Int dim = 0;
};

inline Values spell_weight_norm(const WeightNormArgs& args, const Speller& b) {
  const Int rank = args.v.rank();
  const Ints axes = args.dim == -1 ? iota(rank) : other_axes({wrap_axis(args.dim, rank)}, rank);
  const Value norm = b.make<Sqrt>({reduce<Sum>(b, mul(b, args.v, args.v), axes)});
  return {mul(b, args.v, div(b, args.g, norm)), norm};
}

template <class Deferred = void>
void add_norms(Registry& r) {
  r.add("batch_norm", &spell_batch_norm);
  r.add("native_batch_norm _native_batch_norm_legit _native_batch_norm_legit_no_training", &spell_native_batch_norm);
  r.refuse("_native_batch_norm_legit_functional",
           "it is in training mode, where it uses batch statistics; call model.eval() before exporting");
  r.add("instance_norm", &spell_instance_norm);
  r.add("layer_norm", &spell_layer_norm);
  r.add("native_layer_norm", &spell_native_layer_norm);
  r.add("group_norm", &spell_group_norm);
  r.add("native_group_norm", &spell_native_group_norm);
  r.add<RmsNorm>("rms_norm");
  r.add("_weight_norm_interface", &spell_weight_norm);
  r.add("_weight_norm", [](const WeightNormArgs& args, const Speller& b) { return spell_weight_norm(args, b)[0]; });
}

}  // namespace lowering::detail::aten
