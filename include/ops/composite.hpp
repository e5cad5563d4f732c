// Ops that stand for a subgraph: the named ones that a vendor's compiler knows, and the regions of a partition.
#pragma once

#include "control_flow.hpp"

namespace lowering {

/// The operands and settings of a norm, and a graph that computes it from plain ops.
struct CompositeArgs {
  Values operands;  ///< x, gamma, and for a group norm beta
  Subgraph body;
  double epsilon;
  Int num_groups = 0;
};

namespace detail {

template <class ArgsWithBody>
struct Call {
  using Args = ArgsWithBody;

  static Types infer(const Args& args) {
    require_same_types(args.body->inputs(), args.operands, "its body's inputs");
    return types_of(args.body->output_values());
  }
  static Tensors evaluate(const Args& args, const Evaluation& e) {
    return e.call(args.body, tensors_of(args.operands, e));
  }
};

}  // namespace detail

/// The composite for an RMS norm over the last axis.
struct RmsNormComposite : detail::Call<CompositeArgs> {};

/// The composite for a group norm, with channels last.
struct GroupNormComposite : detail::Call<CompositeArgs> {};

/// The operands of a region, and the graph that it runs on them.
struct RegionArgs {
  Values operands;
  Subgraph body;
};

/// A part of a program that one device runs whole. partition() makes them.
struct Region : detail::Call<RegionArgs> {};

}  // namespace lowering
