// One direction of one layer of an LSTM, a GRU or a plain recurrent network, with PyTorch's order of gates.
#pragma once

#include "matmul.hpp"

namespace lowering {

/// The kind of a recurrent layer, its sequence, its first state and its weights.
struct RecurrentArgs {
  std::string cell;  ///< "lstm", "gru", "tanh" or "relu"
  Value input;       ///< [steps, batch, features]
  Values state;      ///< h, and for an LSTM c; each [batch, size]
  Value input_weight, hidden_weight;
  OptionalValue input_bias = {}, hidden_bias = {};
  OptionalValue projection = {};  ///< of an LSTM's h
};

/// A recurrent layer. Its results are h at each step, and then the last state.
struct Recurrent {
  using Args = RecurrentArgs;

  static Int gates_of(const std::string& cell) {
    require(List<std::string>{"lstm", "gru", "tanh", "relu"}.contains(cell), {"cell='", cell, "' is unknown"});
    if (cell == "lstm") return 4;
    return cell == "gru" ? 3 : 1;
  }

  static Types infer(const Args& args) {
    require(args.state.length() == (args.cell == "lstm" ? 2 : 1), {"it has the wrong number of states"});
    detail::require_rank(args.input, 3, 3);
    const Size gates = args.state.back().size(-1) * gates_of(args.cell);
    detail::require_shape(args.input_weight, {gates, args.input.size(2)}, "input weight");
    detail::require_shape(args.hidden_weight, {gates, args.state[0].size(-1)}, "hidden weight");
    detail::require_weights(args.input, args.input_weight, args.input_bias, gates);
    detail::require_weights(args.input, args.hidden_weight, args.hidden_bias, gates);
    detail::require_shape(args.projection, {args.state[0].size(-1), args.state.back().size(-1)}, "projection");
    require(args.projection || args.state[0].size(-1) == args.state.back().size(-1), {"its states differ in size"});
    Types results{{args.input.dtype(), args.input.shape().with(2, args.state[0].size(-1))}};
    for (const Value state : args.state) {
      detail::require_shape(state, {args.input.size(1), state.size(-1)}, "state");
      results.push_back(detail::float_like(state));
    }
    return results;
  }

  static Tensors evaluate(const Args& args, const Evaluation& e) {
    const Tensor from_input = times(e[args.input], args.input_weight, args.input_bias, e);
    Tensor outputs = e.result(), h = e[args.state[0]], c = e[args.state.back()];
    const Int size = c.shape()[1], gates = gates_of(args.cell);
    for (Int step = 0; step < outputs.shape()[0]; ++step) {
      const Tensor from_hidden = times(h, args.hidden_weight, args.hidden_bias, e);
      h = c;
      for (Int i = 0; i < c.count(); ++i) {
        Reals x, y;
        for (Int place = i / size * size * gates + i % size; x.length() < gates; place += size) {
          x.push_back(from_input.real(step * from_hidden.count() + place));
          y.push_back(from_hidden.real(place));
        }
        const auto [output, memory] = unit(args.cell, x, y, c.real(i));
        h.set_real(i, output);
        c.set_real(i, memory);
      }
      if (args.projection) h = times(h, *args.projection, {}, e);
      for (Int i = 0; i < h.count(); ++i) outputs.copy(step * h.count() + i, h, i);
    }
    return Tensors{outputs, h, c}.first(1 + args.state.length());
  }

 private:
  static Tensor times(const Tensor& x, Value weight, const OptionalValue& bias, const Evaluation& e) {
    const Int rows = product(x.shape().first(x.rank() - 1)), n = e[weight].shape()[0], k = x.shape().back();
    Tensor result(x.dtype(), {rows, n});
    detail::multiply_rows({x, 0, rows, k}, {e[weight], 0, n, k}, result, 0, n);
    return detail::finish(std::move(result), bias, {}, e);
  }

  /// What one unit gives and remembers, from its gates' shares of the input and of h.
  static std::pair<double, double> unit(const std::string& cell, const Reals& x, const Reals& y, double memory) {
    const auto gate = [&](Int i) { return Sigmoid::of(x[i] + y[i]); };
    if (cell == "lstm") {
      memory = gate(1) * memory + gate(0) * std::tanh(x[2] + y[2]);
      return {gate(3) * std::tanh(memory), memory};
    }
    if (cell == "gru") memory = std::lerp(std::tanh(x[2] + gate(0) * y[2]), memory, gate(1));
    if (cell == "tanh") memory = std::tanh(x[0] + y[0]);
    if (cell == "relu") memory = Maximum::of(0, x[0] + y[0]);
    return {memory, memory};
  }
};

/// The ops that one step of a recurrent layer takes.
using CellOps = Set<Linear, Slice, Add, Sub, Mul, Sigmoid, Tanh, Clamp>;

namespace detail {

inline Value gate_of(Builder<Slice> b, Value gates, Int index, Value state) {
  return slice(b, gates, -1, state.size(-1) * index, state.size(-1));
}

/// The gates are input, forget, cell and output.
inline Values lstm_step(Builder<CellOps> b, Value gates, Value memory) {
  const auto gate = [&](Int index) { return gate_of(b, gates, index, memory); };
  const Value kept = mul(b, b.make<Sigmoid>({gate(1)}), memory);
  const Value candidate = b.make<Tanh>({gate(2)});
  const Value cell = add(b, kept, mul(b, b.make<Sigmoid>({gate(0)}), candidate));
  const Value squashed = b.make<Tanh>({cell});
  return {mul(b, b.make<Sigmoid>({gate(3)}), squashed), cell};
}

/// The gates are reset, update and new.
inline Value gru_step(Builder<CellOps> b, Value from_input, Value from_hidden, Value h) {
  Values x, y;
  for (const Int index : {0, 1, 2}) x.push_back(gate_of(b, from_input, index, h));
  for (const Int index : {0, 1, 2}) y.push_back(gate_of(b, from_hidden, index, h));
  const Value reset = b.make<Sigmoid>({add(b, x[0], y[0])});
  const Value update = b.make<Sigmoid>({add(b, x[1], y[1])});
  const Value candidate = b.make<Tanh>({add(b, x[2], mul(b, reset, y[2]))});
  return add(b, candidate, mul(b, update, sub(b, h, candidate)));
}

}  // namespace detail

/// The state after one step of `layer`, whose input has been through its weight and bias already.
inline Values next_state(Builder<CellOps> b, const RecurrentArgs& layer, Value from_input, const Values& state) {
  const Value from_hidden = b.make<Linear>({state[0], layer.hidden_weight, layer.hidden_bias});
  if (layer.cell == "gru") return {detail::gru_step(b, from_input, from_hidden, state[0])};
  const Value gates = add(b, from_input, from_hidden);
  if (layer.cell != "lstm") return {layer.cell == "tanh" ? b.make<Tanh>({gates}) : clamp(b, gates, {0, infinity})};
  Values next = detail::lstm_step(b, gates, state[1]);
  if (layer.projection) next[0] = b.make<Linear>({next[0], *layer.projection});
  return next;
}

}  // namespace lowering
