// The runtime copies an input's bytes without a look at their order, and an app hands over what the program was
// exported with.
#pragma once

#include <lowering/formats/executorch/channels_last_inputs.hpp>

#include "../../../passes/common.hpp"

namespace lowering {

/// Reads an input with its channels last if its example lay so.
struct TakeInputsAsExported {
  using emits = Set<ChannelsLastInput, Permute, SameOps>;
  using never_adds = Set<AnyForm>;
  static constexpr Stage stage = Stage::Delegate;
  static constexpr bool is_safeguard = true;

  PassResult run_on_program(Graph& graph) const {
    const List<std::string>& names = graph.provenance().channels_last_inputs;
    if (names.empty()) return {};
    const Ints order = detail::to_channels_last(4);
    const auto take_input = [&](Graph& copy, Int i) {
      const Type& type = graph.inputs()[i].type();
      const Value input = copy.add_input(graph.input_name(i), type);
      if (!names.contains(graph.input_name(i))) return input;
      const Builder<emits> b(copy);
      return b.make<Permute>({b.make<ChannelsLastInput>({input}, type.quantization), inverse(order)},
                             type.quantization);
    };
    const auto skip_way_back = [&](Graph& copy, const Node& node, const Values& operands) {
      const bool undoes = node.is<Permute>() && Match<Permute>(node)->dims == order &&
                          made_by<Input>(node.operand(0)) && made_by<Permute>(operands[0]) &&
                          node.result().use_count() == node.users().length();
      return undoes ? Values{operands[0].node().operand(0)} : detail::copy_node(copy, node, operands);
    };
    graph = detail::copy_graph(graph, {.input = take_input, .node = skip_way_back});
    Provenance provenance = graph.provenance();
    provenance.channels_last_inputs = {};
    graph.set_provenance(std::move(provenance));
    return {true};
  }
};

LOWERING_PASSES(TakeInputsAsExported)

}  // namespace lowering
