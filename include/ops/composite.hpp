// Named operations that a vendor's compiler knows, each with a subgraph that spells it out for everyone else.
#pragma once

#include "control_flow.hpp"

namespace lowering {

struct CompositeArgs {
  Values operands;  ///< x, gamma, and for a group norm beta
  Subgraph body;
  double epsilon;
  Int num_groups = 0;
};

namespace detail {

struct Composite {
  using Args = CompositeArgs;

  static Types infer(const Args& args) {
    require_same_types(args.body->inputs(), args.operands, "its body's inputs");
    return types_of(args.body->output_values());
  }
  static Tensors evaluate(const Args& args, const Evaluation& e) {
    return e.call(args.body, tensors_of(args.operands, e));
  }
};

}  // namespace detail

/// Over the last axis.
struct RmsNormComposite : detail::Composite {};

/// With channels last.
struct GroupNormComposite : detail::Composite {};

}  // namespace lowering
