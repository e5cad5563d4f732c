// Imports the nodes of one graph of an archive. It goes on past an op that it cannot take, to report them all.
#pragma once

#include <lowering/pt2/archive/pickle.hpp>

#include "assertions.hpp"
#include "batching.hpp"
#include "numbers.hpp"
#include "operator_importer.hpp"
#include "sparse_tensors.hpp"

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

class GraphImporter {
 public:
  GraphImporter(const Json& json, Graph& graph, Aliases& aliases, ImportState& state, Int depth = 0)
      : json_(json),
        graph_(&graph),
        state_(&state),
        scope_(json, state.symbols, aliases),
        operators_(scope_, *state.registry),
        depth_(depth) {
    require(depth < limits::nesting, {"subgraphs are nested past the limit of ", limits::nesting});
  }
  GraphImporter(const GraphImporter&) = delete;
  GraphImporter& operator=(const GraphImporter&) = delete;

  Scope& scope() { return scope_; }
  OperatorImporter& operators() { return operators_; }

  /// Of a weight that is a tensor subclass.
  void define_inner_tensors(std::string_view name, const NamedTensors& parts) { subclasses_.insert(name, parts); }

  /// The inputs must have been defined.
  void import_nodes() {
    for (const Json& node : json_["nodes"].items()) {
      std::string_view name = node["target"].string();
      if (name.starts_with("torch.ops.")) name.remove_prefix(10);
      const SharedSource source = source_of(node, name);
      const List<Json> outputs = node["outputs"].items();
      const Invocation call{node["inputs"].items(), outputs, name, tensor_names(outputs), AnyBuilder(*graph_, source)};
      try {
        import_call(call);
      } catch (const Error& error) {
        state_->problems.push_back({*source, error.what()});
        stand_in(call, error.what());
      } catch (const Unknowable&) {
        define_as_unknown(call, {});
      }
    }
  }

 private:
  void import_call(const Invocation& call) {
    if (is_assertion(call)) return import_assertion(call, scope_, *state_);
    if (call.name.starts_with("higher_order.")) return import_higher_order(call);
    if (call.name.starts_with("torch._functorch.predispatch.")) return import_batching(call);
    if (call.name == "export.access_subclass_inner_tensor.default") return import_inner_tensor(call);
    if (gives_a_number(call)) import_float_comparison(call, scope_);
    if (gives_a_number(call)) return import_number(call, scope_);
    if (!is_bookkeeping(call) && !sparse_.follow(call, scope_)) operators_(call);
  }

  static bool gives_a_number(const Invocation& call) {
    if (call.outputs.size() != 1 || !call.outputs[0].choice().name().starts_with("as_sym_")) return false;
    return call.name.starts_with("aten.") || tensor_names(call.arguments()).empty();
  }

  /// Whether the call only does PyTorch's bookkeeping, and changes no value.
  static bool is_bookkeeping(const Invocation& call) {
    return call.results.empty() && (call.name.starts_with("aten._assert") || call.name.starts_with("aten.sym_") ||
                                    call.name.starts_with("profiler.") || call.name == "aten.promote_types.default");
  }

  void import_inner_tensor(const Invocation& call) {
    const List<Json> args = call.arguments();
    const NamedTensors* parts = subclasses_.find(call.first_operand());
    if (parts == nullptr) scope_.read(call.first_operand());  // it may know a better reason
    require(parts != nullptr && args.size() == 2 && call.results.size() == 1,
            {"only a weight can be a tensor subclass"});
    const std::string attribute = text({".", args[1].choice().string()});
    if (const LazyTensor* data = parts->find(attribute)) {
      state_->provenance.weights.push_back(data->view().storage);
      define_results(call, {call.b.constant(*data)}, scope_);
      return operators_.forbid_writes(scope_.slot(call.results[0]));
    }
    NamedTensors nested;
    for (const auto& [name, data] : *parts) {
      if (name.starts_with(attribute + ".")) nested.insert(name.substr(attribute.size()), data);
    }
    require(!nested.empty(), {"the weight has no tensor ", attribute});
    subclasses_.insert(call.results[0], nested);
    scope_.define_as_refused(call.results[0], "it reads a tensor subclass as a whole");
  }

  /// Of the calls that vmap leaves, two carry tensors.
  void import_batching(const Invocation& call) {
    const List<Json> args = call.arguments();
    if (call.name.ends_with("._vmap_increment_nesting") && args.size() == 2 && args[1].choice().string() == "different")
      draws_before_vmap_ = graph_->nodes_of<Draw>().length();
    if (call.results.empty()) return;
    require(!draws_before_vmap_ || draws_before_vmap_ == graph_->nodes_of<Draw>().length(),
            {"vmap draws for each row; export after run_decompositions()"});
    const Value x = scope_.read(call.first_operand());
    const auto number = [&](Int i) { return args[i].choice().integer(); };
    if (call.name.ends_with("._add_batch_dim") && args.size() == 3)
      return define_results(call, {batching_.row_of(call.b, x, number(1), number(2))}, scope_);
    require(call.name.ends_with("._remove_batch_dim") && args.size() == 4,
            {"this transform is not supported; export after run_decompositions()"});
    const Size count = scope_.recorded_type(call.results[0]).shape[wrap_axis(number(3), x.rank() + 1)];
    define_results(call, {move_axis(call.b, batching_.all_rows(call.b, x, count, number(1)), 0, number(3))}, scope_);
  }

  /// Lets the import go on, and the passes run, so that later problems are found too.
  void stand_in(const Invocation& call, const std::string& reason) {
    Values results;
    try {
      scope_.choose(Part::Real);
      Values operands;
      for (const std::string_view operand : tensor_names(call.arguments())) operands.push_back(scope_.read(operand));
      Types types;
      for (const std::string_view result : call.results) types.push_back(scope_.recorded_type(result));
      const Node& node = call.b.make<Unsupported>({operands, types}).node();
      graph_->refuse(node, reason);
      results = node.results();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the results stay unknowable
    }
    define_as_unknown(call, results);
  }

  /// With no values, whatever reads the results is passed over.
  void define_as_unknown(const Invocation& call, const Values& results) {
    scope_.choose({});
    for (Int i = 0; i < call.results.length(); ++i) {
      Slot* const slot = scope_.aliases().fresh(i < results.length() ? results[i] : Value());
      scope_.define(call.results[i],
                    {slot, i < results.length() && scope_.is_complex(call.results[i]) ? slot : nullptr});
    }
  }

  void import_higher_order(const Invocation& call) {
    const List<Json> args = call.arguments();
    const auto takes = [&](std::string_view name, Int count) { return call.name == name && args.length() >= count; };
    if (takes("higher_order.wrap_with_set_grad_enabled", 2)) return import_inline(call, args[1], args.from(2));
    if (takes("higher_order.wrap_with_autocast", 5)) {
      const bool outer = operators_.autocasts();
      operators_.set_autocast(outer || args[2].choice().boolean());
      import_inline(call, args[4], args.from(5));
      return operators_.set_autocast(outer);
    }
    if (takes("higher_order.cond", 4)) return import_cond(call, args);
    if (takes("higher_order.while_loop", 4)) return import_loop(call, args);
    if (takes("higher_order.scan", 4)) return import_scan(call, args[0], read_all(args[1]), args.from(2));
    if (takes("higher_order.map_impl", 3)) return import_scan(call, args[0], {}, args.from(1));
    if (takes("higher_order.associative_scan", 3)) return import_associative_scan(call, args);
    if (takes("higher_order.with_effects", 3) && args[1].choice().string().ends_with("._linalg_check_errors.default")) {
      const Value info = scope_.read(args[2].choice()["name"].string());
      call.b.make<FailIf>({not_equal(call.b, info, 0), "a matrix cannot be factorized"});
      return;
    }
    require(!call.name.starts_with("higher_order.auto_functionalized"),
            {"it wraps a custom operator that writes to a tensor; save the program without run_decompositions()"});
    fail({"this kind of subgraph is not supported; only cond, while_loop, scan, associative_scan and map are"});
  }

  static Json subgraph_of(const Json& argument) { return argument["as_graph"]["graph"]; }

  /// Imports the nodes of a subgraph with `slots` as its tensor inputs, and returns its outputs.
  List<Slots> import_body(const Json& json, Graph& graph, Aliases& aliases, const List<Slots>& slots) const {
    GraphImporter inner(json, graph, aliases, *state_, depth_ + 1);
    const List<std::string_view> inputs = tensor_names(json["inputs"].items());
    require(inputs.size() == slots.size(),
            {"a subgraph takes ", inputs.size(), " tensors, but is given ", slots.size()});
    for (Int i = 0; i < inputs.length(); ++i) inner.scope_.define(inputs[i], slots[i]);
    inner.operators_.set_autocast(operators_.autocasts());
    inner.import_nodes();
    List<Slots> outputs;
    for (const std::string_view name : tensor_names(json["outputs"].items()))
      outputs.push_back(inner.scope_.slots(name));
    return outputs;
  }

  void import_inline(const Invocation& call, const Json& body, const List<Json>& operands) {
    List<Slots> slots;
    for (const std::string_view name : tensor_names(operands)) slots.push_back(scope_.slots(name));
    const List<Slots> outputs = import_body(subgraph_of(body), *graph_, scope_.aliases(), slots);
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
  Subgraph import_subgraph(const Json& argument, const Types& carried, const Values& captured) const {
    Subgraph subgraph = std::make_shared<Graph>();
    Aliases aliases(*subgraph);
    List<Slots> slots;
    const auto input = [&](const Type& type) { return subgraph->add_input(text({"arg", slots.size()}), type); };
    for (const Type& type : carried) slots.push_back({aliases.fresh(input(type))});
    for (const Value outer : captured)
      slots.push_back(
          {aliases.fresh(is_constant(outer) ? subgraph->add_like(outer.node(), {}).result() : input(outer.type()))});
    for (const Slots& output : import_body(subgraph_of(argument), *subgraph, aliases, slots)) {
      if (!output.real->root->value) throw Unknowable();
      require(output.imaginary == nullptr, {"its result cannot be complex; return view_as_real() of it"});
      subgraph->add_output(aliases.read(output.real));
    }
    for (const Slots& each : slots) require(each.real->writes == 0, {"a branch or a loop writes to one of its inputs"});
    return subgraph;
  }

  static Values without_constants(Values values) {
    values.erase_if(&is_constant);
    return values;
  }

  void import_cond(const Invocation& call, const List<Json>& args) {
    const Json predicate = args[0].choice();
    const Size holds = predicate.name() == "as_tensor" ? 0 : condition_on_sizes(predicate, scope_).value_or(-1);
    require(holds != -1, {"its condition is about a Python float; make it a tensor"});
    if (predicate.name() != "as_tensor" && holds.is_fixed())
      return import_inline(call, args[holds == 1 ? 1 : 2], {args[3]});
    const Value given =
        holds.is_fixed() ? scope_.read(predicate["name"].string()) : number(call.b, holds, DType::Int32);
    const Value pred = reshape(call.b, cast(call.b, given, DType::Bool), {});
    const Values operands = read_all(args[3]);
    const Subgraph if_true = import_subgraph(args[1], {}, operands);
    const Subgraph if_false = import_subgraph(args[2], {}, operands);
    define_results(call, call.b.make_all<Cond>({pred, if_true, if_false, without_constants(operands)}), scope_);
  }

  void import_loop(const Invocation& call, const List<Json>& args) {
    const Values carried = read_all(args[2]);
    const Values captured = read_all(args[3]);
    const Subgraph test = import_subgraph(args[0], types_of(carried), captured);
    const Subgraph body = import_subgraph(args[1], types_of(carried), captured);
    for (const Value unchanged : body->inputs().from(carried.length())) body->add_output(unchanged);
    const Values results = call.b.make_all<WhileLoop>({test, body, carried + without_constants(captured)});
    define_results(call, results.first(carried.length()), scope_);
  }

  ScanArgs scan_of(const Json& body, const Values& carried, const Values& sequences, const Values& captured) const {
    Types inputs = types_of(carried);
    for (const Value sequence : sequences) inputs.push_back({sequence.dtype(), sequence.shape().from(1)});
    return {import_subgraph(body, inputs, captured), carried, sequences, without_constants(captured)};
  }

  /// `rest` are the sequences, and what the body captures.
  void import_scan(const Invocation& call, const Json& body, const Values& carried, const List<Json>& rest) {
    const Values sequences = read_all(rest[0]);
    define_results(call, call.b.make_all<Scan>(scan_of(body, carried, sequences, read_all(rest[1]))), scope_);
  }

  /// From the first row on, one row at a time.
  void import_associative_scan(const Invocation& call, const List<Json>& args) {
    Values firsts, others;
    for (const Value x : read_all(args[1])) {
      firsts.push_back(select(call.b, x, 0, 0));
      others.push_back(slice(call.b, x, 0, 1, x.size(0) - 1));
    }
    const ScanArgs scan = scan_of(args[0], firsts, others, read_all(args[2]));
    for (const Value total : scan.body->output_values()) scan.body->add_output(total);
    Values results = call.b.make_all<Scan>(scan).from(firsts.length());
    for (Int i = 0; i < results.length(); ++i)
      results[i] = cat(call.b, {unsqueeze(call.b, firsts[i], 0), results[i]}, 0);
    define_results(call, results, scope_);
  }

  Json json_;
  Graph* graph_;
  ImportState* state_;
  Scope scope_;
  OperatorImporter operators_;
  Batching batching_;
  SparseTensors sparse_;
  std::optional<Int> draws_before_vmap_;
  Dictionary<std::string_view, NamedTensors> subclasses_;
  Int depth_;
};

}  // namespace lowering::detail
