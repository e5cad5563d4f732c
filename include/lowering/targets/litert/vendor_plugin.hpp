// What the targets for vendors' LiteRT plugins share. Each takes only the operators that its plugin has a builder for,
// as of google-ai-edge/LiteRT at f6745779.
#pragma once

#include <flatbuffers/flexbuffers.h>

#include "target.hpp"

namespace lowering::detail {

struct Vendor : TfLite {
  using common =
      Set<Without<TfLite::accepts, cpu_ops, DynamicOps, ControlFlowOps, Prod, IntegerWeightOps>, RmsNormComposite>;
  using rejects = RejectedByDevices;

  using avoids = Set<InexactRoot>;
  using quirks = Set<litert::SpecialValues, CopySharedViews>;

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
    const detail::tflite::CompositeOptions options{name, w.subgraph(*args.body), attributes.GetBuffer()};
    w.add(node, detail::tflite::Code::Composite, w.tensors(args.operands)).builtin_options_2 = {
        detail::tflite::CompositeOptions::second_tag, options};
  }
};

}  // namespace lowering::detail
