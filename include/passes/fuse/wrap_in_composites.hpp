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

/// Wraps group, instance and layer norms. With one group, the composite stands for a layer norm over the last axis.
struct WrapGroupNormInComposite {
  using matches = Set<GroupNorm, NhwcInstanceNorm, LayerNorm>;
  using emits = Set<GroupNormComposite, Permute, detail::NormOps>;
  using prefers = Refined;
  using only_for = Set<GroupNormComposite>;

  static bool is_wanted(const Setup& setup) { return !setup.calibrates(); }

  Rewrite operator()(Match<GroupNorm> norm, Builder<emits> b) const {
    const Value x = norm->input;
    if (norm->num_groups == 1 || !can_wrap(x, norm->eps)) return decline();
    const Value image = x.rank() == 4 ? x : reshape(b, x, {x.size(0), x.size(1), 1, element_count(x.shape().from(2))});
    const Values operands{to_nhwc(b, image), detail::channel_parameter(b, norm->weight, 1, x),
                          detail::channel_parameter(b, norm->bias, 0, x)};
    return reshape(b, from_nhwc(b, wrapped(b, norm.node(), operands, norm->eps, norm->num_groups), image), x.shape());
  }

  Rewrite operator()(Match<NhwcInstanceNorm> norm, Builder<emits> b) const {
    const Size channels = norm->input.size(3);
    if (channels == 1 || !can_wrap(norm->input, norm->eps)) return decline();
    return wrapped(b, norm.node(), norm.node().operands(), norm->eps, channels.fixed());
  }

  Rewrite operator()(Match<LayerNorm> norm, Builder<emits> b) const {
    const Value x = norm->input;
    if (!can_wrap(x, norm->eps)) return decline();
    const Int length = element_count(norm->normalized_shape).fixed();
    const auto parameter = [&](const OptionalValue& given, double otherwise) {
      if (given) return flatten(b, cast(b, *given, x.dtype()));
      return b.constant(Tensor::of_scalar(otherwise, x.dtype()).expanded({length}));
    };
    const bool is_regular = norm->normalized_shape.length() == 1 && x.rank() >= 2 && x.rank() <= 4;
    const Value rows = is_regular ? x : reshape(b, x, {element_count(x.shape()).fixed() / length, length});
    const Values operands{rows, parameter(norm->weight, 1), parameter(norm->bias, 0)};
    return reshape(b, wrapped(b, norm.node(), operands, norm->eps, 1), x.shape());
  }

 private:
  static bool can_wrap(Value x, double eps) { return eps >= 0 && element_count(x.shape()) != 0; }

  static Value wrapped(Builder<emits> b, const Node& norm, const Values& operands, double eps, Int groups) {
    const double epsilon = std::max(eps, 0x1p-126);  // the body's Rsqrt must never see zero
    const Subgraph body = body_for(operands);
    const Builder<emits> inner(*body, norm.source());
    const Value x = body->inputs()[0];
    const Value parts = groups == 1 ? x : reshape(inner, x, {x.size(0), x.size(1) * x.size(2), groups, -1});
    const Value normal = detail::standardize(inner, parts, groups == 1 ? Ints{-1} : Ints{1, 3}, epsilon);
    body->add_output(
        detail::scale_and_shift(inner, reshape(inner, normal, x.shape()), body->inputs()[1], body->inputs()[2]));
    return b.make<GroupNormComposite>({operands, body, epsilon, groups});
  }
};

}  // namespace lowering
