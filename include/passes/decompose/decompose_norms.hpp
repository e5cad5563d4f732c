// Norms become means and arithmetic.
#pragma once

#include "../shared/norm_formulas.hpp"

namespace lowering {

/// One multiplication and one addition, by constants that fold, and then go into the layer before.
struct DecomposeBatchNorm {
  using removes = Set<BatchNorm>;
  using emits = detail::NormOps;
  using needs = Set<WideStatistics>;
  using clears = Ran<FoldConstants>;

  Value operator()(Match<BatchNorm> norm, Builder<emits> b) const {
    const auto wide = [&](Value parameter) { return cast(b, parameter, promote(norm->input.dtype(), DType::Float32)); };
    Value gain = b.make<Rsqrt>({add(b, wide(norm->running_var), norm->eps)});
    if (norm->weight) gain = mul(b, gain, wide(*norm->weight));
    const Value moved_mean = mul(b, wide(norm->running_mean), gain);
    const Value shift = sub(b, norm->bias ? Operand(wide(*norm->bias)) : Operand(0), moved_mean);
    return detail::scale_and_shift(b, norm->input, gain, shift, 1);
  }
};

/// Spells a layer norm in means and arithmetic.
struct DecomposeLayerNorm {
  using removes = Set<LayerNorm>;
  using emits = detail::NormOps;
  using needs = Set<WideStatistics>;
  using prefers = Set<Refined, Ran<WrapGroupNormInComposite>>;

  Value operator()(Match<LayerNorm> norm, Builder<emits> b) const {
    const Value normal = detail::standardize(b, norm->input, iota(-norm->normalized_shape.length(), 0), norm->eps);
    return detail::scale_and_shift(b, normal, norm->weight, norm->bias);
  }
};

/// Spells an RMS norm in a mean and arithmetic.
struct DecomposeRmsNorm {
  using removes = Set<RmsNorm>;
  using emits = detail::NormOps;
  using needs = Set<WideStatistics>;

  /// A target with the composite keeps the norm until it is wrapped.
  static constexpr bool suits(const TargetTable& target) { return !target.accepts<RmsNormComposite>(); }

  Value operator()(Match<RmsNorm> norm, Builder<emits> b) const {
    const Value normal =
        detail::divided_by_rms(b, norm->input, iota(-norm->normalized_shape.length(), 0), norm->epsilon());
    return detail::scale_and_shift(b, normal, norm->weight, {});
  }
};

/// The channel axis is split but the others stay apart, so that the result works in any layout.
struct DecomposeGroupNorm {
  using removes = Set<GroupNorm>;
  using emits = detail::NormOps;
  using needs = Set<WideStatistics>;
  using prefers = Set<Refined, Ran<WrapGroupNormInComposite>>;

  Value operator()(Match<GroupNorm> norm, Builder<emits> b) const {
    const Shape& shape = norm->input.shape();
    const Value groups =
        reshape(b, norm->input, shape.with(1, floor_div(shape[1], norm->num_groups)).inserting(1, norm->num_groups));
    const Value normal = detail::standardize(b, groups, iota(2, groups.rank()), norm->eps);
    return detail::scale_and_shift(b, reshape(b, normal, shape), norm->weight, norm->bias, 1);
  }
};

/// Spells an instance norm in means and arithmetic.
struct DecomposeInstanceNorm {
  using removes = Set<NhwcInstanceNorm>;
  using emits = detail::NormOps;
  using prefers = Set<Gone<InstanceNorm>, Ran<WrapGroupNormInComposite>>;

  Value operator()(Match<NhwcInstanceNorm> norm, Builder<emits> b) const {
    return detail::scale_and_shift(b, detail::standardize(b, norm->input, {1, 2}, norm->eps), norm->weight, norm->bias);
  }
};

/// No format has a norm on integers, so calibrating also takes apart the norms that the target has.
struct DecomposeNormsForIntegers {
  using removes = Set<RmsNorm, NhwcInstanceNorm>;
  using emits = detail::NormOps;
  using needs = Set<WideStatistics>;
  using only_for = Set<removes, RmsNormComposite>;

  static bool is_wanted(const Setup& setup) { return setup.calibrates(); }

  Value operator()(Match<RmsNorm> norm, Builder<emits> b) const { return DecomposeRmsNorm{}(norm, b); }
  Value operator()(Match<NhwcInstanceNorm> norm, Builder<emits> b) const { return DecomposeInstanceNorm{}(norm, b); }
};

}  // namespace lowering
