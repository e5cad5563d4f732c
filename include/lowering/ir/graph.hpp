// A pure dataflow graph. It keeps no order of its own: order() derives one from the outputs.
//
// Any number of threads may read one graph, as long as none changes it.
#pragma once

#include <array>
#include <lowering/support/dictionary.hpp>
#include <string>
#include <utility>

#include "node.hpp"

namespace lowering {

/// A value that a graph returns, under its name.
struct Output {
  std::string name;
  Value value;
};

/// A buffer that the program updates: it comes in as one input and leaves as one output.
struct State {
  Int input, output;
  LazyTensor initial;
};

/// What an input was when the program was exported.
struct ExampleInput {
  std::string name;
  LazyTensor data;
};

/// What a program brings from its archive beside its nodes. Copies of the graph keep it.
struct Provenance {
  List<std::string> guards = {};     ///< what the export assumed of the sizes that are still dynamic
  List<std::string> notes = {};      ///< what the graph leaves out of the program
  List<SharedStorage> weights = {};  ///< to verify before a file appears, even if they were folded away
  List<std::string> buffers = {};    ///< for each state, its name in the module; the export may have given it another
  List<ExampleInput> examples = {};  ///< if its archive has them
  List<std::string> channels_last_inputs = {};  ///< those whose example lay in memory with its channels last
};

/// A program: nodes, and the inputs and outputs that a caller sees.
class Graph {
 public:
  Graph() = default;
  Graph(Graph&&) = default;
  Graph& operator=(Graph&&) = default;
  Graph(const Graph&) = delete;  // clone() does that, subgraphs included
  Graph& operator=(const Graph&) = delete;

  /// Checks the arguments and infers the result types. `quantization` applies to the float results.
  const Node& add(const OpInfo& op, std::any args, SharedSource source = {},
                  const SharedQuantization& quantization = {});

  /// A node like `model`, which may belong to another graph, on other operands and perhaps other arguments.
  const Node& add_like(const Node& model, const Values& operands, std::any args = {},
                       const SharedQuantization& quantization = {});

  Value add_input(std::string name, Type type);

  void add_output(Value value, std::string name = {});

  void set_output(Int index, Value value);

  /// Replaces all outputs at once. That takes linear time, even where many outputs are one value.
  void set_outputs(const Values& values);

  void add_state(State state) { states_.push_back(std::move(state)); }

  const Values& inputs() const { return inputs_; }
  const std::string& input_name(Int index) const { return inputs_[index].node().args<InputArgs>().name; }
  List<Output> outputs() const { return outputs_; }
  Values output_values() const {
    Values values;
    for (const Output& output : outputs_) values.push_back(output.value);
    return values;
  }
  const List<State>& states() const { return states_; }

  /// The results of its DefineSize nodes, oldest first.
  const Values& size_definitions() const { return size_definitions_; }

  /// Removes a DefineSize node. Call it only once nothing mentions its symbol.
  void erase_size_definition(Value definition);

  /// The results of its FailIf nodes, oldest first.
  const Values& checks() const { return checks_; }

  /// Removes the FailIf nodes that `is_unwanted` picks, and what only they needed. True if there was any.
  bool erase_checks(detail::Callback<bool(const Node&)> is_unwanted);

  const Provenance& provenance() const { return provenance_; }
  void set_provenance(Provenance provenance) { provenance_ = std::move(provenance); }

  // Of all the values that it has had. What looks for something else need not touch the nodes.

  bool ever_had_quantized_types() const { return census_.has_quantized_types; }
  bool ever_had_empty_tensors() const { return census_.has_empty_tensors; }
  bool ever_had(DType dtype) const { return (census_.dtypes & bit_of(dtype)) != 0; }
  Int highest_rank_ever() const { return census_.highest_rank; }

  /// Whether all of a node's operands are constants. It answers without touching the nodes, which is faster.
  bool reads_only_constants(const Node& node) const {
    const Sketch& sketch = sketches_[node.id()];
    for (Int i = 0; i < sketch.operand_count; ++i) {
      if (sketches_[producers_[sketch.first_producer + i]].kind != kind_of_constants_) return false;
    }
    return true;
  }

  /// A number that is higher than the id of every node so far.
  Int id_limit() const { return sketches_.length(); }
  const Node& node(Int id) const { return at(id); }

  /// The living nodes, oldest first.
  Nodes nodes() const { return nodes_at(ids()); }

  /// The ids of the living nodes. Listing them does not touch the nodes.
  Ints ids() const { return ids_of_kinds(List<char>::filled(kinds_.length(), 1)); }

  Nodes nodes_at(const Ints& ids) const {
    Nodes found;
    found.reserve(ids.length());
    for (const Int id : ids) found.push_back(&at(id));
    return found;
  }

  /// The living nodes of one op.
  template <class Op>
  Nodes nodes_of() const {
    Nodes found = nodes_of_any({detail::type_id<Op>});
    if constexpr (detail::is_local<Op>) found.erase_if([](const Node* node) { return !node->is<Op>(); });
    return found;
  }

  /// Whether the graph may have a node of the op. It is false only if the graph never had one.
  bool may_have(detail::TypeId op) const { return (op_bits_ & detail::bit_of(op)) != 0; }

  /// The living nodes of these ops. If the graph never had one, the call costs nothing.
  Nodes nodes_of_any(const List<detail::TypeId>& ops) const { return nodes_at(ids_of_any(ops)); }

  Ints ids_of_any(const List<detail::TypeId>& ops) const;

  /// The inputs, then what the size definitions, the checks and the outputs need, each node after its operands.
  Nodes order() const;

  /// The graphs that its nodes own directly.
  List<Subgraph> subgraphs() const;

  /// Makes every reader of `old` read `replacement`, which must not depend on `old`.
  void replace(Value old, Value replacement);

  /// Removes `root` if nothing reads it, and so on with its operands. Returns the nodes left with a single reader.
  Nodes erase_if_unused(const Node& root) { return root.is<FailIf>() ? Nodes{} : erase_from(root); }

  /// Removes what no output needs. True if there was any.
  bool erase_unused();

  /// Throws once too much was computed. Small constants are bounded by the limit on nodes, and rules still need them.
  void count_computed(Int bytes);

  /// Records why a node cannot be converted. The first reason stays.
  void refuse(const Node& node, const std::string& reason) {
    if (!reason.empty() && node.refusal().empty()) edit(node).own_extras().refusal = reason;
  }

  bool owns(Value value) const {
    return value && value.node().id() < id_limit() && &at(value.node().id()) == &value.node() && value.node().alive_ &&
           value.index() >= 0 && value.index() < value.node().types().length();
  }

 private:
  static constexpr Int chunk_length = 16;
  using Chunk = std::array<Node, chunk_length>;

  /// What walks over the whole graph need of a node. Unlike the nodes, these fit in cache.
  struct Sketch {
    Int kind;
    Int first_producer, operand_count;
  };
  static constexpr Int erased = -1;

  struct Owned {
    Subgraph graph;
    Int living_owners;
  };

  struct Census {
    unsigned dtypes = 0;
    Int highest_rank = 0;
    bool has_quantized_types = false, has_empty_tensors = false;
  };

  static unsigned bit_of(DType dtype) { return 1U << static_cast<unsigned>(dtype); }

  void note_in_census(const Type& type);

  Nodes erase_from(const Node& root);

  Int& living_owners_of(const Subgraph& subgraph);

  Int kind_of(const OpInfo& op);

  Ints ids_of_kinds(const List<char>& is_wanted) const;

  Node& at(Int id) const { return chunks_[id / chunk_length]->data()[id % chunk_length]; }
  Node& edit(const Node& node) { return at(node.id()); }

  Value& slot_of(Node::Use use) {
    return use.user != nullptr ? *use.user->slots_[use.position] : outputs_[use.position].value;
  }

  void link(Node::Use use, Value value);

  void derive_from_args(Node& node);

  static void check(const Type& type);

  std::uint64_t op_bits_ = 0;  // a quick filter on kinds_
  List<std::unique_ptr<Chunk>> chunks_;
  detail::Dictionary<Int, Int> kinds_;  // a small number for the id of each op that it has had
  List<Sketch> sketches_;               // by id
  Ints producers_;                      // the id behind each operand of each node
  Int value_count_ = 0, computed_bytes_ = 0;
  Int kind_of_constants_ = erased;
  Census census_;
  List<Owned> owned_;
  detail::Dictionary<const void*, Int> places_in_owned_;
  Values inputs_, size_definitions_, checks_;
  List<Output> outputs_;
  List<State> states_;
  Provenance provenance_;
};

/// The nodes of a graph in order(), then those of its subgraphs, however deep.
inline Nodes all_nodes(const Graph& graph) {
  Nodes nodes = graph.order();
  for (const Subgraph& subgraph : graph.subgraphs()) nodes.append(all_nodes(*subgraph));
  return nodes;
}

/// A named way into a model. Several share one file, and their weights.
struct EntryPoint {
  std::string name;
  const Graph* graph;
};

LOWERING_LISTS(Int, double, char, std::byte, std::string, Size, Type, Tensor, Value, OptionalValue, const Node*)

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "graph-inl.hpp"
#endif
