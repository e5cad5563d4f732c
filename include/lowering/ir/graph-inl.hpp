// How a graph links, orders and erases its nodes.
#pragma once

#include "graph.hpp"

namespace lowering {

LOWERING_INLINE const Node& Graph::add(const OpInfo& op, std::any args, SharedSource source,
                                       const SharedQuantization& quantization) {
  require(id_limit() < limits::nodes, {"the graph is past the limit of ", limits::nodes, " nodes"});
  if (id_limit() == chunks_.length() * chunk_length) chunks_.push_back(std::make_unique<Chunk>());
  Node& node = at(id_limit());
  node.op_ = &op;
  node.id_ = id_limit();
  node.args_ = std::move(args);
  node.address_of_args_ = op.address_of_args(node.args_);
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

LOWERING_INLINE const Node& Graph::add_like(const Node& model, const Values& operands, std::any args,
                                            const SharedQuantization& quantization) {
  if (!args.has_value()) args = model.erased_args();
  const List<Value*> slots = detail::operand_slots(model.op().fields(args));
  if (slots.size() != operands.size())
    detail::fail_with<Error>({model.op().name, " takes ", slots.size(), " operands"});
  for (Int i = 0; i < slots.length(); ++i) *slots[i] = operands[i];
  const Node& node = add(model.op(), std::move(args), model.source(), quantization);
  refuse(node, model.refusal());
  return node;
}

LOWERING_INLINE Value Graph::add_input(std::string name, Type type) {
  inputs_.push_back(add(op_info<Input>, InputArgs{std::move(name), {std::move(type)}}).result());
  return inputs_.back();
}

LOWERING_INLINE void Graph::add_output(Value value, std::string name) {
  require(owns(value), {"an output must be a value of its own graph"});
  outputs_.push_back({name.empty() ? "output_" + std::to_string(outputs_.size()) : std::move(name), value});
  link({nullptr, outputs_.length() - 1}, value);
}

LOWERING_INLINE void Graph::set_output(Int index, Value value) {
  require(owns(value), {"an output must be a value of its own graph"});
  require(index >= 0 && index < outputs_.length(), {"the graph has no output ", index});
  const Value old = outputs_[index].value;
  Node& producer = edit(old.node());
  producer.uses_.erase_if([&](const Node::Use& use) { return use.user == nullptr && use.position == index; });
  --producer.use_counts_[old.index()];
  link({nullptr, index}, value);
}

LOWERING_INLINE void Graph::set_outputs(const Values& values) {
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

LOWERING_INLINE void Graph::erase_size_definition(Value definition) {
  size_definitions_ = size_definitions_.dropping(size_definitions_.index_of(definition));
  erase_if_unused(definition.node());
}

LOWERING_INLINE bool Graph::erase_checks(detail::Callback<bool(const Node&)> is_unwanted) {
  Values unwanted;
  for (const Value check : std::exchange(checks_, {}))
    (is_unwanted(check.node()) ? unwanted : checks_).push_back(check);
  for (const Value check : unwanted) erase_from(check.node());
  return !unwanted.empty();
}

LOWERING_INLINE Ints Graph::ids_of_any(const List<detail::TypeId>& ops) const {
  List<char> is_wanted;
  for (const detail::TypeId op : ops) {
    const Int* kind = kinds_.find(static_cast<Int>(op));
    if (kind == nullptr) continue;
    is_wanted.extend_to(kinds_.length());
    is_wanted[*kind] = 1;
  }
  return is_wanted.empty() ? Ints{} : ids_of_kinds(is_wanted);
}

LOWERING_INLINE List<Subgraph> Graph::subgraphs() const {
  List<Subgraph> all;
  for (const Owned& each : owned_) {
    if (each.living_owners > 0) all.push_back(each.graph);
  }
  return all;
}

LOWERING_INLINE void Graph::replace(Value old, Value replacement) {
  require(owns(old) && owns(replacement), {"a replacement must be a value of the same graph"});
  if (old == replacement) return;
  Node& node = edit(old.node());
  for (const Node::Use& use : std::exchange(node.uses_, {})) {
    if (use.user != nullptr && !use.user->alive_) continue;
    slot_of(use) == old ? link(use, replacement) : node.uses_.push_back(use);
  }
  node.use_counts_[old.index()] = 0;
}

LOWERING_INLINE bool Graph::erase_unused() {
  bool any = false;
  for (const Node* node : nodes()) {
    erase_if_unused(*node);
    any = any || !node->alive_;
  }
  return any;
}

LOWERING_INLINE void Graph::count_computed(Int bytes) {
  constexpr Int small = 64;
  if (bytes <= small) return;
  require(bytes <= limits::computed_bytes - computed_bytes_,
          {"the constants computed for the program are past the limit of ", limits::computed_bytes, " bytes"});
  computed_bytes_ += bytes;
}

LOWERING_INLINE void Graph::note_in_census(const Type& type) {
  census_.dtypes |= bit_of(type.dtype);
  census_.highest_rank = std::max(census_.highest_rank, type.rank());
  if (type.quantization) census_.has_quantized_types = true;
  if (type.shape.contains(0)) census_.has_empty_tensors = true;
}

LOWERING_INLINE Nodes Graph::erase_from(const Node& root) {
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

LOWERING_INLINE Int& Graph::living_owners_of(const Subgraph& subgraph) {
  if (places_in_owned_.insert(subgraph.get(), owned_.length())) owned_.push_back({subgraph, 0});
  return owned_[places_in_owned_[subgraph.get()]].living_owners;
}

LOWERING_INLINE Int Graph::kind_of(const OpInfo& op) {
  op_bits_ |= detail::bit_of(op.id);
  const auto key = static_cast<Int>(op.id);
  if (const Int* kind = kinds_.find(key)) return *kind;
  if (op.id == detail::type_id<Constant>) kind_of_constants_ = kinds_.length();
  kinds_.insert(key, kinds_.length());
  return kinds_.length() - 1;
}

LOWERING_INLINE Ints Graph::ids_of_kinds(const List<char>& is_wanted) const {
  Ints found;
  for (Int id = 0; id < id_limit(); ++id) {
    const Int kind = sketches_[id].kind;
    if (kind != erased && is_wanted[kind] != 0) found.push_back(id);
  }
  return found;
}

LOWERING_INLINE void Graph::link(Node::Use use, Value value) {
  slot_of(use) = value;
  if (use.user != nullptr) producers_[sketches_[use.user->id()].first_producer + use.position] = value.node().id();
  Node& producer = edit(value.node());
  producer.uses_.push_back(use);
  ++producer.use_counts_[value.index()];
}

LOWERING_INLINE void Graph::derive_from_args(Node& node) {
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

LOWERING_INLINE void Graph::check(const Type& type) {
  detail::require_in_reach(type.rank() <= limits::rank, {"rank ", type.rank(), " is past the limit of ", limits::rank});
  Int elements = 1;
  for (const Size& size : type.shape) {
    require(size.in_example() >= 0, {"the shape ", type.shape, " has a negative size"});
    elements = detail::checked_mul(elements, std::max<Int>(size.in_example(), 1));
  }
  detail::require_in_reach(elements <= limits::tensor_elements,
                           {"the shape ", type.shape, " is past the limit of 2^40 elements"});
}

LOWERING_INLINE Nodes Graph::order() const {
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

}  // namespace lowering
