// Writes a graph into a method: a tensor for each value, in the place that the memory planner gives it.
#pragma once

#include <lowering/plan/memory_plan.hpp>

#include "constant_methods.hpp"
#include "kernels.hpp"

namespace lowering::detail::executorch {

/// The method that a runtime calls unless it is told another.
inline constexpr const char* default_method = "forward";

/// What an encoder writes to. It calls kernels, and names the tensors that are the node's results. The others that it
/// made are the node's scratch.
template <class Deferred = void>
class Writer {
 public:
  using Code = Kernels<Deferred>;

  /// The whole program. State lies at the start of the arena, in the same place for every method.
  static Model build(const Job<Writer>& job) {
    Segments segments(*job.blobs);
    SharedState shared;
    for (const EntryPoint& entry : job.entries) {
      for (const State& state : states_of(entry, job)) shared.add(*entry.graph, state, segments);
    }
    Program program;
    for (const EntryPoint& entry : job.entries) {
      // serialize() names a lone graph as TFLite does.
      Code method(entry.name == "serving_default" ? default_method : entry.name, segments);
      program.execution_plan.push_back(Writer(job, method, *entry.graph).write_entry(states_of(entry, job), shared));
    }
    for (ExecutionPlan& method : constant_methods<Deferred>(*job.entries[0].graph, job.options->metadata)) {
      const auto is_namesake = [&](const EntryPoint& entry) { return entry.name == method.name; };
      require(std::none_of(job.entries.begin(), job.entries.end(), is_namesake),
              {"the metadata needs the name ", method.name, "; rename that program"});
      program.execution_plan.push_back(std::move(method));
    }
    return segments.model_of(std::move(program));
  }

  Code& code() { return *method_; }
  const Job<Writer>& job() const { return *job_; }

  Slot operator[](Value value) {
    return is_constant(value) ? Slot::of(Match<Constant>(value.node())->data) : tensors_[value];
  }

  std::optional<Slot> operator[](const OptionalValue& value) {
    return value ? std::optional((*this)[*value]) : std::nullopt;
  }

  Slots all(const Values& values) {
    Slots tensors;
    for (const Value value : values) tensors.push_back((*this)[value]);
    return tensors;
  }

  Slots new_tensors(const Types& types) {
    Slots tensors;
    for (const Type& type : types) tensors.push_back(method_->new_tensor(type));
    return tensors;
  }

  /// Says which tensor a result is. One that the encoder did not make is copied, unless the result is a view.
  void set(Value result, Slot tensor) {
    const bool is_view = is_any<Reshape, Reinterpret>(result.node()) && may_be_viewed(result.node().operand(0));
    if (is_view) homes_[result] = homes_[result.node().operand(0)];
    if (!is_view && homes_[result] == Home::Planned) {
      if (!method_->unplaced().contains(tensor.area)) tensor = method_->copied(tensor);
      method_->unplaced().erase_if([&](Int area) { return area == tensor.area; });
      value_areas_.push_back({result, tensor.area});
    }
    tensors_[result] = std::move(tensor);
  }

  void set(const Node& node, const Slots& results) {
    for (Int i = 0; i < results.length(); ++i) set(node.result(i), results[i]);
  }

  /// The first operand of a node, as a tensor that it may write to and give as its result.
  Slot to_update(const Node& node) {
    const Slot operand = (*this)[node.operand(0)];
    return homes_[node.result()] == Home::Planned ? method_->copied(operand) : operand;
  }

  /// Writes a branch or a condition, and returns its outputs. They last until the node ends.
  Slots inline_graph(const Graph& graph, const Slots& inputs) {
    Writer inner(*job_, *method_, graph);
    for (Int i = 0; i < inputs.length(); ++i) inner.place(graph.inputs()[i], inputs[i], Home::Lasting);
    inner.write_as_scratch();
    return inner.all(graph.output_values());
  }

  /// Writes the body of a loop, which leaves its outputs in the tensors of its inputs.
  void inline_body(const Graph& graph, const Slots& carried) {
    Writer inner(*job_, *method_, graph);
    const Values outputs = graph.output_values();
    for (Int i = 0; i < carried.length(); ++i) inner.carry(graph.inputs()[i], outputs[i], carried[i]);
    inner.write_as_scratch();
    inner.write_back(outputs, carried);
  }

 private:
  /// Who gives a value its memory.
  enum class Home : std::uint8_t {
    Planned,      ///< this graph's plan
    Lasting,      ///< the state or an outer graph, and it keeps its contents to this graph's end
    Overwritten,  ///< the same, but a new value is written there
  };

  /// Methods share the buffers that have the same name.
  struct SharedState {
    struct Entry {
      Int offset;
      Type type;
      uint32_t initial;
    };
    detail::Dictionary<std::string, Entry> entries;
    Int bytes = 0;

    void add(const Graph& graph, const State& state, Segments& segments) {
      const std::string& name = graph.input_name(state.input);
      const Type& type = graph.inputs()[state.input].type();
      const uint32_t initial = segments.initial_value(state.initial);
      if (entries.insert(name, {bytes, type, initial})) bytes += aligned(state.initial.byte_size());
      const bool is_same = entries[name].type == type && entries[name].initial == initial;
      detail::require_fit_for_variable(graph, state, is_same);
    }
  };

  Writer(const Job<Writer>& job, Code& method, const Graph& graph) : job_(&job), method_(&method), graph_(&graph) {}

  static Int aligned(Int bytes) {
    return detail::ceil_quotient(bytes, Segments::tensor_alignment) * Segments::tensor_alignment;
  }

  static List<State> states_of(const EntryPoint& entry, const Job<Writer>& job) {
    return job.options->state_as_variables ? entry.graph->states() : List<State>{};
  }

  /// Whether a view may share the value's memory. One of what is overwritten could be read too late.
  bool may_be_viewed(Value value) { return !is_constant(value) && homes_[value] != Home::Overwritten; }

  void place(Value value, const Slot& tensor, Home home) {
    tensors_[value] = tensor;
    homes_[value] = home;
  }

  /// `before` lies in `tensor`, and `after` is to end up there. A cache is updated where it lies.
  void carry(Value before, Value after, const Slot& tensor) {
    const bool is_kept = after.node().is<Identity>() && after.node().operand(0) == before;
    place(before, tensor, is_kept ? Home::Lasting : Home::Overwritten);
    if (!is_kept && !detail::is_only_updated(before, after)) return;
    for (Value step = after; step != before; step = step.node().operand(0)) homes_[step] = Home::Overwritten;
    homes_[after] = Home::Lasting;
  }

  /// Copies new values into the tensors. A value that lies in one of them is saved first, or it could be overwritten.
  void write_back(const Values& values, const Slots& tensors) {
    Slots sources = all(values);
    for (Int i = 0; i < sources.length(); ++i) {
      if (homes_[values[i]] == Home::Overwritten && sources[i].index != tensors[i].index)
        sources[i] = method_->copied(sources[i]);
    }
    for (Int i = 0; i < sources.length(); ++i) {
      if (sources[i].index != tensors[i].index) method_->copy_into(tensors[i], sources[i]);
    }
  }

  ExecutionPlan write_entry(const List<State>& states, SharedState& shared) {
    const Values inputs = graph_->inputs(), outputs = graph_->output_values();
    Slots variables;
    for (const State& state : states) {
      const std::string& name = graph_->input_name(state.input);
      variables.push_back(method_->state_in(method_->add_area({0, shared.entries[name].offset}), name, state.initial));
      carry(inputs[state.input], outputs[state.output], variables.back());
    }
    const Values given = inputs.first(inputs.length() - states.length());
    for (const Value input : given) set(input, method_->new_tensor(input.type()));
    const Int planned = write_nodes();
    method_->area(planned).offset = shared.bytes;

    write_back(outputs.last(states.length()), variables);
    const Int rest = gather_scratch();
    method_->area(rest).offset = shared.bytes + method_->area(planned).bytes;
    return method_->finish(all(given), all(outputs.first(outputs.length() - states.length())));
  }

  void write_as_scratch() {
    const Ints outer = std::exchange(method_->unplaced(), {});
    const Int planned = write_nodes();
    method_->unplaced() = outer + Ints{planned};
  }

  /// Returns the area that holds all that the graph needs.
  Int write_nodes() {
    detail::Dictionary<Int, Int> scratch;  // the area of each node that has some
    const Nodes order = graph_->order();
    for (const Node* node : order) {
      if (node->is_leaf()) continue;
      job_->encode(*node, *this);
      if (!method_->unplaced().empty()) scratch.insert(node->id(), gather_scratch());
    }
    const auto scratch_bytes = [&](const Node& node) {
      return scratch.contains(node.id()) ? method_->area(scratch[node.id()]).bytes : 0;
    };
    const MemoryPlan plan = plan_memory<Deferred>(
        *graph_, {.alignment = Segments::tensor_alignment,
                  .reorders = false,
                  .is_view = [](const Node& node) { return is_any<Reshape, Reinterpret>(node); },
                  .works_in_place = [](const Node& node) { return is_any<Arithmetic, Clamp, Tanh, Sigmoid>(node); },
                  .scratch_bytes = scratch_bytes,
                  .lies_elsewhere = [&](Value value) { return homes_[value] != Home::Planned; }});
    const Int whole = method_->add_area({plan.bytes});
    for (const auto& [value, area] : value_areas_) method_->area(area) = {0, plan.offset_of(value).value(), whole};
    for (const Node* node : order) {
      if (const std::optional<Int> offset = plan.scratch_offset_of(*node))
        method_->area(scratch[node->id()]) = {0, *offset, whole};
    }
    return whole;
  }

  /// Lays the unplaced areas end to end in a new one.
  Int gather_scratch() {
    const Int whole = method_->add_area({});
    Int end = 0;
    for (const Int index : std::exchange(method_->unplaced(), {})) {
      Area& part = method_->area(index);
      part.offset = end;
      part.parent = whole;
      end += aligned(part.bytes);
    }
    method_->area(whole).bytes = end;
    return whole;
  }

  const Job<Writer>* job_;
  Code* method_;
  const Graph* graph_;
  ValueMap<Slot> tensors_;
  ValueMap<Home> homes_;
  List<std::pair<Value, Int>> value_areas_;
};

}  // namespace lowering::detail::executorch
