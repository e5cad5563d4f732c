// A loop over the rows of some tensors, which may carry values from row to row, and stacks what each step gives.
#pragma once

#include "control_flow.hpp"
#include "indexing.hpp"

namespace lowering {

/// The body takes the carried values, a row of each sequence, and the captured values. It returns the carried values,
/// and then any others.
struct ScanArgs {
  Subgraph body;
  Values carried, sequences, captured = {};
  Int dim = 0;  ///< the axis that the steps run along, in the sequences and in the stacks

  Size steps() const { return sequences[0].size(dim); }
};

/// Runs a body on each row of some sequences. Its results are the last carried values, and then the stacked outputs.
struct Scan {
  using Args = ScanArgs;

  static Types infer(const Args& args) {
    require(!args.sequences.empty(), {"it needs a sequence"});
    require(args.dim >= 0, {"its axis must count from the front"});
    Types inputs = detail::types_of(args.carried);
    for (const Value sequence : args.sequences) {
      detail::require_rank(sequence, args.dim + 1, limits::rank);
      require(equal_in_example(sequence.size(args.dim), args.steps()), {"its sequences differ in length"});
      inputs.push_back({sequence.dtype(), sequence.shape().dropping(args.dim)});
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
    for (const Value row : outputs.from(args.carried.length())) {
      detail::require_rank(row, args.dim, limits::rank);
      results.push_back({row.dtype(), row.shape().inserting(args.dim, args.steps())});
    }
    return results;
  }

  static Tensors evaluate(const Args& args, const Evaluation& e) {
    Tensors carried = detail::tensors_of(args.carried, e), stacks;
    for (Int i = carried.length(); i < args.body->outputs().length(); ++i) stacks.push_back(e.result(i));
    for (Int step = 0; step < e.size(args.steps()); ++step) {
      Tensors inputs = carried;
      for (const Value sequence : args.sequences) {
        const Tensor& rows = e[sequence];
        inputs.push_back(rows.strided(rows.shape().dropping(args.dim), rows.strides().dropping(args.dim),
                                      step * rows.strides()[args.dim]));
      }
      const Tensors outputs = e.call(args.body, inputs + detail::tensors_of(args.captured, e));
      carried = outputs.first(carried.length());
      for (Int i = 0; i < stacks.length(); ++i) {
        const Tensor& row = outputs[carried.length() + i];
        const detail::Lanes lanes(stacks[i].shape(), args.dim);
        for (Int j = 0; j < row.count(); ++j) stacks[i].copy(lanes.at(j, step), row, j);
      }
    }
    return carried + stacks;
  }
};

}  // namespace lowering
