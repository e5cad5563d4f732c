// A loop over the rows of some tensors, which may carry values from row to row, and stacks what each step gives.
#pragma once

#include "control_flow.hpp"

namespace lowering {

/// The body takes the carried values, a row of each sequence, and the captured values. It returns the carried values,
/// and then any others.
struct ScanArgs {
  Subgraph body;
  Values carried, sequences, captured = {};

  Size steps() const { return sequences[0].size(0); }
};

/// Its results are the carried values after the last step, and then the stacks.
struct Scan {
  using Args = ScanArgs;

  static Types infer(const Args& args) {
    require(!args.sequences.empty(), {"it needs a sequence"});
    Types inputs = detail::types_of(args.carried);
    for (const Value sequence : args.sequences) {
      detail::require_rank(sequence, 1, limits::rank);
      require(equal_in_example(sequence.size(0), args.steps()), {"its sequences differ in length"});
      inputs.push_back({sequence.dtype(), sequence.shape().from(1)});
    }
    inputs.append(detail::types_of(args.captured));
    const Types taken = detail::types_of(args.body->inputs());
    const auto alike = [](const Type& a, const Type& b) { return equal_in_example(a, b); };
    require(std::equal(taken.begin(), taken.end(), inputs.begin(), inputs.end(), alike),
            {"its body takes ", taken, ", but is given ", inputs});
    const Values outputs = args.body->output_values();
    require(outputs.length() >= args.carried.length(), {"its body must return the carried values"});
    detail::require_same_types(outputs.first(args.carried.length()), args.carried, "the body's outputs");
    Types results = detail::types_of(args.carried);
    for (const Value row : outputs.from(args.carried.length()))
      results.push_back({row.dtype(), row.shape().inserting(0, args.steps())});
    return results;
  }

  static Tensors evaluate(const Args& args, const Evaluation& e) {
    Tensors carried = detail::tensors_of(args.carried, e), stacks;
    for (Int i = carried.length(); i < args.body->outputs().length(); ++i) stacks.push_back(e.result(i));
    for (Int step = 0; step < e.size(args.steps()); ++step) {
      Tensors inputs = carried;
      for (const Value sequence : args.sequences) {
        const Tensor& rows = e[sequence];
        inputs.push_back(rows.strided(rows.shape().from(1), rows.strides().from(1), step * rows.strides()[0]));
      }
      const Tensors outputs = e.call(args.body, inputs + detail::tensors_of(args.captured, e));
      carried = outputs.first(carried.length());
      for (Int i = 0; i < stacks.length(); ++i) {
        const Tensor& row = outputs[carried.length() + i];
        for (Int j = 0; j < row.count(); ++j) stacks[i].copy(step * row.count() + j, row, j);
      }
    }
    return carried + stacks;
  }
};

}  // namespace lowering
