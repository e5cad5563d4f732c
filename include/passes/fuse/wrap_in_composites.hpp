// Norms become the composites that vendors' compilers know.
#pragma once

#include "../shared/norm_formulas.hpp"

namespace lowering {

/// Wraps an RMS norm, with a body that spells it out for runtimes that do not know the composite.
struct WrapRmsNormInComposite {
  using removes = Set<RmsNorm>;
  using emits = Set<RmsNormComposite, detail::NormOps>;
  using needs_absent = Set<IrregularRmsNorm>;
  using never_adds = Set<AnyForm>;
  using only_for = Set<RmsNormComposite>;

  Rewrite operator()(Match<RmsNorm> norm, Builder<emits> b) const {
    if (norm->epsilon() < 0) return decline({"its eps is negative"});
    const double epsilon = std::max(norm->epsilon(), 0x1p-126);  // the body's Rsqrt must never see zero
    const Values operands = norm.node().operands();
    const Subgraph body = body_for(operands);
    const Builder<emits> inner(*body, norm.node().source());
    const Value normal = detail::divided_by_rms(inner, body->inputs()[0], {-1}, epsilon);
    body->add_output(mul(inner, normal, body->inputs()[1]));
    return b.make<RmsNormComposite>({operands, body, epsilon});
  }
};

/// Wraps a group norm of several groups. With one group, the composite stands for a layer norm over the last axis.
struct WrapGroupNormInComposite {
  using matches = Set<GroupNorm>;
  using emits = Set<GroupNormComposite, Permute, detail::NormOps>;
  using prefers = Refined;
  using only_for = Set<GroupNormComposite>;

  static bool is_wanted(const Setup& setup) { return !setup.calibrates(); }

  Rewrite operator()(Match<GroupNorm> norm, Builder<emits> b) const {
    const Value x = norm->input;
    if (x.rank() != 4 || norm->num_groups == 1) return decline();
    const Values operands{to_nhwc(b, x), detail::channel_parameter(b, norm->weight, 1, x),
                          detail::channel_parameter(b, norm->bias, 0, x)};
    const Subgraph body = body_for(operands);
    const Builder<emits> inner(*body, norm.node().source());
    const Values& inputs = body->inputs();
    const Value groups = reshape(inner, inputs[0], {x.size(0), x.size(2) * x.size(3), norm->num_groups, -1});
    const Value normal = reshape(inner, detail::standardize(inner, groups, {1, 3}, norm->eps), inputs[0].shape());
    body->add_output(detail::scale_and_shift(inner, normal, inputs[1], inputs[2]));
    return from_nhwc(b, b.make<GroupNormComposite>({operands, body, norm->eps, norm->num_groups}), x);
  }
};

}  // namespace lowering
