// What the targets for vendors' LiteRT plugins share. Each takes only the operators that its plugin has a builder for,
// as of google-ai-edge/LiteRT at f6745779.
#pragma once

#include "target.hpp"

namespace lowering::detail {

struct RmsNormAttributes {
  float epsilon;
};

struct GroupNormAttributes {
  float epsilon;
  Int num_groups, channel_axis;
};

struct Vendor : TfLite {
  using common =
      Set<Without<TfLite::accepts, cpu_ops, DynamicOps, ControlFlowOps, Prod, IntegerWeightOps>, RmsNormComposite>;
  using rejects = RejectedByDevices;

  using avoids = Set<InexactRoot>;
  using quirks = Set<litert::SpecialValues, CopySharedViews>;

  static constexpr bool computes_in_half = true;

  static DTypePolicy dtypes() {
    DTypePolicy policy = TfLite::dtypes();
    policy.computes_in_int64 = false;
    return policy;
  }

  static detail::tflite::Model build(const Job<Writer>& job) {
    require(!job.options->state_as_variables,
            {"the vendor's plugin has no variables; leave the state as inputs and outputs"});
    return Writer::build(job, 3);
  }

  using TfLite::encode;

  static void encode(Match<Expand> wide, Writer& w) { add_broadcast(wide, w); }

  static void encode(Match<RmsNormComposite> norm, Writer& w) {
    RmsNormAttributes attributes{static_cast<float>(norm->epsilon)};
    w.add_composite(norm.node(), "odml.rms_norm", fields_of(attributes));
  }

  static void encode(Match<GroupNormComposite> norm, Writer& w) {
    GroupNormAttributes attributes{static_cast<float>(norm->epsilon), norm->num_groups, norm.result().rank() - 1};
    w.add_composite(norm.node(), "odml.group_norm", fields_of(attributes));
  }
};

}  // namespace lowering::detail
