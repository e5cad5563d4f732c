#pragma once

#include <lowering/calibration/rounding_loss.hpp>

namespace lowering {

/// Warns of the weights that a pass before it has rounded too coarsely.
struct NoteRoundingLoss {
  using emits = Set<>;
  using prefers = Set<TypesAssigned, Ran<QuantizeWeights, QuantizeDynamically>>;

  static bool is_wanted(const Setup& setup) { return setup.rounds(); }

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
