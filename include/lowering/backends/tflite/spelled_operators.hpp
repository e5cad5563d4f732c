// The ops that are one TFLite operator only with some others around it, for operands and results in its own forms.
#pragma once

#include "writer.hpp"

namespace lowering::tflite::detail {

/// RFFT2D on images of one row. Its complex result is taken apart at once.
inline void add_real_fft(Match<RealFft> transform, Writer& w) {
  const Value x = transform->self;
  const Int length = x.size(-1).fixed();
  const Shape rows{floor_div(element_count(x.shape()), length), 1, length}, halves = rows.with(2, length / 2 + 1);
  const int32_t images = w.add_step(Code::Reshape, {w.tensor(x), w.integers({-1, 1, length})}, Type{x.dtype(), rows});
  const int32_t spectra = w.add_step(Code::Rfft2d, {images, w.integers({1, length})}, Type{x.dtype(), halves});
  w.table_of(spectra).type = TensorType::Complex64;
  const int32_t shape = w.add_step(Code::Shape, {w.tensor(x)}, Type{DType::Int32, {x.rank()}},
                                   {ShapeOptions::tag, ShapeOptions{TensorType::Int32}});
  const int32_t shortening = w.integers(Ints::filled(x.rank() - 1, 0) + Ints{length / 2 + 1 - length});
  const int32_t sizes =
      w.add_step(Code::Add, {shape, shortening}, Type{DType::Int32, {x.rank()}}, {AddOptions::tag, AddOptions{}});
  for (const Value result : transform.node().results()) {
    const int32_t part = w.add_step(result.index() == 0 ? Code::Real : Code::Imag, {spectra}, Type{x.dtype(), halves});
    w.add_step(Code::Reshape, {part, sizes}, Indices{w.tensor(result)});
  }
}

/// WHERE gives a column of int64.
inline void add_nonzero(Match<Nonzero> places, Writer& w) {
  const int32_t wide = w.add_step(Code::Where, {w.tensor(places->mask)}, Type{DType::Int64, {places->count, 1}});
  const int32_t column = w.add_step(Code::Cast, {wide}, Type{DType::Int32, {places->count, 1}});
  w.add_step(Code::Reshape, {column, w.integers({-1})}, Indices{w.tensor(places.result())});
}

/// The operator would order equal scores as it likes, so the boxes get scores that fall from the first to the last.
inline void add_nms(Match<Nms> nms, Writer& w) {
  const Size boxes = nms->boxes.size(0);
  const int32_t shape = w.add_step(Code::Shape, {w.tensor(nms->boxes)}, Type{DType::Int32, {2}},
                                   {ShapeOptions::tag, ShapeOptions{TensorType::Int32}});
  const int32_t count =
      w.add_step(Code::Gather, {shape, w.integer(0)}, Type{DType::Int32, {}}, {GatherOptions::tag, GatherOptions{}});
  const int32_t ranks = w.add_step(Code::Range, {count, w.integer(0), w.integer(-1)}, Type{DType::Int32, {boxes}});
  const int32_t scores = w.add_step(Code::Cast, {ranks}, Type{DType::Float32, {boxes}});
  const auto real = [&](double number) { return w.constant(lowering::Tensor::of_scalar(number, DType::Float32)); };
  w.add(nms.node(), Code::NonMaxSuppression,
        {w.tensor(nms->boxes), scores, count, real(Nms::least_suppressed(nms->threshold)), real(0)});
}

/// UNIDIRECTIONAL_SEQUENCE_LSTM keeps its state in variable tensors, from call to call. They are set before it runs,
/// and read after. Both copies are selects on a condition that does not matter, but that ties them to that place in the
/// order, and keeps a runtime from copying a constant only once.
class SequenceLstm {
 public:
  SequenceLstm(Match<Recurrent> layer, Writer& w) : layer_(layer), w_(&w) {}

  void add() const {
    constexpr int32_t absent = -1;
    Indices inputs{w_->tensor(layer_->input)};
    inputs.append(by_gate(*unquantized_data(layer_->input_weight)));
    inputs.append(by_gate(*unquantized_data(layer_->hidden_weight)));
    inputs.append(Indices::filled(3, absent));  // peepholes
    inputs.append(by_gate(bias()));
    inputs.append(Indices::filled(2, absent));  // a projection
    const int32_t before = condition_on(layer_->input);
    Indices variables;
    for (const Value state : layer_->state) {
      variables.push_back(w_->add_step(Code::SelectV2, {before, w_->tensor(state), w_->tensor(state)}, state.type()));
      w_->table_of(variables.back()).is_variable = true;
    }
    w_->add_step(Code::SequenceLstm, inputs + variables + Indices::filled(4, absent),
                 Indices{w_->tensor(layer_.result())},
                 {SequenceLstmOptions::tag, SequenceLstmOptions{Activation::Tanh, {}, true}});
    std::optional<int32_t> after;
    for (const Value last : layer_.node().results().from(1)) {
      if (last.use_count() == 0) continue;
      if (!after) after = condition_on(layer_.result());
      const int32_t variable = variables[last.index() - 1];
      w_->add_step(Code::SelectV2, {*after, variable, variable}, Indices{w_->tensor(last)});
    }
  }

 private:
  Indices by_gate(const LazyTensor& data) const {
    const Ints shape = data.shape().with(0, data.shape()[0] / 4), zeros = Ints::filled(shape.length(), 0);
    Indices parts;
    for (const Int gate : iota(4))
      parts.push_back(
          w_->constant(data.sliced(zeros.with(0, gate * shape[0]), shape, Ints::filled(shape.length(), 1))));
    return parts;
  }

  LazyTensor bias() const {
    lowering::Tensor total(DType::Float32, {layer_->input_weight.size(0).fixed()});
    for (const OptionalValue& each : {layer_->input_bias, layer_->hidden_bias}) {
      const Reals terms = each ? unquantized_data(*each)->load().reals() : Reals{};
      for (Int i = 0; i < terms.length(); ++i) total.set_real(i, total.real(i) + terms[i]);
    }
    return total;
  }

  int32_t condition_on(Value sequence) const {
    const int32_t first =
        w_->add_step(Code::Slice, {w_->tensor(sequence), w_->integers({0, 0, 0}), w_->integers({1, 1, 1})},
                     Type{DType::Float32, {1, 1, 1}});
    const int32_t cell = w_->add_step(Code::Reshape, {first, w_->integers({1, 1})}, Type{DType::Float32, {1, 1}});
    return w_->add_step(Code::NotEqual, {cell, cell}, Type{DType::Bool, {1, 1}});
  }

  Match<Recurrent> layer_;
  Writer* w_;
};

}  // namespace lowering::tflite::detail
