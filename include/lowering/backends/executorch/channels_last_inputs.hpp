// The runtime copies an input's bytes without a look at their order. An app hands over what the program was exported
// with, so an input whose example lay channels last is declared, and read, in that order.
#pragma once

#include "../../../passes/common.hpp"

namespace lowering {

/// An input of rank 4 with its channels last. Its bytes lie so already, and nothing else may read it.
struct ChannelsLastInput {
  using Args = UnaryArgs;
  static constexpr bool moves_data = true;

  static Type infer(const Args& args) { return Permute::infer({args.self, detail::to_channels_last(4)}); }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    return Permute::evaluate({args.self, detail::to_channels_last(4)}, e);
  }
};

/// Whether the file declares an input so.
inline bool is_read_channels_last(Value input) {
  const Nodes users = input.node().users();
  return !users.empty() && users[0]->is<ChannelsLastInput>();
}

struct TakeInputsAsExported {
  using emits = Set<ChannelsLastInput, Permute, SameOps>;
  using never_adds = Set<AnyForm>;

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

}  // namespace lowering
