// Stores the weights of layers, and embedding tables, in fewer bits. The arithmetic stays in float, so it needs no
// samples.
#pragma once

#include "scales.hpp"

namespace lowering {

struct QuantizeWeights {
  using emits = Set<WidenWeights>;

  DType storage = DType::Int8;  ///< Int8 or Int4, by channel; or Float16

  PassResult operator()(Graph& graph) const {
    PassResult result;
    for (const Node* node : graph.nodes_of(detail::type_id<Constant>)) {
      constexpr Int worth_it = 1024;  // elements
      const Value weight = node->result();
      const LazyTensor* data = constant_data(weight);
      const std::optional<Int> axis = channel_axis(weight);
      if (data == nullptr || data->dtype() != DType::Float32 || data->count() < worth_it || !axis) continue;
      graph.replace(weight, smaller(Builder<emits>(graph, node->users()[0]->source()), *data, *axis));
      graph.erase_if_unused(*node);
      result.changed = true;
    }
    return result;
  }

 private:
  static std::optional<Int> channel_axis(Value weight) {
    for (const Node* user : weight.node().users()) {
      if (user->is<Gather>() && weight.rank() == 2) return Match<Gather>(*user)->dim;
      if (detail::weight_channel_axis(*user) && user->operand(1) == weight) return detail::weight_channel_axis(*user);
    }
    return std::nullopt;
  }

  Value smaller(Builder<emits> b, const LazyTensor& data, Int axis) const {
    if (storage != DType::Float16) return detail::quantized_weight(b, data, axis, storage);
    const Reals peaks = detail::channel_peaks(data.reshaped({1, data.count()}), 0);
    require(peaks[0] <= highest_of(storage), {"a weight of ", peaks[0], " does not fit in float16; use weights-int8"});
    return b.make<WidenWeights>({b.constant(data.rounded(storage))});
  }
};

}  // namespace lowering
