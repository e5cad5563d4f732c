// The Exynos and Qualcomm targets: TFLite files with only the operators that each vendor's LiteRT plugin has a builder
// for, as of google-ai-edge/LiteRT at f6745779.
#pragma once

#include <flatbuffers/flexbuffers.h>

#include "tflite.hpp"

namespace lowering {

namespace detail {

struct Vendor : TfLite {
  using common =
      Set<Without<TfLite::accepts, cpu_ops, DynamicOps, ControlFlowOps, Prod, IntegerWeightOps>, RmsNormComposite>;
  using rejects = RejectedByDevices;

  using avoids = Set<InexactRoot, RsqrtOfPossibleZero, ArgMaxOfPossibleNan, WriteThroughSharedView>;

  static DTypePolicy dtypes() {
    DTypePolicy policy = TfLite::dtypes();
    policy.computes_in_int64 = false;
    return policy;
  }

  static tflite::Model build(const Job<Writer>& job) {
    require(!job.options->state_as_variables,
            {"the vendor's plugin has no variables; leave the state as inputs and outputs"});
    return Writer::build(job, 3);
  }

  using TfLite::encode;

  static void encode(Match<RmsNormComposite> norm, Writer& w) { add_composite(norm.node(), *norm, "odml.rms_norm", w); }
  static void encode(Match<GroupNormComposite> norm, Writer& w) {
    add_composite(norm.node(), *norm, "odml.group_norm", w);
  }

 private:
  static void add_composite(const Node& node, const CompositeArgs& args, const char* name, Writer& w) {
    flexbuffers::Builder attributes;
    attributes.Map([&] {
      attributes.Float("epsilon", static_cast<float>(args.epsilon));
      if (args.num_groups == 0) return;
      attributes.Int("num_groups", args.num_groups);
      attributes.Int("channel_axis", node.result().rank() - 1);
    });
    attributes.Finish();
    const tflite::CompositeOptions options{name, w.subgraph(*args.body), attributes.GetBuffer()};
    w.add(node, tflite::Code::Composite, w.tensors(args.operands)).builtin_options_2 = {
        tflite::CompositeOptions::second_tag, options};
  }
};

}  // namespace detail

/// For Samsung's LiteRT plugin.
struct Exynos : detail::Vendor {
  using accepts = Without<common, Neg, Round, LessEqual, LogicalNot, LogicalOr, TopK, UpdateSlice>;

  // Its builders drop the axis of a cumulative sum, and the activation of a pool.
  using avoids = Set<Vendor::avoids, InnerCumSum>;
  using clamps_after = Set<Linear, NhwcConvolutions, Add>;
};

/// For Qualcomm's LiteRT plugin.
struct Qualcomm : detail::Vendor {
  using accepts = Set<common, GroupNormComposite>;
  using avoids = Set<Vendor::avoids, GeneralUpdateSlice, IntegerPad>;
};

}  // namespace lowering
