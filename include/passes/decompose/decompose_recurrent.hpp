#pragma once

#include "../common.hpp"

namespace lowering {

/// A recurrent layer is one product for the inputs of all steps, and a scan.
struct DecomposeRecurrent {
  using removes = Set<Recurrent>;
  using emits = Set<CellOps, Scan, Permute>;

  Values operator()(Match<Recurrent> layer, Builder<emits> b) const {
    const Int axis = had_batch_first(layer->input) ? 1 : 0;
    const Value steps = transpose(b, layer->input, 0, axis);
    const Value from_input = b.make<Linear>({steps, layer->input_weight, layer->input_bias});
    ScanArgs scan{std::make_shared<Graph>(), layer->state, {from_input}, {}, axis};
    Graph& body = *scan.body;
    Values state;
    for (const Value each : layer->state) state.push_back(body.add_input("state", each.type()));
    const Value row = body.add_input("row", {from_input.dtype(), from_input.shape().dropping(axis)});
    const auto inside = [&](Value weight) {
      if (is_constant(weight)) return body.add_like(weight.node(), {}).result();
      scan.captured.push_back(weight);
      return body.add_input("weight", weight.type());
    };
    RecurrentArgs cell = *layer;
    cell.hidden_weight = inside(cell.hidden_weight);
    if (cell.hidden_bias) cell.hidden_bias = inside(*cell.hidden_bias);
    if (cell.projection) cell.projection = inside(*cell.projection);
    state = next_state(Builder<emits>(body, layer.node().source()), cell, row, state);
    for (const Value output : state + state.first(1)) body.add_output(output);
    const Values results = b.make_all<Scan>(scan);
    return Values{transpose(b, results.back(), 0, axis)} + results.first(state.length());
  }

 private:
  /// Then the scan runs along the second axis, and its transposes cancel those around the layers.
  static bool had_batch_first(Value x) {
    while (is_any<Flip, Cat>(x.node()) || (made_by<Recurrent>(x) && x.index() == 0)) x = x.node().operand(0);
    const auto moved = made_by<Permute>(x);
    return moved && (*moved)->dims == Ints{1, 0, 2};
  }
};

}  // namespace lowering
