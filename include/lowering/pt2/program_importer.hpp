// Imports a whole program: its signature says which inputs are weights, and which tensors are state.
#pragma once

#include "archive.hpp"
#include "graph_importer.hpp"

namespace lowering::detail {

struct Imported {
  Graph graph;
  List<Problem> problems;
};

class ProgramImporter {
 public:
  using Names = List<std::string_view>;

  /// `state` names the buffers that are known to be updated.
  ProgramImporter(Archive& archive, const Registry& registry, Names state)
      : archive_(&archive),
        module_(archive.program()["graph_module"]),
        shared_{&registry, Symbols(archive.program()["range_constraints"])},
        aliases_(graph_),
        importer_(module_["graph"], graph_, aliases_, shared_),
        state_(std::move(state)) {
    for (const std::string_view name : state_) is_state_.insert(name);
  }

  /// Returns the buffers that turned out to be updated. If one was taken for a constant, the result must not be used.
  Names run(const List<FixedDim>& dims) {
    read_signature();
    introduce_symbols(dims);
    for (Port& input : inputs_)
      define(input, graph_.add_input(std::string(input.name), scope().recorded_type(input.name)));
    for (Port& weight : weights_) define_weight(weight);
    importer_.import_nodes();
    const List<std::string_view> results = read_outputs();

    Names updated;
    for (const Port& weight : weights_) {
      if (weight.is_updated()) updated.push_back(weight.key);
    }
    if (updated != state_) return updated;
    try {
      add_outputs(results);
    } catch (const Unknowable&) {  // NOLINT(bugprone-empty-catch): its cause is among the problems
    }
    return updated;
  }

  Imported take() { return {std::move(graph_), std::move(shared_.problems)}; }

 private:
  /// An input of the archive's graph.
  struct Port {
    std::string_view name;  // in the graph
    std::string_view key;   // in the signature: for a weight, its path in the module
    Slot* slot = nullptr;
    Slot* updated = nullptr;  // where a functional program returns its new value

    bool is_updated() const { return updated != nullptr || slot->version > 0; }
    Slot* final_value() const { return updated != nullptr ? updated : slot; }
  };

  Scope& scope() { return importer_.scope(); }

  void read_signature() {
    for (const Json& each : module_["signature"]["input_specs"].items()) {
      const Json spec = each.choice();
      if (spec.name() == "user_input") {
        for (const std::string_view name : tensor_names(spec["arg"])) inputs_.push_back({name, name});
      } else if (spec.name() == "parameter" || spec.name() == "buffer" || spec.name() == "tensor_constant") {
        weights_.push_back({spec["arg"]["name"].string(), spec[std::string(spec.name()) + "_name"].string()});
      } else {
        require(spec.name() == "constant_input",
                {"the program has an input of kind ", spec.name(), ", which is not supported"});
      }
    }
  }

  const Port& input_called(const std::string& name) const {
    List<std::string_view> names;
    for (const Port& input : inputs_) {
      if (input.name == name || std::to_string(names.size()) == name) return input;
      names.push_back(input.name);
    }
    fail({"the program has no input '", name, "'; its inputs are ", join(names)});
  }

  void introduce_symbols(const List<FixedDim>& dims) {
    for (const FixedDim& dim : dims) {
      const List<Json> sizes = scope().record(input_called(dim.input).name)["sizes"].items();
      require(dim.axis >= -sizes.length() && dim.axis < sizes.length(),
              {"the input ", dim.input, " has no axis ", dim.axis});
      const Json& size = sizes[wrap_axis(dim.axis, sizes.length())];
      shared_.symbols.introduce(size, dim.size, text({"axis ", dim.axis, " of ", dim.input}));
      const Size result = shared_.symbols.size(size);
      require(result == dim.size,
              {"axis ", dim.axis, " of ", dim.input, " cannot be ", dim.size, ": the program has it as ", result});
    }
    for (const Port& input : inputs_) {
      for (const Json& size : scope().record(input.name)["sizes"].items())
        shared_.symbols.introduce(size, std::nullopt, std::string(input.name));
    }
  }

  void define(Port& port, Value value) {
    port.slot = aliases_.fresh(value);
    scope().define(port.name, port.slot);
  }

  void define_weight(Port& weight) {
    const LazyTensor data = archive_->weight(weight.key);
    repeated_ += std::min(std::max<Int>(data.count() - data.stored_count(), 0), limits::tensor_elements);
    require(repeated_ <= limits::repeated_elements,
            {"the weight ", weight.key, " repeats its elements, past the limit of ", limits::repeated_elements,
             "; expand it in forward()"});
    const Type type{data.dtype(), to_shape(data.shape())};
    const Type recorded = scope().recorded_type(weight.name);
    require(type == recorded, {"the weight ", weight.key, " is ", type, ", but the program expects ", recorded});
    define(weight, is_state_.contains(weight.key) ? graph_.add_input(std::string(weight.key), type)
                                                  : AnyBuilder(graph_).constant(data));
  }

  void mark_updated(List<Port>& ports, std::string_view key, const Json& spec) {
    const auto port = std::find_if(ports.begin(), ports.end(), [&](const Port& each) { return each.key == key; });
    require(port != ports.end(), {"the archive is malformed: it updates '", key, "', which it does not have"});
    port->updated = scope().slot(spec["arg"]["name"].string());
  }

  /// The names of the user's outputs.
  List<std::string_view> read_outputs() {
    List<std::string_view> results;
    for (const Json& each : module_["signature"]["output_specs"].items()) {
      const Json spec = each.choice();
      if (spec.name() == "user_output") {
        results = std::move(results) + tensor_names(spec["arg"]);
      } else if (spec.name() == "user_input_mutation") {
        mark_updated(inputs_, spec["user_input_name"].string(), spec);
      } else if (spec.name() == "buffer_mutation" || spec.name() == "parameter_mutation") {
        mark_updated(weights_, spec[spec.name() == "buffer_mutation" ? "buffer_name" : "parameter_name"].string(),
                     spec);
      } else {
        fail({"the program has an output of kind ", spec.name(), "; export it for inference"});
      }
    }
    return results;
  }

  void add_output(Value value, const std::string& wanted) {
    std::string name = wanted;
    for (Int copy = 1; !output_names_.insert(name); ++copy) name = text({wanted, "_", copy});
    graph_.add_output(value, name);
  }

  void add_update(const Port& port, Value old) {
    const Value value = scope().read(port.final_value());
    require(agree(value.shape(), old.shape()), {"the program changes the shape of ", port.key});
    add_output(cast(AnyBuilder(graph_), value, old.dtype()), std::string(port.key) + "_out");
  }

  void add_outputs(const List<std::string_view>& results) {
    for (const std::string_view name : results) add_output(scope().read(name), std::string(name));
    for (Int i = 0; i < inputs_.length(); ++i) {
      if (inputs_[i].is_updated()) add_update(inputs_[i], graph_.inputs()[i]);
    }
    Int input = inputs_.length();
    for (const Port& weight : weights_) {
      if (!weight.is_updated()) continue;
      graph_.add_state({input, output_names_.length(), archive_->weight(weight.key)});
      add_update(weight, graph_.inputs()[input++]);
    }
    require(!output_names_.empty(), {"the program returns no tensor"});
  }

  Archive* archive_;
  Json module_;
  ImportState shared_;
  Graph graph_;
  Aliases aliases_;
  GraphImporter importer_;
  Names state_;
  Dictionary<std::string_view> is_state_;
  List<Port> inputs_, weights_;
  Dictionary<std::string> output_names_;
  Int repeated_ = 0;
};

/// Whether a buffer is written to is known only afterwards, so a program with state is imported twice.
inline Imported import_program(const SharedStorage& file, const Registry& registry, const List<FixedDim>& dims) {
  Archive archive(file);
  ProgramImporter first(archive, registry, {});
  const ProgramImporter::Names state = first.run(dims);
  if (state.empty()) return first.take();
  ProgramImporter second(archive, registry, state);
  const bool settled = second.run(dims) == state;
  Imported imported = second.take();
  require(settled || !imported.problems.empty(), {"cannot tell which buffers the program updates"});
  return imported;
}

}  // namespace lowering::detail
