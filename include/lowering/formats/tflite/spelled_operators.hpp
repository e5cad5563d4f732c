// The ops that are one TFLite operator only with some others around it, for operands and results in its own forms.
#pragma once

#include "writer.hpp"

namespace lowering::detail::tflite {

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
  // LiteRT joins and gathers sizes before the call, but would add them only during it.
  const int32_t all =
      w.add_step(Code::Concatenation, {shape, w.integers({length / 2 + 1})}, Type{DType::Int32, {x.rank() + 1}},
                 {ConcatenationOptions::tag, ConcatenationOptions{}});
  const int32_t sizes = w.add_step(Code::Gather, {all, w.integers(iota(x.rank() - 1) + Ints{x.rank()})},
                                   Type{DType::Int32, {x.rank()}}, {GatherOptions::tag, GatherOptions{}});
  for (const Value result : transform.node().results()) {
    const int32_t part = w.add_step(result.index() == 0 ? Code::Real : Code::Imag, {spectra}, Type{x.dtype(), halves});
    w.add_step(Code::Reshape, {part, sizes}, Indices{w.tensor(result)});
  }
}

/// The kernel has no int64, so it gets each of those as two int32.
inline void add_bitwise_xor(Match<BitwiseXor> bits, Writer& w) {
  Indices operands = w.tensors({bits->self, bits->other});
  if (bits->self.dtype() != DType::Int64)
    return w.add_step(Code::BitwiseXor, operands, Indices{w.tensor(bits.result())});
  const Type halves{DType::Int32, {bits->self.size(0), 2}};
  for (int32_t& each : operands) each = w.add_step(Code::Bitcast, {each}, halves);
  w.add_step(Code::Bitcast, {w.add_step(Code::BitwiseXor, operands, halves)}, Indices{w.tensor(bits.result())});
}

/// WHERE gives a column of int64.
inline void add_nonzero(Match<Nonzero> places, Writer& w) {
  const int32_t wide = w.add_step(Code::Where, {w.tensor(places->mask)}, Type{DType::Int64, {places->count, 1}});
  const int32_t column = w.add_step(Code::Cast, {wide}, Type{DType::Int32, {places->count, 1}});
  w.add_step(Code::Reshape, {column, w.integers({-1})}, Indices{w.tensor(places.result())});
}

/// SCATTER_ND takes its indices as a column, and adds up where they repeat. The segment operators would size their
/// result during the call, which keeps XNNPACK from the whole graph.
inline void add_segment_sum(Match<SegmentSum> sums, Writer& w) {
  const Type column{DType::Int32, {sums->index.size(0), 1}};
  const int32_t index = w.add_step(Code::Reshape, {w.tensor(sums->index), w.integers({-1, 1})}, column);
  w.add(sums.node(), Code::ScatterNd, {index, w.tensor(sums->self), w.tensor(sums->sizes)});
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

}  // namespace lowering::detail::tflite
