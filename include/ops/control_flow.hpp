// Branches and loops. A subgraph sees only its inputs; constants are copied into it, as views of the same storage.
#pragma once

#include "movement.hpp"

namespace lowering {

namespace detail {

inline Types types_of(const Values& values) {
  Types types;
  for (const Value value : values) types.push_back(value.type());
  return types;
}

inline void require_same_types(const Values& given, const Values& wanted, const char* what) {
  const auto alike = [](Value a, Value b) { return equal_in_example(a.type(), b.type()); };
  require(std::equal(given.begin(), given.end(), wanted.begin(), wanted.end(), alike),
          {what, " are ", types_of(given), ", but should be ", types_of(wanted)});
}

inline void require_condition(Value condition) {
  require(condition.dtype() == DType::Bool && element_count(condition.shape()) == 1,
          {"a condition must be one bool, not ", condition.type()});
}

inline Tensors tensors_of(const Values& values, const Evaluation& e) {
  Tensors tensors;
  for (const Value value : values) tensors.push_back(e[value]);
  return tensors;
}

}  // namespace detail

/// A truth, the two graphs that it chooses between, and their operands.
struct CondArgs {
  Value pred;
  Subgraph true_graph, false_graph;
  Values operands;
};

/// Runs one of two subgraphs on its operands.
struct Cond {
  using Args = CondArgs;

  static Types infer(const Args& args) {
    detail::require_condition(args.pred);
    for (const Subgraph& branch : {args.true_graph, args.false_graph})
      detail::require_same_types(branch->inputs(), args.operands, "a branch's inputs");
    detail::require_same_types(args.false_graph->output_values(), args.true_graph->output_values(),
                               "the second branch's outputs");
    return detail::types_of(args.true_graph->output_values());
  }
  static Tensors evaluate(const Args& args, const Evaluation& e) {
    return e.call(e[args.pred].integer(0) != 0 ? args.true_graph : args.false_graph,
                  detail::tensors_of(args.operands, e));
  }
};

/// Both subgraphs take all carried values, and the body returns them all.
struct WhileLoopArgs {
  Subgraph cond_graph, body_graph;
  Values carried;
};

/// Runs its body for as long as its condition holds.
struct WhileLoop {
  using Args = WhileLoopArgs;

  static Types infer(const Args& args) {
    for (const Subgraph& part : {args.cond_graph, args.body_graph})
      detail::require_same_types(part->inputs(), args.carried, "a loop's inputs");
    detail::require_same_types(args.body_graph->output_values(), args.carried, "the body's outputs");
    require(args.cond_graph->outputs().size() == 1, {"a loop's condition must have one output"});
    detail::require_condition(args.cond_graph->output_values()[0]);
    return detail::types_of(args.carried);
  }
  static Tensors evaluate(const Args& args, const Evaluation& e) {
    constexpr Int most_rounds = 1'000'000;
    Tensors carried = detail::tensors_of(args.carried, e);
    for (Int round = 0; e.call(args.cond_graph, carried)[0].integer(0) != 0; ++round) {
      require(round < most_rounds, {"a loop is still running after ", most_rounds, " rounds"});
      carried = e.call(args.body_graph, carried);
    }
    return carried;
  }
};

/// Branches and loops.
using ControlFlowOps = Set<Cond, WhileLoop>;

}  // namespace lowering
