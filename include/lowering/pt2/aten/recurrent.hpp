// LSTM, GRU and plain RNN layers, unrolled over their fixed sequence length.
#pragma once

#include "matrices.hpp"

namespace lowering::detail::aten {

/// One step: from the input's projection, the hidden state's projection and the old state, to the new state.
/// The state is h, then for an LSTM c.
using Cell = Values (*)(AnyBuilder b, Value from_input, Value from_hidden, const Values& state);

inline Values gates_of(AnyBuilder b, Value x, Int count) {
  return split_into(b, x, -1, Shape::filled(count, floor_div(x.size(-1), count)));
}

inline Values lstm_cell(AnyBuilder b, Value from_input, Value from_hidden, const Values& state) {
  const Values gates = gates_of(b, add(b, from_input, from_hidden), 4);  // input, forget, cell, output
  const Value kept = mul(b, b.make<Sigmoid>({gates[1]}), state[1]);
  const Value candidate = b.make<Tanh>({gates[2]});
  const Value cell = add(b, kept, mul(b, b.make<Sigmoid>({gates[0]}), candidate));
  const Value squashed = b.make<Tanh>({cell});
  return {mul(b, b.make<Sigmoid>({gates[3]}), squashed), cell};
}

inline Values gru_cell(AnyBuilder b, Value from_input, Value from_hidden, const Values& state) {
  const Values x = gates_of(b, from_input, 3);  // reset, update, new
  const Values h = gates_of(b, from_hidden, 3);
  const Value reset = b.make<Sigmoid>({add(b, x[0], h[0])});
  const Value update = b.make<Sigmoid>({add(b, x[1], h[1])});
  const Value candidate = b.make<Tanh>({add(b, x[2], mul(b, reset, h[2]))});
  return {add(b, candidate, mul(b, update, sub(b, state[0], candidate)))};
}

inline Values tanh_cell(AnyBuilder b, Value from_input, Value from_hidden, const Values& /*state*/) {
  return {b.make<Tanh>({add(b, from_input, from_hidden)})};
}

inline Values relu_cell(AnyBuilder b, Value from_input, Value from_hidden, const Values& /*state*/) {
  return {clamp(b, add(b, from_input, from_hidden), {0, infinity})};
}

/// `Hidden` is a Value, or for an LSTM the Values h and c.
template <class Hidden>
struct RecurrentArgs {
  Value input;
  Hidden hx;
  Values params;
  bool has_biases;
  Int num_layers;
  double dropout;
  bool train, bidirectional, batch_first;
};

struct CellWeights {
  Value input, hidden;
  OptionalValue input_bias, hidden_bias, projection;
};

/// Runs one direction of one layer. Returns its outputs, and leaves its last state in `state`.
inline Value unroll(AnyBuilder b, Cell cell, const CellWeights& weights, Value x, Int time_axis, bool backward,
                    Values& state) {
  const Int steps = x.size(time_axis).fixed();
  require(steps <= limits::unrolled_steps,
          {"a sequence of ", steps, " steps is past the limit of ", limits::unrolled_steps, " for unrolling"});
  Values outputs = unbind(b, linear(b, x, weights.input, weights.input_bias), time_axis);
  for (Int i = 0; i < steps; ++i) {
    Value& step = outputs[backward ? steps - 1 - i : i];
    state = cell(b, step, linear(b, state[0], weights.hidden, weights.hidden_bias), state);
    if (weights.projection) state[0] = linear(b, state[0], *weights.projection, {});
    step = state[0];
  }
  return stack(b, outputs, time_axis);
}

inline Values recurrent_layers(AnyBuilder b, Cell cell, const RecurrentArgs<Values>& args) {
  require_eval_mode(!args.train || args.dropout == 0);
  const Int directions = args.bidirectional ? 2 : 1;
  const Int runs = checked_mul(args.num_layers, directions);
  const Int plain = args.has_biases ? 4 : 2;
  const Int per_run = runs > 0 ? args.params.length() / runs : 0;
  require((per_run == plain || per_run == plain + 1) && args.hx.length() == (cell == &lstm_cell ? 2 : 1),
          {"its weights or states do not fit its layers"});

  Value x = args.input;
  Values outputs;
  List<Values> last_states = List<Values>::filled(args.hx.length(), {});
  for (Int run = 0; run < runs; ++run) {
    const Values own = args.params.from(run * per_run);
    const auto given = [&](bool present, Int index) { return present ? OptionalValue(own[index]) : std::nullopt; };
    const CellWeights weights{own[0], own[1], given(args.has_biases, 2), given(args.has_biases, 3),
                              given(per_run > plain, plain)};
    Values state;
    for (const Value initial : args.hx) state.push_back(select(b, initial, 0, run));
    outputs.push_back(unroll(b, cell, weights, x, args.batch_first ? 1 : 0, run % directions == 1, state));
    for (Int i = 0; i < state.length(); ++i) last_states[i].push_back(state[i]);
    if (outputs.length() == directions) x = cat(b, std::exchange(outputs, {}), -1);
  }
  Values results{x};
  for (const Values& states : last_states) results.push_back(stack(b, states, 0));
  return results;
}

template <Cell cell, class Hidden>
Values spell_recurrent(const RecurrentArgs<Hidden>& a, const Speller& b) {
  return recurrent_layers(b, cell,
                          {a.input, Values{a.hx}, a.params, a.has_biases, a.num_layers, a.dropout, a.train,
                           a.bidirectional, a.batch_first});
}

template <class Hidden>
struct CellArgs {
  Value input;
  Hidden hx;
  Value w_ih, w_hh;
  OptionalValue b_ih, b_hh;
};

template <Cell cell, class Hidden>
Values spell_cell(const CellArgs<Hidden>& args, const Speller& b) {
  const Values state{args.hx};
  require(state.length() == (cell == &lstm_cell ? 2 : 1), {"it has the wrong number of states"});
  const Value from_input = linear(b, args.input, args.w_ih, args.b_ih);
  return cell(b, from_input, linear(b, state[0], args.w_hh, args.b_hh), state);
}

template <class Deferred = void>
void add_recurrent(Registry& r) {
  r.add("lstm.input", &spell_recurrent<lstm_cell, Values>);
  r.add("gru.input", &spell_recurrent<gru_cell, Value>);
  r.add("rnn_tanh.input", &spell_recurrent<tanh_cell, Value>);
  r.add("rnn_relu.input", &spell_recurrent<relu_cell, Value>);
  r.add("lstm_cell", &spell_cell<lstm_cell, Values>);
  r.add("gru_cell", &spell_cell<gru_cell, Value>);
  r.add("rnn_tanh_cell", &spell_cell<tanh_cell, Value>);
  r.add("rnn_relu_cell", &spell_cell<relu_cell, Value>);
}

}  // namespace lowering::detail::aten
