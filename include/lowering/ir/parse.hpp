// Reads a graph from its text, as to_text() writes it or as a person does. docs/graph-text.md has the format.
#pragma once

#include <range/v3/algorithm/find_if.hpp>
#include <range/v3/algorithm/none_of.hpp>

#include "literal_reader.hpp"
#include "set.hpp"
#include "text_writer.hpp"
#include "verify.hpp"

namespace lowering {

namespace detail {

template <class... Ops>
List<ReadableOp> readable_ops(Set<Ops...> /*ops*/) {
  return {readable_op<Ops>()...};
}

template <class Deferred>
class GraphReader {
 public:
  GraphReader(std::string_view whole, List<ReadableOp> ops, ElidedValues elided)
      : in_(whole, elided), ops_(std::move(ops)) {}

  Graph program() {
    try {
      const Int version = in_.takes("lowering") ? in_.template number<Int>() : 1;
      require(version >= 1 && version <= text_version,
              {"this is version ", version, " of the format, and this release reads up to ", text_version});
      while (in_.takes("symbol")) in_.declare_symbol();
      Graph graph = block();
      read_appendix(graph);
      verify(graph);
      return graph;
    } catch (const Error& error) {
      fail({"line ", in_.line(), ": ", error.what()});
    }
  }

 private:
  Graph block() {
    require(++depth_ <= limits::nesting, {"graphs are nested past the limit of ", limits::nesting});
    Dictionary<std::string, Value> outer_values = std::exchange(values_, {});
    Graph graph;
    in_.expect("graph");
    in_.expect("(");
    in_.list_until(")", [&] { read_input(graph); });
    in_.expect("{");
    while (!in_.takes("return")) read_node(graph);
    in_.list_until("}", [&] { read_output(graph); });
    values_ = std::move(outer_values);
    --depth_;
    return graph;
  }

  void read_appendix(Graph& graph) {
    Provenance provenance;
    while (!in_.at_end()) {
      if (in_.takes("assumes")) {
        in_.read(provenance.guards.emplace_back());
      } else if (in_.takes("note")) {
        in_.read(provenance.notes.emplace_back());
      } else {
        if (!in_.takes("state")) in_.fail_expecting("'state', 'assumes', 'note' or the end");
        read_state(graph);
      }
    }
    graph.set_provenance(provenance);
    // What reads a graph counts on its states being its last inputs and outputs, in order.
    Int from_end = graph.states().length();
    for (const State& state : graph.states()) {
      require(state.input + from_end == graph.inputs().length() && state.output + from_end == graph.outputs().length(),
              {"states must be the last inputs and outputs, in their order"});
      const Type& type = graph.inputs()[state.input].type();
      require(type == Type{state.initial.dtype(), to_shape(state.initial.shape())}, {"a state should start as ", type});
      --from_end;
    }
  }

  void read_state(Graph& graph) {
    State state{};
    in_.read(state.input);
    in_.expect("->");
    in_.read(state.output);
    in_.expect("=");
    in_.read(state.initial);
    require(std::max(state.input, state.output) <= limits::nodes, {"the graph has no such input or output"});
    graph.add_state(state);
  }

  void read_input(Graph& graph) {
    const std::string label = value_name();
    const std::string name = in_.sees("\"") ? in_.string() : label;
    Type type;
    in_.expect(":");
    in_.read(type);
    define(label, graph.add_input(name, type));
  }

  void read_output(Graph& graph) {
    std::string name;
    if (!in_.sees("%")) {
      name = in_.sees("\"") ? in_.string() : std::string(in_.word("an output, such as %1", "."));
      in_.expect("=");
    }
    Value value;
    read(value);
    graph.add_output(value, name);
  }

  void read_node(Graph& graph) {
    if (!in_.sees("%")) in_.fail_expecting("a node, such as %1 = Neg(self=%x), or 'return'");
    List<std::string> names;
    List<std::optional<Type>> stated;
    in_.list_until("=", [&] {
      names.push_back(value_name());
      stated.emplace_back();
      if (in_.takes(":")) in_.read(stated.back().emplace());
    });
    const ReadableOp& op = op_called(in_.word("an op"));
    std::any args = read_args(op);
    if (auto* constant = std::any_cast<ConstantArgs>(&args);
        constant != nullptr && stated[0] && !constant->quantization)
      constant->quantization = stated[0]->quantization;
    const auto is_subgraph = [](const Field& field) { return field.as<Subgraph>() != nullptr; };
    const bool is_told_its_scale = stated[0] && ranges::none_of(op.info->fields(args), is_subgraph);
    const Node& node = graph.add(*op.info, std::move(args), {}, is_told_its_scale ? stated[0]->quantization : nullptr);

    require(node.types().size() == names.size(), {op.info->name, " has ", node.types().size(), " results here"});
    for (const Value result : node.results()) {
      const Type& wanted = stated[result.index()] ? *stated[result.index()] : result.type();
      require(
          equal_in_example(wanted, result.type()) && same_quantization(wanted.quantization, result.type().quantization),
          {op.info->name, " gives ", result.type(), ", not ", wanted});
      define(names[result.index()], result);
    }
    if (const auto constant = made_by<Constant>(node.result()))
      require((*constant)->data.dtype() == node.result().type().storage(),
              {"its data should be ", node.result().type().storage()});
    if (in_.takes("refused")) graph.refuse(node, in_.string());
  }

  const ReadableOp& op_called(std::string_view name) const {
    const auto found = ranges::find_if(ops_, [&](const ReadableOp& op) { return op.info->name == name; });
    require(found != ops_.end(), {"there is no op called ", name});
    return *found;
  }

  std::any read_args(const ReadableOp& op) {
    std::any args = op.default_args();
    const Fields fields = op.info->fields(args);
    List<std::string_view> names, given;
    for (const Field& field : fields) {
      names.push_back(field.name);
      field.pointer.visit([](auto* pointer) { unset(*pointer); });
    }
    in_.expect("(");
    in_.list_until(")", [&] {
      const std::string_view name = in_.word("the name of an argument");
      require(names.contains(name), {op.info->name, " has no argument '", name, "'; it has ", join(names)});
      require(!given.contains(name), {"the argument '", name, "' is given twice"});
      given.push_back(name);
      in_.expect("=");
      fields[names.index_of(name)].pointer.visit([&](auto* pointer) { this->read(*pointer); });
    });
    return args;
  }

  /// A field that may be unset is not printed then, whatever its default.
  template <class Kind>
  static void unset(Kind& field) {
    if constexpr (requires { field.reset(); } || std::is_same_v<Kind, Range>) field = {};
  }

  template <class Kind>
  void read(Kind& field) {
    in_.read(field);
  }

  void read(Subgraph& field) { field = std::make_shared<Graph>(block()); }
  void read(OptionalValue& field) { in_.takes("none") ? field.reset() : read(field.emplace()); }
  void read(Values& field) { read_operands(field); }
  void read(List<OptionalValue>& field) { read_operands(field); }

  void read(Value& field) {
    const std::string name = value_name();
    require(values_.contains(name), {"%", name, " is not defined before it is used"});
    field = values_[name];
  }

  template <class Item>
  void read_operands(List<Item>& field) {
    in_.expect("[");
    in_.list_until("]", [&] { read(field.emplace_back()); });
  }

  std::string value_name() {
    in_.expect("%");
    return std::string(in_.word("the name of a value", "."));
  }

  void define(const std::string& name, Value value) {
    require(values_.insert(name, value), {"%", name, " is defined twice"});
  }

  LiteralReader<Deferred> in_;
  List<ReadableOp> ops_;
  Dictionary<std::string, Value> values_;
  Int depth_ = 0;
};

/// It is a template so that only a program that calls it compiles the reader.
template <class Deferred>
Graph parse_among(std::string_view text, List<ReadableOp> ops, ElidedValues elided) {
  return GraphReader<Deferred>(text, std::move(ops), elided).program();
}

#ifdef LOWERING_COMPILED
extern template Graph parse_among<void>(std::string_view, List<ReadableOp>, ElidedValues);
#endif

}  // namespace detail

/// `Ops` are those that the text may name, such as AllOps. Throws an Error that gives the line of the first mistake.
/// `elided` may give values to the constants that were printed without them.
template <class Ops>
Graph parse_graph(std::string_view text, detail::ElidedValues elided = {}) {
  return detail::parse_among<detail::Dependent<void, Ops>>(
      text, detail::readable_ops(detail::Flat<Set<Ops, Constant>>{}), elided);
}

}  // namespace lowering
