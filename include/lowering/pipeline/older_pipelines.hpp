// A pipeline for SourceOps may know nothing of Recurrent. It gets each step of such a layer in the ops that it knows.
#pragma once

#include "../../ops/recurrent.hpp"
#include "pipeline.hpp"

namespace lowering::detail {

struct UnrollRecurrent {
  using removes = Set<Recurrent>;
  using emits = Set<CellOps, Reshape, Cat>;

  Values operator()(Match<Recurrent> layer, Builder<emits> b) const {
    const Int steps = layer->input.size(0).fixed();
    require(steps <= limits::unrolled_steps,
            {"a sequence of ", steps, " steps is past the limit of ", limits::unrolled_steps, " for unrolling"});
    const Value from_input = b.make<Linear>({layer->input, layer->input_weight, layer->input_bias});
    Values state = layer->state, outputs;
    for (Int step = 0; step < steps; ++step) {
      state = next_state(b, *layer, select(b, from_input, 0, step), state);
      outputs.push_back(state[0]);
    }
    return Values{stack(b, outputs, 0)} + state;
  }
};

inline PassResult unroll_unless_known(Graph& graph, const Steps& steps, Items accepts) {
  const auto is_recurrent = [](const Item& item) { return item.op == type_id<Recurrent>; };
  const auto knows = [&](Items items) { return std::any_of(items.begin(), items.end(), is_recurrent); };
  const bool is_known = knows(accepts) || std::any_of(steps.begin(), steps.end(),
                                                      [&](const Step& step) { return knows(step.contract->removes); });
  return is_known ? PassResult{} : run_steps({step_of(UnrollRecurrent{})}, graph, {});
}

}  // namespace lowering::detail
