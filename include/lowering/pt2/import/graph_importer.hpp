// Imports the nodes of one graph of an archive. It goes on past an op that it cannot take, to report them all.
#pragma once

#include "../../../ops/control_flow.hpp"
#include "../archive/pickle.hpp"
#include "../registry.hpp"
#include "arguments.hpp"

namespace lowering::detail {

struct UnsupportedArgs {
  Values operands;
  Types results;
};

/// Stands in for an op that could not be imported.
struct Unsupported {
  using Args = UnsupportedArgs;
  static Types infer(const Args& args) { return args.results; }
};

/// What all graphs of one program share.
struct ImportState {
  const Registry* registry;
  Symbols symbols;
  const Graph* program = nullptr;
  List<Problem> problems = {};
  Provenance provenance = {};
};

/// A node's target, resolved against the registry.
struct Resolved {
  const Spelling* spelling = nullptr;
  bool in_place = false, copies = false;

  Resolved(std::string_view name, const Registry& registry) {
    std::string op(name.substr(0, name.rfind('.')));
    const std::string overload(name.substr(name.rfind('.') + 1));
    if (op.starts_with("aten.__i") && op.ends_with("__")) op = "aten.__" + op.substr(8) + "_";  // __iand__ is __and___
    in_place = op.ends_with('_') && (!op.ends_with("__") || op.ends_with("___"));
    spelling = registry.find(op, overload);
    if (spelling == nullptr && in_place) {
      op.pop_back();
      spelling = registry.find(op, overload);
    }
    if (spelling == nullptr && op.ends_with("_copy")) {
      spelling = registry.find(op.substr(0, op.size() - 5), overload);
      copies = true;
    }
  }

  Aliasing aliasing() const { return spelling == nullptr || copies ? Aliasing::Never : spelling->aliasing; }

  /// The in-place variant of a view op, such as transpose_, changes no element.
  bool writes() const { return in_place && aliasing() == Aliasing::Never; }
};

class GraphImporter {
 public:
  GraphImporter(const Json& json, Graph& graph, Aliases& aliases, ImportState& state, Int depth = 0)
      : json_(json), graph_(&graph), state_(&state), scope_(json, state.symbols, aliases), depth_(depth) {
    require(depth < limits::nesting, {"subgraphs are nested past the limit of ", limits::nesting});
  }

  Scope& scope() { return scope_; }

  /// run_decompositions() drops the last copy_() into a buffer, and gives the copy's readers its source, even where
  /// that has to be broadcast to `type`.
  void note_merged_copy(std::string_view source, const Type& type) { merged_copies_.insert(source, type); }
  const Type* merged_copy(std::string_view source) const { return merged_copies_.find(source); }

  /// Of a weight that is a tensor subclass.
  void define_inner_tensors(std::string_view name, const NamedTensors& parts) { subclasses_.insert(name, parts); }

  /// The inputs must have been defined.
  void import_nodes() {
    for (const Json& node : json_["nodes"].items()) {
      std::string_view name = node["target"].string();
      if (name.starts_with("torch.ops.")) name.remove_prefix(10);
      const SharedSource source = source_of(node, name);
      const Call call{node, name, tensor_names(node["outputs"].items()), AnyBuilder(*graph_, source)};
      try {
        if (name == "aten._assert_scalar.default" || name.starts_with("aten._assert_async"))
          keep_assertion(call, *source);
        name.starts_with("higher_order.") ? import_higher_order(call) : import_operator(call);
      } catch (const Error& error) {
        state_->problems.push_back({*source, error.what()});
        stand_in(call, error.what());
      } catch (const Unknowable&) {
        for (const std::string_view result : call.results) scope_.define(result, scope_.aliases().fresh({}));
      }
    }
  }

 private:
  struct Call {
    Json node;
    std::string_view name;
    List<std::string_view> results;
    AnyBuilder b;

    List<Json> arguments() const {
      List<Json> all;
      for (const Json& input : node["inputs"].items()) all.push_back(input["arg"]);
      return all;
    }

    std::string_view first_operand() const {
      const List<std::string_view> operands = tensor_names(arguments());
      require(!operands.empty(), {"it has no operand"});
      return operands[0];
    }
  };

  /// Assertions change no value, and sizes are read from the archive's expressions when something uses them.
  static bool is_bookkeeping(const Call& call) {
    if (!call.results.empty()) return false;
    if (call.name.starts_with("aten._assert") || call.name.starts_with("aten.sym_") ||
        call.name.starts_with("profiler."))
      return true;
    const List<Json> outputs = call.node["outputs"].items();
    const bool is_builtin = call.name.starts_with("aten.") || tensor_names(call.arguments()).empty();
    return is_builtin && outputs.size() == 1 && outputs[0].choice().name().starts_with("as_sym_");
  }

  /// No format can assert. One about sizes is decided now, or becomes a guard. The user is told of any other.
  void keep_assertion(const Call& call, const Source& source) const {
    const List<Json> args = call.arguments();
    const std::string said(args.size() > 1 ? args[1].choice().string() : "");
    const std::optional<Size> holds = condition_on_sizes(args[0].choice());
    if (holds == 1) return;
    if (holds && graph_ == state_->program) {
      require(holds != 0, {"the sizes of --dim break what the program asserts: ", said});
      return state_->provenance.guards.push_back(said);
    }
    const std::string place = source.line.empty() ? "" : " at " + source.line;
    state_->provenance.notes.push_back(text(
        {"the file does not check the program's assertion (", source.op, ")", place, said.empty() ? "" : ": ", said}));
  }

  /// Empty if it is about the values in a tensor.
  std::optional<Size> condition_on_sizes(const Json& condition) const {
    try {
      if (condition.name() == "as_bool") return condition.integer();
      if (condition.name() == "as_sym_bool") return scope_.size(condition);
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): it reads a number from item()
    }
    return std::nullopt;
  }

  Types recorded_types(const Call& call) const {
    Types types;
    for (const std::string_view result : call.results) types.push_back(scope_.recorded_type(result));
    return types;
  }

  void import_operator(const Call& call) {
    if (is_bookkeeping(call)) return;
    if (call.name == "export.access_subclass_inner_tensor.default") return import_inner_tensor(call);
    const Resolved target(call.name, *state_->registry);
    if (target.spelling == nullptr) {
      recorded_types(call);  // a size that depends on data is the better explanation
      fail({call.name.starts_with("aten.")
                ? "this operator is not supported; exporting after run_decompositions() may help"
                : "this custom operator is not known; decompose it, or add it to the Registry"});
    }
    std::string_view merged;
    for (const std::string_view operand : tensor_names(call.arguments())) {
      scope_.read(operand);
      if (merged_copies_.contains(operand)) merged = operand;
    }
    if (target.writes()) return write_in_place(call, spelled(call, target));
    if (!merged.empty()) return define_results(call, spelled_on_source_or_copy(call, target, merged));

    const Values values = spelled(call, target);
    for (Int i = 0; i < values.length(); ++i) {
      Aliases& aliases = scope_.aliases();
      Slot* const base = base_of(call, target.aliasing(), i);
      scope_.define(call.results[i], base != nullptr ? aliases.view(base, values[i]) : aliases.fresh(values[i]));
    }
  }

  void import_inner_tensor(const Call& call) {
    const List<Json> args = call.arguments();
    const NamedTensors* parts = subclasses_.find(call.first_operand());
    if (parts == nullptr) scope_.read(call.first_operand());  // it may know a better reason
    require(parts != nullptr && args.size() == 2 && call.results.size() == 1,
            {"only a weight can be a tensor subclass"});
    const std::string attribute = text({".", args[1].choice().string()});
    if (const LazyTensor* data = parts->find(attribute)) {
      state_->provenance.weights.push_back(data->view().storage);
      define_results(call, {call.b.constant(*data)});
      return inner_tensors_.push_back(scope_.slot(call.results[0]));
    }
    NamedTensors nested;
    for (const auto& [name, data] : *parts) {
      if (name.starts_with(attribute + ".")) nested.insert(name.substr(attribute.size()), data);
    }
    require(!nested.empty(), {"the weight has no tensor ", attribute});
    subclasses_.insert(call.results[0], nested);
    scope_.define_as_refused(call.results[0], "it reads a tensor subclass as a whole");
  }

  Values spelled(const Call& call, const Resolved& target) const {
    const auto read = [&](const Fields& fields) { read_arguments(call.node, fields, scope_, call.b); };
    const auto placement = [&] {
      const Json record = scope_.record(call.first_operand());
      return Placement{state_->symbols.size(record["storage_offset"]).fixed(),
                       fixed(state_->symbols.sizes(record["strides"]))};
    };
    const Types recorded = recorded_types(call);
    Values values = target.spelling->spell(Speller(call.b, recorded, read, placement));
    if (!target.writes()) check_results(recorded, values);
    return values;
  }

  /// The recorded results tell which of the two the op read. If both fit, it must not matter.
  Values spelled_on_source_or_copy(const Call& call, const Resolved& target, std::string_view operand) {
    Slot* const source = scope_.slot(operand);
    Slot* const copy = scope_.aliases().fresh(conformed(call.b, scope_.read(source), *merged_copies_.find(operand)));
    List<Values> fitting;
    for (Slot* reading : {copy, source}) {
      scope_.define(operand, reading);
      try {
        fitting.push_back(spelled(call, target));
      } catch (const Error&) {
        if (reading == source && fitting.empty()) throw;
      }
    }
    const auto only_broadcasts = [](Value result) {
      const Node& node = result.node();
      return node.op().moves_data || node.op().layout == Layout::Pointwise || node.is<AddTensor>();
    };
    const bool is_settled = fitting.size() == 1 || target.aliasing() != Aliasing::Never ||
                            (fitting[1].size() == 1 && fitting[1][0].node().operands().contains(scope_.read(source)) &&
                             only_broadcasts(fitting[1][0]));
    require(is_settled, {"the archive does not say whether it reads ", operand,
                         " or the buffer that it is copied to; save the program without run_decompositions()"});
    return fitting.back();
  }

  /// The tensor that a result is a view of, or null.
  Slot* base_of(const Call& call, Aliasing aliasing, Int result) const {
    if (aliasing == Aliasing::EachOperand) {
      const List<std::string_view> operands = tensor_names(call.arguments());
      require(result < operands.length(), {"it has more results than operands"});
      return scope_.slot(operands[result]);
    }
    const bool is_view = aliasing == Aliasing::Always || (aliasing == Aliasing::IfPossible && shares_memory(call));
    return is_view ? scope_.slot(call.first_operand()) : nullptr;
  }

  void write_in_place(const Call& call, Values values) {
    Slot* const slot = scope_.slot(call.first_operand());
    require(!inner_tensors_.contains(slot->root), {"it writes to a tensor inside a tensor subclass"});
    const Type type = scope_.read(slot).type();
    require(values.size() == 1 && equal_in_example(values[0].shape(), type.shape),
            {"its result does not fit the tensor that it writes to"});
    values[0] = cast(call.b, values[0], type.dtype);
    check_results(recorded_types(call), values);
    const auto overlaps = [&] {
      const Json record = scope_.record(call.first_operand());
      return may_overlap(state_->symbols.sizes(record["sizes"]), state_->symbols.sizes(record["strides"]));
    };
    scope_.aliases().write(call.b, slot, values[0], overlaps);
    scope_.define(call.results[0], slot);
  }

  /// A rule of ours that disagrees with PyTorch is caught here.
  static void check_results(const Types& recorded, const Values& values) {
    require(values.size() == recorded.size(),
            {"PyTorch has ", recorded.size(), " results, but we have ", values.size()});
    for (Int i = 0; i < values.length(); ++i) {
      require(equal_in_example(values[i].type(), recorded[i]),
              {"PyTorch's result is ", recorded[i], ", but ours would be ", values[i].type()});
    }
  }

  /// PyTorch returns a view if the operand's strides can serve the result's shape, and it records the strides of both.
  /// The example shows which way the export went, and its guards keep other sizes to that way.
  bool shares_memory(const Call& call) const {
    for (const Json& input : call.node["inputs"].items()) {
      if (input["name"].string() == "copy" && input["arg"].choice().integer() != 0) return false;
    }
    const Json from = scope_.record(call.first_operand());
    const Json to = scope_.record(call.results[0]);
    const Ints sizes = example_sizes_of(to["sizes"]);
    const Ints strides = example_sizes_of(to["strides"]);
    const Ints old_sizes = example_sizes_of(from["sizes"]);
    const Ints old_strides = example_sizes_of(from["strides"]);
    require(sizes.size() == strides.size() && old_sizes.size() == old_strides.size(),
            {"the archive is malformed: strides are missing"});
    if (dtype_of(from) != dtype_of(to) || product(sizes) != product(old_sizes)) return false;
    return view_strides(old_sizes, old_strides, sizes) == view_strides(sizes, strides, sizes);
  }

  /// Lets the import go on, and the passes run, so that later problems are found too.
  void stand_in(const Call& call, const std::string& reason) {
    Values results = Values::filled(call.results.length(), {});
    try {
      Values operands;
      for (const std::string_view operand : tensor_names(call.arguments())) operands.push_back(scope_.read(operand));
      const Node& node = call.b.make<Unsupported>({operands, recorded_types(call)}).node();
      graph_->refuse(node, reason);
      results = node.results();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the results stay unknowable
    }
    for (Int i = 0; i < results.length(); ++i) scope_.define(call.results[i], scope_.aliases().fresh(results[i]));
  }

  void import_higher_order(const Call& call) {
    const List<Json> args = call.arguments();
    const auto takes = [&](std::string_view name, Int count) { return call.name == name && args.length() >= count; };
    if (takes("higher_order.wrap_with_set_grad_enabled", 2)) return import_inline(call, args[1], args.from(2));
    if (takes("higher_order.wrap_with_autocast", 5)) {
      const bool casts = args[2].choice().boolean() && args[0].choice().string() == "cpu";
      require(!casts, {"autocast is on; export without it, and cast the model instead"});
      return import_inline(call, args[4], args.from(5));
    }
    if (takes("higher_order.cond", 4)) return import_cond(call, args);
    if (takes("higher_order.while_loop", 4)) return import_loop(call, args);
    fail({"this kind of subgraph is not supported; only torch.cond and while_loop are"});
  }

  static Json subgraph_of(const Json& argument) { return argument["as_graph"]["graph"]; }

  /// Imports the nodes of a subgraph with `slots` as its tensor inputs, and returns its outputs.
  List<Slot*> import_body(const Json& json, Graph& graph, Aliases& aliases, const List<Slot*>& slots) const {
    GraphImporter inner(json, graph, aliases, *state_, depth_ + 1);
    const List<std::string_view> inputs = tensor_names(json["inputs"].items());
    require(inputs.size() == slots.size(),
            {"a subgraph takes ", inputs.size(), " tensors, but is given ", slots.size()});
    for (Int i = 0; i < inputs.length(); ++i) inner.scope_.define(inputs[i], slots[i]);
    inner.import_nodes();
    List<Slot*> outputs;
    for (const std::string_view name : tensor_names(json["outputs"].items()))
      outputs.push_back(inner.scope_.slot(name));
    return outputs;
  }

  void import_inline(const Call& call, const Json& body, const List<Json>& operands) {
    List<Slot*> slots;
    for (const std::string_view name : tensor_names(operands)) slots.push_back(scope_.slot(name));
    const List<Slot*> outputs = import_body(subgraph_of(body), *graph_, scope_.aliases(), slots);
    require(outputs.size() == call.results.size(),
            {"a region has ", outputs.size(), " results, not ", call.results.size()});
    for (Int i = 0; i < outputs.length(); ++i) scope_.define(call.results[i], outputs[i]);
  }

  Values read_all(const Json& argument) const {
    Values values;
    for (const std::string_view name : tensor_names(argument)) values.push_back(scope_.read(name));
    require(argument.choice().items().size() == values.size(), {"it is given Python numbers; pass tensors instead"});
    return values;
  }

  /// A captured constant is copied into the subgraph, so that passes there see a weight. The rest become inputs.
  Subgraph import_subgraph(const Json& argument, const Values& carried, const Values& captured) const {
    Subgraph subgraph = std::make_shared<Graph>();
    Aliases aliases(*subgraph);
    List<Slot*> slots;
    for (const Value outer : carried + captured) {
      const bool copied = slots.size() >= carried.size() && is_constant(outer);
      const std::string name = "arg" + std::to_string(slots.size());
      slots.push_back(aliases.fresh(copied ? subgraph->add_like(outer.node(), {}).result()
                                           : subgraph->add_input(name, outer.type())));
    }
    for (Slot* output : import_body(subgraph_of(argument), *subgraph, aliases, slots)) {
      if (!output->root->value) throw Unknowable();
      subgraph->add_output(aliases.read(output));
    }
    for (const Slot* input : slots) require(input->writes == 0, {"a branch or a loop writes to one of its inputs"});
    return subgraph;
  }

  static Values without_constants(Values values) {
    values.erase_if(&is_constant);
    return values;
  }

  void define_results(const Call& call, const Values& values) {
    check_results(recorded_types(call), values);
    for (Int i = 0; i < values.length(); ++i) scope_.define(call.results[i], scope_.aliases().fresh(values[i]));
  }

  void import_cond(const Call& call, const List<Json>& args) {
    const Json predicate = args[0].choice();
    if (predicate.name() == "as_bool") return import_inline(call, args[predicate.boolean() ? 1 : 2], {args[3]});
    require(predicate.name() == "as_tensor",
            {"its condition is about sizes; make it a tensor, or export with fixed sizes"});
    const Value pred = reshape(call.b, cast(call.b, scope_.read(predicate["name"].string()), DType::Bool), {});
    const Values operands = read_all(args[3]);
    const Subgraph if_true = import_subgraph(args[1], {}, operands);
    const Subgraph if_false = import_subgraph(args[2], {}, operands);
    define_results(call, call.b.make_all<Cond>({pred, if_true, if_false, without_constants(operands)}));
  }

  void import_loop(const Call& call, const List<Json>& args) {
    const Values carried = read_all(args[2]);
    const Values captured = read_all(args[3]);
    const Subgraph test = import_subgraph(args[0], carried, captured);
    const Subgraph body = import_subgraph(args[1], carried, captured);
    for (const Value unchanged : body->inputs().from(carried.length())) body->add_output(unchanged);
    define_results(
        call, call.b.make_all<WhileLoop>({test, body, carried + without_constants(captured)}).first(carried.length()));
  }

  Json json_;
  Graph* graph_;
  ImportState* state_;
  Scope scope_;
  Dictionary<std::string_view, Type> merged_copies_;
  Dictionary<std::string_view, NamedTensors> subclasses_;
  List<Slot*> inner_tensors_;
  Int depth_;
};

}  // namespace lowering::detail
