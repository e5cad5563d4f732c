// Imports a whole program: its signature says which inputs are weights, and which tensors are state.
#pragma once

#include <algorithm>
#include <lowering/pt2/archive/archive.hpp>

#include "checkpoint.hpp"
#include "graph_importer.hpp"
#include "guards.hpp"
#include "input_sizes.hpp"
#include "output_names.hpp"
#include "shared_buffers.hpp"
#include "sizes_of_one.hpp"

namespace lowering::detail {

struct Imported {
  Graph graph;
  List<Problem> problems;
  BufferUses buffers = {};
};

class ProgramImporter {
 public:
  /// `plan` names the buffers that are known to be updated. `elsewhere` says what the other programs use.
  ProgramImporter(Archive& archive, const Registry& registry, StatePlan plan, const BufferUses& elsewhere)
      : archive_(&archive),
        module_(archive.program()["graph_module"]),
        shared_{&registry, Symbols(archive.program()["range_constraints"]), &graph_},
        aliases_(graph_),
        importer_(module_["graph"], graph_, aliases_, shared_),
        plan_(std::move(plan)),
        elsewhere_(&elsewhere) {
    for (const std::string_view name : plan_.state) is_state_.insert(name);
  }

  /// Imports the program. False if it took a buffer for a constant that is updated after all; the result is then void.
  bool run(const List<FixedDim>& dims) {
    define_inputs(read_signature(), dims);
    check_guards();
    for (Port& weight : weights_) define_weight(weight);
    for (Port& weight : weights_) {
      if (const std::string_view* base = plan_.base_of.find(weight.key))
        define_as_view(weight, port_called(weights_, *base));
    }
    find_merged_copies();
    importer_.import_nodes();

    const List<Result> results = read_outputs();
    for (const Result& result : results) scope().note_use(result.name);
    for (const Port& weight : weights_) {
      if (changes(weight) && !is_state_.contains(weight.key) && !plan_.base_of.contains(weight.key)) return false;
    }
    for (const Port& weight : weights_) {
      if (is_blank_buffer(weight) && !is_state_.contains(weight.key)) count_repeated(weight, weight.data);
    }
    try {
      add_outputs(results);
    } catch (const Unknowable&) {  // NOLINT(bugprone-empty-catch): its cause is among the problems
    }
    return true;
  }

  /// What the next import has to know.
  StatePlan found_state() {
    List<UsedWeight> used;
    for (const Port& weight : weights_) {
      if (is_used(weight) || is_alias_used_elsewhere(weight))
        used.push_back({weight.key, archive_->weight(weight.key), changes(weight)});
    }
    StatePlan plan = plan_state(used);
    for (const auto& [view, base] : plan.base_of) {
      require(
          port_called(weights_, view).updated.real == nullptr && port_called(weights_, base).updated.real == nullptr,
          {"the buffers ", view, " and ", base,
           " share memory, and the program no longer says in which order they are read and written",
           "; save it without run_decompositions()"});
    }
    return plan;
  }

  /// With `lists_buffers`, the result says which it reads and writes.
  Imported take(bool lists_buffers) {
    BufferUses buffers = lists_buffers ? buffer_uses() : BufferUses{};
    if (shared_.problems.empty()) check_sizes_of_one(graph_);
    keep_example_inputs();
    graph_.set_provenance(std::move(shared_.provenance));
    return {std::move(graph_), std::move(shared_.problems), std::move(buffers)};
  }

 private:
  /// An input of the archive's graph.
  struct Port {
    std::string_view name;  // in the graph
    std::string_view key;   // in the signature: for a weight, its path in the module
    Slot* slot = nullptr;
    Slots updated = {};    // where a functional program returns its new value
    LazyTensor data = {};  // of a weight that can be read
    bool is_buffer = false;

    bool is_updated() const { return updated.real != nullptr || slot->root->writes > 0 || slot->root->is_outdated; }
    Slots final_value() const { return updated.real != nullptr ? updated : Slots{slot}; }
  };

  struct Result {
    std::string_view name;  // in the graph
    std::string label;      // in the file
  };

  Scope& scope() { return importer_.scope(); }

  void keep_example_inputs() {
    const List<LazyTensor> examples = archive_->example_inputs();
    if (examples.size() != inputs_.size()) return;
    for (Int i = 0; i < inputs_.length(); ++i) {
      if (examples[i].dtype() == graph_.inputs()[i].dtype())
        shared_.provenance.examples.push_back({graph_.input_name(i), examples[i]});
    }
  }

  static Type type_of(const Port& weight) { return {weight.data.dtype(), to_shape(weight.data.shape())}; }

  bool is_read(const Port& weight) { return weight.data.has_storage() && scope().is_used(weight.name); }

  bool is_used(const Port& weight) { return weight.is_updated() || is_read(weight); }

  /// The weights that this program uses, and that lie in the same storage as `weight` under another name.
  List<const Port*> used_beside(const Port& weight) {
    List<const Port*> found;
    if (!weight.data.has_storage()) return found;
    for (const Port& other : weights_) {
      const bool is_beside = other.data.has_storage() && other.data.view().storage == weight.data.view().storage;
      if (is_beside && &other != &weight && is_used(other) && buffer_behind(other) != buffer_behind(weight))
        found.push_back(&other);
    }
    return found;
  }

  bool is_among(const BufferTypes& buffers, const Port& weight) const {
    const Type* type = buffers.empty() ? nullptr : buffers.find(std::string(buffer_behind(weight)));
    return type != nullptr && weight.data.has_storage() && *type == type_of(weight);
  }

  /// Whether another program uses it, and it shares memory with a weight that this one uses.
  bool is_alias_used_elsewhere(const Port& weight) {
    if (!is_among(elsewhere_->read, weight) && !is_among(elsewhere_->written, weight)) return false;
    const List<const Port*> others = used_beside(weight);
    const auto is_twin = [&](const Port& other) { return is_used(other) && buffer_behind(other) == weight.key; };
    const auto overlaps = [&](const Port* other) { return may_share_memory(other->data, weight.data); };
    return ranges::any_of(others, overlaps) && !ranges::any_of(weights_, is_twin);
  }

  /// Whether a weight that matters to this program may differ from call to call.
  bool changes(const Port& weight) {
    if (weight.is_updated()) return true;
    return is_among(elsewhere_->written, weight) && (is_read(weight) || is_alias_used_elsewhere(weight));
  }

  BufferUses buffer_uses() {
    BufferUses uses;
    for (const Port& weight : weights_) {
      if (!weight.data.has_storage()) continue;
      const std::string name(buffer_behind(weight));
      if (is_used(weight)) (changes(weight) ? uses.written : uses.read).insert(name, type_of(weight));
      const List<const Port*> others = used_beside(weight);
      if (!others.empty()) uses.entangled.push_back(name);
      for (const Port* other : others) uses.entangled.emplace_back(buffer_behind(*other));
    }
    for (const auto& [view, base] : plan_.base_of) {
      uses.base_of.insert(std::string(buffer_behind(port_called(weights_, view))),
                          std::string(buffer_behind(port_called(weights_, base))));
    }
    return uses;
  }

  /// Lists the weights, and returns the user's inputs.
  List<UserInput> read_signature() {
    List<UserInput> inputs;
    for (const Json& each : module_["signature"]["input_specs"].items()) {
      const Json spec = each.choice();
      if (spec.name() == "user_input") {
        inputs.append(read_user_input(spec["arg"]));
      } else if (spec.name() == "parameter" || spec.name() == "buffer" || spec.name() == "tensor_constant") {
        weights_.push_back({spec["arg"]["name"].string(), spec[std::string(spec.name()) + "_name"].string()});
        weights_.back().is_buffer = spec.name() == "buffer";
      } else if (spec.name() != "token") {  // a token only orders calls
        require(spec.name() == "constant_input",
                {"the program has an input of kind ", spec.name(), ", which is not supported"});
        arguments_.push_back("");
      }
    }
    return inputs;
  }

  List<UserInput> read_user_input(const Json& argument) {
    const std::optional<Json> number = argument.find("as_sym_int");
    const bool is_number = number && number->find("as_name");
    const List<std::string_view> names = is_number ? List{(*number)["as_name"].string()} : tensor_names(argument);
    arguments_.push_back(names.empty() ? "" : names[0]);
    List<UserInput> inputs;
    for (const std::string_view name : names) inputs.push_back({name, is_number});
    return inputs;
  }

  void define_inputs(const List<UserInput>& inputs, const List<FixedDim>& dims) {
    InputSizes sizes(inputs, scope(), shared_);
    sizes.introduce_symbols(dims);
    for (const UserInput& input : inputs) {
      Port& port = inputs_.emplace_back(Port{input.name, input.name});
      if (input.is_number) {
        port.slot = aliases_.fresh(sizes.add_number(AnyBuilder(graph_), input));
        continue;
      }
      define(port, graph_.add_input(std::string(input.name), scope().type_of_whole(input.name)));
      note_if_complex("input", input.name);
      if (sizes.lies_channels_last(input.name)) shared_.provenance.channels_last_inputs.emplace_back(input.name);
    }
  }

  void check_guards() {
    const SharedSource source = std::make_shared<Source>(Source{"the export's guards", {}, {}, {}});
    Guards(scope(), shared_.symbols, arguments_)
        .check(archive_->program(), AnyBuilder(graph_, source), shared_.provenance);
  }

  void define(Port& port, Value value) {
    port.slot = aliases_.fresh(value);
    scope().define_whole(port.name, port.slot, AnyBuilder(graph_));
  }

  void note_if_complex(std::string_view kind, std::string_view name) {
    if (!scope().is_complex(name)) return;
    shared_.provenance.notes.push_back(text(
        {"the ", kind, " ", name, " is complex; the file has its real and imaginary parts along a last axis of 2"}));
  }

  void define_weight(Port& weight) {
    try {
      weight.data = checked_data(weight);
    } catch (const Refusal& refusal) {
      define(weight, {});
      define_inner_tensors(weight);
      return scope().define_as_refused(weight.name, refusal.what());
    }
    shared_.provenance.weights.push_back(weight.data.view().storage);
    define(weight, is_state_.contains(weight.key) ? graph_.add_input(std::string(weight.key), type_of(weight))
                                                  : AnyBuilder(graph_).constant(weight.data));
  }

  void define_inner_tensors(const Port& weight) {
    try {
      const NamedTensors parts = archive_->inner_tensors(weight.key);
      for (const auto& [attribute, data] : parts) count_repeated(weight, data);
      importer_.define_inner_tensors(weight.name, parts);
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): whatever reads the weight is told why it cannot
    }
  }

  void count_repeated(const Port& weight, const LazyTensor& data) {
    repeated_ += std::min(std::max<Int>(data.count() - data.stored_count(), 0), limits::tensor_elements);
    require(repeated_ <= limits::repeated_elements,
            {"the weight ", weight.key, " repeats its elements, past the limit of ", limits::repeated_elements,
             "; expand it in forward()"});
  }

  /// An empty cache may be saved as one zero. As state, that is never spelled out in memory.
  static bool is_blank_buffer(const Port& weight) {
    return weight.is_buffer && weight.data.has_storage() && weight.data.is_splat() &&
           weight.data.count() <= limits::memory_elements;
  }

  LazyTensor checked_data(Port weight) {
    weight.data = archive_->weight(weight.key);
    const LazyTensor& data = weight.data;
    if (!is_blank_buffer(weight)) count_repeated(weight, data);
    const Type type{data.dtype(), to_shape(data.shape())};
    const Type recorded = scope().type_of_whole(weight.name);
    require(type == recorded, {"the weight ", weight.key, " is ", type, ", but the program expects ", recorded});
    return data;
  }

  void define_as_view(Port& weight, const Port& base) {
    try {
      weight.slot =
          aliases_.view(base.slot, view_of_state(AnyBuilder(graph_), base.slot->value, base.data, weight.data));
    } catch (const Refusal&) {
      fail({"the program writes to memory that the buffers ", weight.key, " and ", base.key,
            " share, and neither is a part of the other; register one buffer, and take its views in forward()"});
    }
    scope().define_whole(weight.name, weight.slot, AnyBuilder(graph_));
  }

  static Port& port_called(List<Port>& ports, std::string_view key) {
    const auto port = std::find_if(ports.begin(), ports.end(), [&](const Port& each) { return each.key == key; });
    require(port != ports.end(), {"the archive is malformed: it updates '", key, "', which it does not have"});
    return *port;
  }

  /// The tensor whose new value an output is, or null.
  Port* updated_by(const Json& spec) {
    if (spec.name() == "user_input_mutation") return &port_called(inputs_, spec["user_input_name"].string());
    if (spec.name() == "buffer_mutation") return &port_called(weights_, spec["buffer_name"].string());
    return spec.name() == "parameter_mutation" ? &port_called(weights_, spec["parameter_name"].string()) : nullptr;
  }

  void find_merged_copies() {
    for (const Json& each : module_["signature"]["output_specs"].items()) {
      const Port* port = updated_by(each.choice());
      if (port == nullptr) continue;
      const std::string_view source = each.choice()["arg"]["name"].string();
      if (example_sizes_of(scope().record(source)["sizes"]) != example_sizes_of(scope().record(port->name)["sizes"]))
        importer_.operators().note_merged_copy(source, scope().recorded_type(port->name));
    }
  }

  /// As PyTorch does when it runs the archive, this takes the source of a dropped copy for the copy.
  Value read_result(std::string_view name) {
    const Type* copy = importer_.operators().merged_copy(name);
    note_if_complex("output", name);
    if (copy == nullptr) return scope().read_whole(scope().slots(name), AnyBuilder(graph_));
    shared_.provenance.notes.push_back(text({"the output ", name, " is taken for the buffer that it is copied to, of ",
                                             *copy, "; if it is not, save the program without run_decompositions()"}));
    return conformed(AnyBuilder(graph_), scope().read(name), *copy);
  }

  void note_if_number(const Json& output, Int position) {
    if (output.name() == "as_tensor" || output.name() == "as_tensors" || output.name() == "as_none") return;
    shared_.provenance.notes.push_back(
        text({"output ", position, " of the program is a Python ", output.name() == "as_string" ? "string" : "number",
              ", which the file leaves out; to keep it, return it as a tensor"}));
  }

  /// The user's outputs.
  List<Result> read_outputs() {
    const List<std::string> labels = OutputNames::of(module_);
    List<Result> results;
    Int position = 0;
    for (const Json& each : module_["signature"]["output_specs"].items()) {
      const Json spec = each.choice();
      if (spec.name() == "user_output") {
        const bool has_label = position < labels.length() && !labels[position].empty();
        for (const std::string_view name : tensor_names(spec["arg"]))
          results.push_back({name, has_label ? labels[position] : std::string(name)});
        note_if_number(spec["arg"].choice(), position++);
      } else if (Port* port = updated_by(spec)) {
        port->updated = scope().slots(spec["arg"]["name"].string());
      } else {
        require(spec.name() == "token",
                {"the program has an output of kind ", spec.name(), "; export it for inference"});
      }
    }
    return results;
  }

  void add_output(Value value, const std::string& wanted) {
    std::string name = wanted;
    while (!output_names_.insert(name, 0)) name = text({wanted, "_", ++output_names_[wanted]});
    graph_.add_output(value, name);
  }

  /// A functional program returns what is copied into the tensor, which copy_() then broadcasts.
  void add_update(const Port& port, Value old) {
    Value value = scope().read_whole(port.final_value(), AnyBuilder(graph_));
    try {
      value = conformed(AnyBuilder(graph_), value, old.type());
    } catch (const Error&) {
      fail({"the program changes the shape of ", port.key});
    }
    add_output(value, std::string(port.key) + "_out");
  }

  /// A non-strict export lifts a buffer that is reached through a plain attribute, and numbers it as it pleases.
  std::string_view buffer_behind(const Port& state) const {
    if (state.is_buffer) return state.key;
    for (const Port& weight : weights_) {
      const bool is_idle_buffer = weight.is_buffer && weight.data.has_storage() && !is_state_.contains(weight.key);
      if (is_idle_buffer && weight.data.shape() == state.data.shape() && weight.data.same_view(state.data))
        return weight.key;
    }
    return state.key;
  }

  void add_outputs(const List<Result>& results) {
    for (const auto& [name, label] : results) add_output(read_result(name), label);
    for (Int i = 0; i < inputs_.length(); ++i) {
      if (inputs_[i].is_updated()) add_update(inputs_[i], graph_.inputs()[i]);
    }
    Int input = inputs_.length();
    for (const Port& weight : weights_) {
      if (!is_state_.contains(weight.key)) continue;
      graph_.add_state({input, output_names_.length(), archive_->weight(weight.key)});
      shared_.provenance.buffers.emplace_back(buffer_behind(weight));
      add_update(weight, graph_.inputs()[input++]);
    }
    require(!output_names_.empty(), {"the program returns no tensor"});
  }

  Archive* archive_;
  Json module_;
  Graph graph_;
  ImportState shared_;
  Aliases aliases_;
  GraphImporter importer_;
  StatePlan plan_;
  const BufferUses* elsewhere_;
  Dictionary<std::string_view> is_state_;
  List<Port> inputs_, weights_;
  List<std::string_view> arguments_;           // the flattened inputs, with no name for a constant
  Dictionary<std::string, Int> output_names_;  // with how many copies each has
  Int repeated_ = 0;
};

/// Whether a buffer is written to is known only afterwards, so a program with state is imported twice.
/// One of several programs is told which buffers any of them is known to use, and lists its own.
inline Imported import_program(const SharedStorage& file, const Registry& registry, const List<FixedDim>& dims,
                               const BufferUses* used_by_any = nullptr, Checkpoint* checkpoint = nullptr) {
  const BufferUses none;
  const BufferUses& elsewhere = used_by_any != nullptr ? *used_by_any : none;
  Archive archive(file);
  if (checkpoint != nullptr) checkpoint->supply(archive);
  ProgramImporter first(archive, registry, {}, elsewhere);
  if (first.run(dims)) return first.take(used_by_any != nullptr);
  ProgramImporter second(archive, registry, first.found_state(), elsewhere);
  const bool settled = second.run(dims);
  Imported imported = second.take(used_by_any != nullptr);
  require(settled || !imported.problems.empty(), {"cannot tell which buffers the program updates"});
  return imported;
}

}  // namespace lowering::detail
