// A pure dataflow graph. It keeps no order of its own: order() derives one from the outputs.
//
// Any number of threads may read one graph, as long as none changes it.
#pragma once

#include <array>
#include <string>
#include <utility>

#include "../support/dictionary.hpp"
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
  List<ExampleInput> examples = {};  ///< for a program with int64 or float64, if its archive has them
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
                  const SharedQuantization& quantization = {}) {
    require(id_limit() < limits::nodes, {"the graph is past the limit of ", limits::nodes, " nodes"});
    if (id_limit() == chunks_.length() * chunk_length) chunks_.push_back(std::make_unique<Chunk>());
    Node& node = at(id_limit());
    node.op_ = &op;
    node.id_ = id_limit();
    node.args_ = std::move(args);
    node.source_ = std::move(source);
    try {
      derive_from_args(node);
    } catch (const detail::OutOfReach& error) {
      detail::fail_with<detail::OutOfReach>({op.name, ": ", error.what()});
    } catch (const Error& error) {  // not a Refusal: a rule that makes a malformed node has a bug
      detail::fail_with<Error>({op.name, ": ", error.what()});
    }
    for (Type& type : node.types_) {
      if (quantization && is_float(type.dtype)) type.quantization = quantization;
      note_in_census(type);
    }
    sketches_.push_back({kind_of(op), producers_.length(), node.operand_count()});
    producers_.extend_to(producers_.length() + node.operand_count());
    for (Int i = 0; i < node.operand_count(); ++i) link({&node, i}, node.operand(i));
    node.first_value_id_ = std::exchange(value_count_, value_count_ + node.types_.length());
    if (node.is<DefineSize>()) size_definitions_.push_back(node.result());
    if (node.is<FailIf>()) checks_.push_back(node.result());
    return node;
  }

  /// A node like `model`, which may belong to another graph, on other operands and perhaps other arguments.
  const Node& add_like(const Node& model, const Values& operands, std::any args = {},
                       const SharedQuantization& quantization = {}) {
    if (!args.has_value()) args = model.erased_args();
    const List<Value*> slots = detail::operand_slots(model.op().fields(args));
    if (slots.size() != operands.size())
      detail::fail_with<Error>({model.op().name, " takes ", slots.size(), " operands"});
    for (Int i = 0; i < slots.length(); ++i) *slots[i] = operands[i];
    const Node& node = add(model.op(), std::move(args), model.source(), quantization);
    refuse(node, model.refusal());
    return node;
  }

  Value add_input(std::string name, Type type) {
    inputs_.push_back(add(op_info<Input>, InputArgs{std::move(name), {std::move(type)}}).result());
    return inputs_.back();
  }

  void add_output(Value value, std::string name = {}) {
    require(owns(value), {"an output must be a value of its own graph"});
    outputs_.push_back({name.empty() ? "output_" + std::to_string(outputs_.size()) : std::move(name), value});
    link({nullptr, outputs_.length() - 1}, value);
  }

  void set_output(Int index, Value value) {
    require(owns(value), {"an output must be a value of its own graph"});
    require(index >= 0 && index < outputs_.length(), {"the graph has no output ", index});
    const Value old = outputs_[index].value;
    Node& producer = edit(old.node());
    producer.uses_.erase_if([&](const Node::Use& use) { return use.user == nullptr && use.position == index; });
    --producer.use_counts_[old.index()];
    link({nullptr, index}, value);
  }

  /// Replaces all outputs at once. That takes linear time, even where many outputs are one value.
  void set_outputs(const Values& values) {
    require(values.size() == outputs_.size(), {"the graph has ", outputs_.size(), " outputs"});
    for (const Value value : values) require(owns(value), {"an output must be a value of its own graph"});
    List<char> is_unlinked;  // by node
    for (const Value old : output_values()) {
      Node& producer = edit(old.node());
      --producer.use_counts_[old.index()];
      while (is_unlinked.length() <= producer.id()) is_unlinked.push_back(0);
      if (std::exchange(is_unlinked[producer.id()], 1) == 0)
        producer.uses_.erase_if([](const Node::Use& use) { return use.user == nullptr; });
    }
    for (Int i = 0; i < values.length(); ++i) link({nullptr, i}, values[i]);
  }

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
  void erase_size_definition(Value definition) {
    size_definitions_ = size_definitions_.dropping(size_definitions_.index_of(definition));
    erase_if_unused(definition.node());
  }

  /// The results of its FailIf nodes, oldest first.
  const Values& checks() const { return checks_; }

  /// Removes the FailIf nodes that `is_unwanted` picks, and what only they needed. True if there was any.
  bool erase_checks(detail::Callback<bool(const Node&)> is_unwanted) {
    Values unwanted;
    for (const Value check : std::exchange(checks_, {}))
      (is_unwanted(check.node()) ? unwanted : checks_).push_back(check);
    for (const Value check : unwanted) erase_from(check.node());
    return !unwanted.empty();
  }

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

  Ints ids_of_any(const List<detail::TypeId>& ops) const {
    List<char> is_wanted;
    for (const detail::TypeId op : ops) {
      const Int* kind = kinds_.find(static_cast<Int>(op));
      if (kind == nullptr) continue;
      is_wanted.extend_to(kinds_.length());
      is_wanted[*kind] = 1;
    }
    return is_wanted.empty() ? Ints{} : ids_of_kinds(is_wanted);
  }

  /// The inputs, then what the size definitions, the checks and the outputs need, each node after its operands.
  Nodes order() const;

  /// The graphs that its nodes own directly.
  List<Subgraph> subgraphs() const {
    List<Subgraph> all;
    for (const Owned& each : owned_) {
      if (each.living_owners > 0) all.push_back(each.graph);
    }
    return all;
  }

  /// Makes every reader of `old` read `replacement`, which must not depend on `old`.
  void replace(Value old, Value replacement) {
    require(owns(old) && owns(replacement), {"a replacement must be a value of the same graph"});
    if (old == replacement) return;
    Node& node = edit(old.node());
    for (const Node::Use& use : std::exchange(node.uses_, {})) {
      if (use.user != nullptr && !use.user->alive_) continue;
      slot_of(use) == old ? link(use, replacement) : node.uses_.push_back(use);
    }
    node.use_counts_[old.index()] = 0;
  }

  /// Removes `root` if nothing reads it, and so on with its operands. Returns the nodes left with a single reader.
  Nodes erase_if_unused(const Node& root) { return root.is<FailIf>() ? Nodes{} : erase_from(root); }

  /// Removes what no output needs. True if there was any.
  bool erase_unused() {
    bool any = false;
    for (const Node* node : nodes()) {
      erase_if_unused(*node);
      any = any || !node->alive_;
    }
    return any;
  }

  /// Throws once too much was computed. Small constants are bounded by the limit on nodes, and rules still need them.
  void count_computed(Int bytes) {
    constexpr Int small = 64;
    if (bytes <= small) return;
    require(bytes <= limits::computed_bytes - computed_bytes_,
            {"the constants computed for the program are past the limit of ", limits::computed_bytes, " bytes"});
    computed_bytes_ += bytes;
  }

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

  void note_in_census(const Type& type) {
    census_.dtypes |= bit_of(type.dtype);
    census_.highest_rank = std::max(census_.highest_rank, type.rank());
    if (type.quantization) census_.has_quantized_types = true;
    if (type.shape.contains(0)) census_.has_empty_tensors = true;
  }

  Nodes erase_from(const Node& root) {
    Nodes lonely;
    for (Nodes pending{&root}; !pending.empty();) {
      Node& node = edit(*pending.back());
      pending.pop_back();
      if (!node.alive_ || node.is_used() || node.is<Input>()) continue;
      if (node.is<DefineSize>() && size_definitions_.contains(node.result())) continue;
      node.alive_ = false;
      sketches_[node.id()].kind = erased;
      for (const Subgraph& subgraph : node.subgraphs()) --living_owners_of(subgraph);
      for (const Value* slot : node.slots_) {
        edit(slot->node()).note_dead_use();
        const Int left = --edit(slot->node()).use_counts_[slot->index()];
        if (left <= 1) (left == 0 ? pending : lonely).push_back(&slot->node());
      }
      if (node.is<Constant>()) std::any_cast<ConstantArgs&>(node.args_).data = {};  // it may hold much memory
    }
    return lonely;
  }

  Int& living_owners_of(const Subgraph& subgraph) {
    if (places_in_owned_.insert(subgraph.get(), owned_.length())) owned_.push_back({subgraph, 0});
    return owned_[places_in_owned_[subgraph.get()]].living_owners;
  }

  Int kind_of(const OpInfo& op) {
    op_bits_ |= detail::bit_of(op.id);
    const auto key = static_cast<Int>(op.id);
    if (const Int* kind = kinds_.find(key)) return *kind;
    if (op.id == detail::type_id<Constant>) kind_of_constants_ = kinds_.length();
    kinds_.insert(key, kinds_.length());
    return kinds_.length() - 1;
  }

  Ints ids_of_kinds(const List<char>& is_wanted) const {
    Ints found;
    for (Int id = 0; id < id_limit(); ++id) {
      const Int kind = sketches_[id].kind;
      if (kind != erased && is_wanted[kind] != 0) found.push_back(id);
    }
    return found;
  }

  Node& at(Int id) const { return chunks_[id / chunk_length]->data()[id % chunk_length]; }
  Node& edit(const Node& node) { return at(node.id()); }

  Value& slot_of(Node::Use use) {
    return use.user != nullptr ? *use.user->slots_[use.position] : outputs_[use.position].value;
  }

  void link(Node::Use use, Value value) {
    slot_of(use) = value;
    if (use.user != nullptr) producers_[sketches_[use.user->id()].first_producer + use.position] = value.node().id();
    Node& producer = edit(value.node());
    producer.uses_.push_back(use);
    ++producer.use_counts_[value.index()];
  }

  void derive_from_args(Node& node) {
    node.extras_.reset();  // a node that failed here leaves its place to the next
    const Fields fields = node.fields();
    for (const Value* slot : detail::operand_slots(fields)) {
      if (owns(*slot)) continue;
      detail::require_operands(fields);
      fail({"an operand is not of this graph"});
    }
    for (const Field& field : fields) {
      require(!field.as<Operand>() && !field.as<std::optional<Operand>>(),
              {"'", field.name, "' must be a Value or a Scalar"});
      if (const auto* subgraph = field.as<Subgraph>()) {
        require(*subgraph != nullptr, {"the subgraph '", field.name, "' is missing"});
        node.own_extras().subgraphs.push_back(*subgraph);
      }
    }
    node.types_ = node.op_->infer(node.args_);
    for (const Type& type : node.types_) check(type);
    node.slots_ = detail::operand_slots(fields);  // normalizing may have moved them
    node.use_counts_.extend_to(node.types_.length());
    for (const Subgraph& subgraph : node.subgraphs()) ++living_owners_of(subgraph);
  }

  static void check(const Type& type) {
    detail::require_in_reach(type.rank() <= limits::rank,
                             {"rank ", type.rank(), " is past the limit of ", limits::rank});
    Int elements = 1;
    for (const Size& size : type.shape) {
      require(size.in_example() >= 0, {"the shape ", type.shape, " has a negative size"});
      elements = detail::checked_mul(elements, std::max<Int>(size.in_example(), 1));
    }
    detail::require_in_reach(elements <= limits::tensor_elements,
                             {"the shape ", type.shape, " is past the limit of 2^40 elements"});
  }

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

inline Nodes Graph::order() const {
  Nodes ordered;
  List<char> seen = List<char>::filled(id_limit(), 0);
  struct Visit {
    Int id, next_operand;
  };
  List<Visit> stack;
  const auto visit = [&](Int id) {
    if (std::exchange(seen[id], 1) == 0) stack.push_back({id, 0});
  };
  for (const Value root : inputs_ + size_definitions_ + checks_ + output_values()) {
    visit(root.node().id());
    while (!stack.empty()) {
      const Sketch& sketch = sketches_[stack.back().id];
      if (const Int next = stack.back().next_operand++; next < sketch.operand_count) {
        visit(producers_[sketch.first_producer + next]);
      } else {
        ordered.push_back(&at(stack.back().id));
        stack.pop_back();
      }
    }
  }
  return ordered;
}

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

}  // namespace lowering
