// Forms of the norms.
#pragma once

#include <range/v3/algorithm/all_of.hpp>

#include "all.hpp"

namespace lowering {

/// The kernels of RMS norm take a weight, rank 3 or 4, and the last axis alone.
struct IrregularRmsNorm : Form<RmsNorm> {
  static bool matches(Match<RmsNorm> norm) {
    return !norm->weight || norm->normalized_shape.size() != 1 || norm->input.rank() < 3 || norm->input.rank() > 4;
  }
};

/// An op on float16 whose sums, squares or epsilon do not fit in it. PyTorch computes these in float32 too.
struct HalfStatistics : Form<AnyOp> {
  using Ops =
      Set<LayerNorm, RmsNorm, GroupNorm, InstanceNorm, Softmax, MeanDim, Sum, Var, CumSum, CDist, AdaptiveAvgPool2d>;
  static bool may_be_in(std::type_identity<HalfStatistics>, const Graph& graph) {
    return graph.ever_had(DType::Float16);
  }
  static bool matches(const Node& node) {
    if (node.operand_count() == 0 || node.operand(0).dtype() != DType::Float16) return false;
    return is_any<Ops>(node) || (node.is<BatchNorm>() && !has_modest_terms(*Match<BatchNorm>(node)));
  }

 private:
  /// Whether x * gain + shift is as good in float16 as the norm. Only so can it be folded into a layer.
  static bool has_modest_terms(const BatchNormArgs& norm) {
    const Values parameters{norm.running_mean, norm.running_var, norm.weight.value_or(norm.running_mean)};
    if (!ranges::all_of(parameters, &unquantized_data)) return false;
    const Tensor means = unquantized_data(parameters[0])->load(), variances = unquantized_data(parameters[1])->load();
    const Tensor weights = unquantized_data(parameters[2])->load();
    for (Int i = 0; i < means.count(); ++i) {
      const double spread = std::sqrt(variances.real(i) + norm.eps),
                   gain = std::abs(norm.weight ? weights.real(i) : 1) / spread;
      const bool is_modest = std::abs(means.real(i)) < 16 * spread && gain < 0x1p10 && spread < 0x1p10;
      if (!is_modest) return false;
    }
    return true;
  }
};

}  // namespace lowering
