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

/// Derive an op from this to have it stand for a graph. Its Args has `Values operands`, `Subgraph body`, and any
/// settings. A runtime that knows the op by name runs a kernel of its own, and any other runs the body.
template <class ArgsWithBody>
struct Composite {
  using Args = ArgsWithBody;

  static Types infer(const Args& args) {
    detail::require_same_types(args.body->inputs(), args.operands, "its body's inputs");
    return detail::types_of(args.body->output_values());
  }
  static Tensors evaluate(const Args& args, const Evaluation& e) {
    return e.call(args.body, detail::tensors_of(args.operands, e));
  }
};

/// The start of a body: a graph with an input for each of `operands`.
inline Subgraph body_for(const Values& operands) {
  Subgraph body = std::make_shared<Graph>();
  for (const Value operand : operands)
    body->add_input("arg" + std::to_string(body->inputs().size()), {operand.dtype(), operand.shape()});
  return body;
}

/// The composite for an RMS norm over the last axis.
struct RmsNormComposite : Composite<CompositeArgs> {};

/// The composite for a group norm, with channels last.
struct GroupNormComposite : Composite<CompositeArgs> {};

/// The operands of a region, and the graph that it runs on them.
struct RegionArgs {
  Values operands;
  Subgraph body;
};

/// A part of a program that one device runs whole. partition() makes them.
struct Region : Composite<RegionArgs> {};

}  // namespace lowering
