// LSTM, GRU and plain RNN layers, and their cells.
#pragma once

#include "matrices.hpp"

namespace lowering::detail::aten {

enum class Cell : std::uint8_t { Lstm, Gru, Tanh, Relu };

inline std::string name_of(Cell cell) {
  return List<std::string>{"lstm", "gru", "tanh", "relu"}[static_cast<Int>(cell)];
}

/// `Hidden` is a Value, or for an LSTM the Values h and c.
template <class Hidden>
struct LayersArgs {
  Value input;
  Hidden hx;
  Values params;
  bool has_biases;
  Int num_layers;
  double dropout;
  bool train, bidirectional, batch_first;
};

/// One direction of one layer. The input's steps run along its first axis.
inline Values run_layer(AnyBuilder b, RecurrentArgs layer, bool backward) {
  if (backward) layer.input = b.make<Flip>({layer.input, 0});
  Values results = b.make_all<Recurrent>(layer);
  if (backward) results[0] = b.make<Flip>({results[0], 0});
  return results;
}

inline Values recurrent_layers(AnyBuilder b, Cell cell, const LayersArgs<Values>& args) {
  require_eval_mode(!args.train || args.dropout == 0);
  const Int directions = args.bidirectional ? 2 : 1;
  const Int runs = checked_mul(args.num_layers, directions);
  const Int plain = args.has_biases ? 4 : 2;
  const Int per_run = runs > 0 ? args.params.length() / runs : 0;
  require(per_run == plain || per_run == plain + 1, {"its weights do not fit its layers"});

  Value x = args.batch_first ? transpose(b, args.input, 0, 1) : args.input;
  Values outputs;
  List<Values> last_states = List<Values>::filled(args.hx.length(), {});
  for (Int run = 0; run < runs; ++run) {
    const Values own = args.params.from(run * per_run);
    const auto given = [&](bool present, Int index) { return present ? OptionalValue(own[index]) : std::nullopt; };
    RecurrentArgs layer{name_of(cell),
                        x,
                        {},
                        own[0],
                        own[1],
                        given(args.has_biases, 2),
                        given(args.has_biases, 3),
                        given(per_run > plain, plain)};
    for (const Value initial : args.hx) layer.state.push_back(select(b, initial, 0, run));
    const Values results = run_layer(b, layer, run % directions == 1);
    outputs.push_back(results[0]);
    for (Int i = 0; i < last_states.length(); ++i) last_states[i].push_back(results[1 + i]);
    if (outputs.length() == directions) x = cat(b, std::exchange(outputs, {}), -1);
  }
  Values results{args.batch_first ? transpose(b, x, 0, 1) : x};
  for (const Values& states : last_states) results.push_back(stack(b, states, 0));
  return results;
}

template <Cell cell, class Hidden>
Values spell_recurrent(const LayersArgs<Hidden>& a, const Speller& b) {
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
  require(state.length() == (cell == Cell::Lstm ? 2 : 1), {"it has the wrong number of states"});
  const RecurrentArgs layer{name_of(cell), args.input, state, args.w_ih, args.w_hh, args.b_ih, args.b_hh};
  return next_state(b, layer, linear(b, args.input, args.w_ih, args.b_ih), state);
}

template <class Deferred = void>
void add_recurrent(Registry& r) {
  r.add("lstm.input", &spell_recurrent<Cell::Lstm, Values>);
  r.add("gru.input", &spell_recurrent<Cell::Gru, Value>);
  r.add("rnn_tanh.input", &spell_recurrent<Cell::Tanh, Value>);
  r.add("rnn_relu.input", &spell_recurrent<Cell::Relu, Value>);
  r.add("lstm_cell", &spell_cell<Cell::Lstm, Values>);
  r.add("gru_cell", &spell_cell<Cell::Gru, Value>);
  r.add("rnn_tanh_cell", &spell_cell<Cell::Tanh, Value>);
  r.add("rnn_relu_cell", &spell_cell<Cell::Relu, Value>);
}

}  // namespace lowering::detail::aten
