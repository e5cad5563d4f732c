// A pure dataflow graph. It keeps no order of its own: order() derives one from the outputs.
#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <utility>

#include "node.hpp"

namespace lowering {

struct Output {
  std::string name;
  Value value;
};

/// A buffer that the program updates: it comes in as one input and leaves as one output.
struct State {
  Int input, output;
  LazyTensor initial;
};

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
    auto made = std::make_unique<Node>();
    Node& node = *made;
    node.op_ = &op;
    node.id_ = id_limit();
    node.args_ = std::move(args);
    node.source_ = std::move(source);
    try {
      derive_from_args(node);
    } catch (const Error& error) {
      fail({op.name, ": ", error.what()});
    }
    for (Type& type : node.types_) {
      if (quantization && is_float(type.dtype)) type.quantization = quantization;
    }
    for (Value* slot : node.slots_) link(&node, slot);
    node.first_value_id_ = std::exchange(value_count_, value_count_ + node.types_.length());
    by_op_[op.id].push_back(&node);
    nodes_.push_back(std::move(made));
    return node;
  }

  /// A node like `model`, which may belong to another graph, on other operands and perhaps other arguments.
  const Node& add_like(const Node& model, const Values& operands, std::any args = {},
                       const SharedQuantization& quantization = {}) {
    if (!args.has_value()) args = model.erased_args();
    const List<Value*> slots = detail::operand_slots(model.op().fields(args));
    require(slots.size() == operands.size(), {model.op().name, " takes ", slots.size(), " operands"});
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
    link(nullptr, &outputs_.back().value);
  }

  void set_output(Int index, Value value) {
    require(owns(value), {"an output must be a value of its own graph"});
    Value& slot = outputs_.at(static_cast<std::size_t>(index)).value;
    Node& old = edit(slot.node());
    old.uses_.erase_if([&](const Node::Use& use) { return use.slot == &slot; });
    --old.use_counts_[slot.index()];
    slot = value;
    link(nullptr, &slot);
  }

  void add_state(State state) { states_.push_back(std::move(state)); }

  const Values& inputs() const { return inputs_; }
  const std::string& input_name(Int index) const {
    return std::any_cast<const InputArgs&>(inputs_[index].node().erased_args()).name;
  }
  List<Output> outputs() const { return {outputs_.begin(), outputs_.end()}; }
  Values output_values() const {
    Values values;
    for (const Output& output : outputs_) values.push_back(output.value);
    return values;
  }
  const List<State>& states() const { return states_; }

  /// Above the id of every node so far.
  Int id_limit() const { return nodes_.length(); }
  const Node& node(Int id) const { return *nodes_[id]; }

  /// The living nodes of one op, oldest first.
  Nodes nodes_of(detail::TypeId op) const {
    const auto found = by_op_.find(op);
    if (found == by_op_.end()) return {};
    Nodes living = found->second;
    living.erase_if([](const Node* node) { return !node->alive_; });
    return living;
  }

  /// All living nodes, oldest first.
  Nodes nodes() const {
    Nodes living;
    for (const auto& node : nodes_) {
      if (node->alive_) living.push_back(node.get());
    }
    return living;
  }

  /// The inputs, then what the outputs need, each node after its operands.
  Nodes order() const;

  /// The graphs that its nodes own directly.
  List<Subgraph> subgraphs() const {
    List<Subgraph> all;
    for (const Node* owner : owners_) {
      if (!owner->alive_) continue;
      for (const Subgraph& subgraph : owner->subgraphs_) {
        if (!all.contains(subgraph)) all.push_back(subgraph);
      }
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
      if (use.slot->index() != old.index()) {
        node.uses_.push_back(use);
        continue;
      }
      *use.slot = replacement;
      link(use.user, use.slot);
    }
    node.use_counts_[old.index()] = 0;
  }

  /// Removes `root` if nothing reads it, and so on with its operands. Returns the nodes left with a single reader.
  Nodes erase_if_unused(const Node& root) {
    Nodes lonely;
    for (Nodes pending{&root}; !pending.empty();) {
      Node& node = edit(*pending.back());
      pending.pop_back();
      if (!node.alive_ || node.is_used() || node.is<Input>()) continue;
      node.alive_ = false;
      for (const Value* slot : node.slots_) {
        const Int left = --edit(slot->node()).use_counts_[slot->index()];
        if (left <= 1) (left == 0 ? pending : lonely).push_back(&slot->node());
      }
      if (node.is<Constant>()) std::any_cast<ConstantArgs&>(node.args_).data = {};  // it may hold much memory
    }
    return lonely;
  }

  /// Removes what no output needs. True if there was any.
  bool erase_unused() {
    bool erased = false;
    for (const Node* node : nodes()) {
      erase_if_unused(*node);
      erased = erased || !node->alive_;
    }
    return erased;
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
    if (node.refusal_.empty()) edit(node).refusal_ = reason;
  }

  bool owns(Value value) const {
    return value && value.node().id() < id_limit() && nodes_[value.node().id()].get() == &value.node() &&
           value.node().alive_ && value.index() >= 0 && value.index() < value.node().types().length();
  }

 private:
  Node& edit(const Node& node) { return *nodes_[node.id()]; }

  void link(Node* user, Value* slot) {
    Node& producer = edit(slot->node());
    producer.uses_.push_back({user, slot});
    ++producer.use_counts_[slot->index()];
  }

  void derive_from_args(Node& node) {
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
        node.subgraphs_.push_back(*subgraph);
      }
    }
    node.types_ = node.op_->infer(node.args_);
    for (const Type& type : node.types_) check(type);
    node.slots_ = detail::operand_slots(fields);  // normalizing may have moved them
    node.use_counts_ = Ints::filled(node.types_.length(), 0);
    if (!node.subgraphs_.empty()) owners_.push_back(&node);
  }

  static void check(const Type& type) {
    require(type.rank() <= limits::rank, {"rank ", type.rank(), " is past the limit of ", limits::rank});
    Int elements = 1;
    for (const Size& size : type.shape) {
      require(size.hint() >= 0, {"the shape ", type.shape, " has a negative size"});
      elements = detail::checked_mul(elements, std::max<Int>(size.hint(), 1));
    }
    require(elements <= limits::tensor_elements, {"the shape ", type.shape, " is past the limit of 2^40 elements"});
  }

  List<std::unique_ptr<Node>> nodes_;
  std::unordered_map<detail::TypeId, Nodes> by_op_;
  Int value_count_ = 0, computed_bytes_ = 0;
  Nodes owners_;
  Values inputs_;
  std::deque<Output> outputs_;  // a deque, since uses point into it
  List<State> states_;
};

/// Something of each value of a graph, such as its counterpart in another. References to items stay valid.
template <class Item>
class ValueMap {
 public:
  Item& operator[](Value value) {
    pages_.extend_to(value.id() / page_length + 1);
    List<Item>& page = pages_[value.id() / page_length];
    page.extend_to(page_length);
    return page[value.id() % page_length];
  }

  List<Item> of(const Values& values) {
    List<Item> found;
    for (const Value value : values) found.push_back((*this)[value]);
    return found;
  }

  void set(const Node& node, const List<Item>& results) {
    for (Int index = 0; index < results.length(); ++index) (*this)[node.result(index)] = results[index];
  }

 private:
  static constexpr Int page_length = 64;
  List<List<Item>> pages_;
};

inline Nodes Graph::order() const {
  Nodes ordered;
  List<char> seen = List<char>::filled(id_limit(), 0);
  List<std::pair<const Node*, Int>> stack;  // a node, and the next operand to visit
  const auto visit = [&](Value value) {
    if (std::exchange(seen[value.node().id()], 1) == 0) stack.emplace_back(&value.node(), 0);
  };
  for (const Value root : inputs_ + output_values()) {
    visit(root);
    while (!stack.empty()) {
      const Node* node = stack.back().first;
      if (const Int next = stack.back().second++; next < node->operand_count()) {
        visit(node->operand(next));
      } else {
        ordered.push_back(node);
        stack.pop_back();
      }
    }
  }
  return ordered;
}

/// The nodes of a graph in order(), then those of its subgraphs, however deep.
inline Nodes all_nodes(const Graph& graph) {
  Nodes nodes = graph.order();
  for (const Subgraph& subgraph : graph.subgraphs()) nodes = std::move(nodes) + all_nodes(*subgraph);
  return nodes;
}

/// A named way into a model. Several share one file, and their weights.
struct EntryPoint {
  std::string name;
  const Graph* graph;
};

}  // namespace lowering
