// What rounding costs a weight, measured on some of its rows: the sum of the errors, over that of the magnitudes.
//
// Squares would hide the case that matters, where one outlier is kept and leaves all its neighbours at zero.
#pragma once

#include "../shared/scales.hpp"

namespace lowering {

namespace detail {

/// int4 in blocks of 32 costs normally distributed weights 9%, and language models fall apart from about 15% on.
inline constexpr double bearable_loss = 0.12;

/// Evenly spread over the first axis.
inline LazyTensor some_rows(const LazyTensor& weight) {
  constexpr Int enough = 4096;  // elements
  const Ints& shape = weight.shape();
  const Int rows = std::clamp<Int>(enough / (weight.count() / shape[0]), std::min<Int>(shape[0], 4), shape[0]);
  const Ints ones = Ints::filled(shape.length(), 1);
  return weight.sliced(Ints::filled(shape.length(), 0), shape.with(0, rows), ones.with(0, shape[0] / rows));
}

inline double rounding_loss(const Tensor& exact, const Tensor& rounded) {
  double error = 0, magnitude = 0;
  for (Int i = 0; i < exact.count(); ++i) {
    error += std::abs(rounded.real(i) - exact.real(i));
    magnitude += std::abs(exact.real(i));
  }
  return magnitude > 0 ? error / magnitude : 0;
}

inline double loss_in_int4_blocks(const LazyTensor& matrix, Int block) {
  const LazyTensor rows = some_rows(matrix);
  const auto [integers, scales] = in_int4_blocks(rows, block);
  return rounding_loss(rows.load(), times_scales(integers.load(), scales.load()));
}

}  // namespace detail

/// Warns of the weights that a pass before it has rounded too coarsely.
struct NoteRoundingLoss {
  using emits = Set<>;
  using prefers = Set<WeightsQuantized, DynamicallyQuantized, TypesAssigned>;
  using establishes = Set<RoundingLossNoted>;

  PassResult operator()(Graph& graph) const {
    Int count = 0;
    double worst = 0;
    const Node* sufferer = nullptr;
    for (const Node* node : graph.nodes_of<Constant>()) {
      const double loss = loss_of(Match<Constant>(*node)->data);
      if (!(loss > detail::bearable_loss)) continue;
      ++count;
      if (loss > worst) sufferer = node;
      worst = std::max(worst, loss);
    }
    if (sufferer == nullptr) return {};
    const bool is_int4 = Match<Constant>(*sufferer)->data.dtype() == DType::Int4;
    const std::string module = sufferer->source() ? sufferer->source()->module : "";
    return {false,
            {detail::text({"warning: rounding changes ", count, " of the weights by more than ",
                           std::lround(detail::bearable_loss * 100), "%, and one of ", sufferer->result().shape(),
                           module.empty() ? "" : " in ", module, " by ", std::lround(worst * 100),
                           "%; check the model's results", is_int4 ? ", or use dynamic-int4 or weights-int8" : ""})}};
  }

 private:
  /// Such a constant still views its floats, and rounds them on the way out.
  static double loss_of(const LazyTensor& data) {
    constexpr Int most = 1 << 16;  // elements
    const bool is_rounded = is_float(data.view().stored) && bits_of(data.dtype()) < bits_of(data.view().stored);
    if (!is_rounded || data.count() < 1024 || data.view().sizes != data.shape()) return 0;
    const LazyTensor rows = detail::some_rows(data);
    return detail::rounding_loss(rows.rounded(DType::Float32).load_first(most), rows.load_first(most));
  }
};

}  // namespace lowering
