// What TFLite Micro reads beside the graph: the place of each tensor in its arena.
#pragma once

#include <lowering/formats/tflite/writer.hpp>
#include <lowering/plan/memory_plan.hpp>

namespace lowering::detail::tflite {

inline constexpr const char* offline_plan = "OfflineMemoryAllocation";
inline constexpr const char* planned_size = "planned_bytes";  // with the room that the plan leaves for scratch
inline constexpr Int plan_header = 3;  // its version, a subgraph's index that is not read, and the number of tensors

/// These kernels ask for a wide sum for each element of their result, which the interpreter puts where there is room.
inline Int accumulator_bytes(const Node& node) {
  const Type& result = node.result().type();
  if (!result.quantization || !is_any<NhwcTransposeConv2d, Sum, MeanDim>(node)) return 0;
  const bool is_wider = node.is<NhwcTransposeConv2d>() && result.storage() == DType::Int16;
  return bytes_of(is_wider ? DType::Int64 : DType::Int32, element_count(result.shape).fixed());
}

/// The plans of a graph and of its branches and loops, which lie in the scratch of their node.
template <class Deferred>
class NestedPlans {
 public:
  explicit NestedPlans(const Graph& program) : bytes_(plan(program)) { place(program, 0); }

  Int bytes() const { return bytes_; }

  Dictionary<const void*, Nodes> orders() const {
    Dictionary<const void*, Nodes> all;
    for (const auto& [graph, planned] : plans_) all.insert(graph, planned.order);
    return all;
  }

  /// -1 leaves the place to the interpreter.
  Int offset_of(const Graph& graph, Value value) const {
    const MemoryPlan* planned = plans_.find(&graph);
    const std::optional<Int> offset = planned != nullptr ? planned->offset_of(value) : std::nullopt;
    return offset ? *starts_.find(&graph) + *offset : -1;
  }

 private:
  Int plan(const Graph& graph) {
    for (const Subgraph& inner : graph.subgraphs()) plan(*inner);
    const auto scratch_bytes = [&](const Node& node) {
      Int bytes = accumulator_bytes(node);
      for (const Subgraph& inner : node.subgraphs()) bytes = std::max(bytes, plans_.find(inner.get())->bytes);
      return bytes;
    };
    const MemoryOptions kernels{
        .is_view = [](const Node& node) { return node.is<Reshape>(); },
        .works_in_place = [](const Node& node) { return node.op().layout == Layout::Pointwise; },
        .scratch_bytes = scratch_bytes};
    MemoryOptions apart = kernels;  // short lives sometimes pack better than shared places
    apart.is_view = apart.works_in_place = [](const Node& /*node*/) { return false; };
    const MemoryPlan sharing = plan_memory<Deferred>(graph, kernels), separate = plan_memory<Deferred>(graph, apart);
    return (plans_[&graph] = separate.bytes < sharing.bytes ? separate : sharing).bytes;
  }

  /// The subgraphs of a node share a place, since the kernels copy all that goes from one to another.
  void place(const Graph& graph, Int start) {
    starts_[&graph] = start;
    const MemoryPlan& planned = *plans_.find(&graph);
    for (const Node* node : planned.order) {
      for (const Subgraph& inner : node->subgraphs())
        place(*inner, start + planned.scratch_offset_of(*node).value_or(0));
    }
  }

  Dictionary<const void*, MemoryPlan> plans_;
  Dictionary<const void*, Int> starts_;
  Int bytes_;
};

/// A model whose metadata has the place of each tensor in the arena.
template <class Deferred = void>
Model planned_model(const Job<Writer>& job) {
  require(job.entries.length() == 1, {"TFLite Micro runs one entry point; convert each program on its own"});
  const Graph program = clone(*job.entries[0].graph);  // two nodes may share a subgraph, which needs two places
  const NestedPlans<Deferred> plans(program);
  require(plans.bytes() <= std::numeric_limits<int32_t>::max(),
          {"the tensors need ", plans.bytes(), " bytes, which is past 2 GB"});
  Writer::Arrangement arrangement{plans.orders()};
  Job<Writer> planned = job;
  planned.entries[0].graph = &program;
  Model model = Writer::build(planned, 3, &arrangement);
  Ints firsts{0};  // by subgraph
  for (const SubGraph& subgraph : model.subgraphs) firsts.push_back(firsts.back() + subgraph.tensors.length());
  Ints offsets = Ints::filled(firsts.back(), -1);
  for (const auto& [graph, value, subgraph, tensor] : arrangement.tensors)
    offsets[firsts[subgraph] + tensor] = plans.offset_of(*graph, value);
  model.add_metadata(planned_size, to_bytes(lowering::Tensor::of_integers({plans.bytes()}, DType::Int32)));
  model.add_metadata(offline_plan,
                     to_bytes(lowering::Tensor::of_integers(Ints{1, 0, firsts.back()} + offsets, DType::Int32)));
  return model;
}

}  // namespace lowering::detail::tflite
