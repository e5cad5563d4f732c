// What the runtime takes, and how each op is written.
#include <lowering/backends/stock.hpp>
#include <tiny_wire.hpp>

#include "backend.hpp"

namespace tiny {
namespace {

class ModelWriter {
 public:
  static schema::Model build(const Job<ModelWriter>& job) {
    require(job.entries.size() == 1, {"a Tiny file holds one program"});
    const Graph& graph = *job.entries[0].graph;
    ModelWriter writer;
    for (const Node* node : graph.order()) {
      writer.add_tensor(node->result(), *job.blobs);
      if (!node->is_leaf()) job.encode(*node, writer);
    }
    writer.model_.inputs = writer.indices_.of(graph.inputs());
    writer.model_.outputs = writer.indices_.of(graph.output_values());
    return writer.model_;
  }

  void add_step(const schema::Kernel& kernel, const Node& node) {
    model_.steps.push_back({kernel, indices_.of(node.operands()), indices_[node.result()]});
  }

 private:
  void add_tensor(Value value, Blobs& blobs) {
    require(value.type().storage() == DType::Float32, {"Tiny has float32 only, not ", value.type()});
    indices_[value] = wire::int32(model_.tensors.length());
    schema::Tensor& tensor = model_.tensors.emplace_back();
    tensor.shape = wire::int32s(fixed(value.shape()));
    if (const LazyTensor* data = constant_data(value)) tensor.data = {blobs.add(*data)};
  }

  schema::Model model_;
  ValueMap<std::int32_t> indices_;
};

struct Tiny {
  using accepts = Set<Linear, Add, Mul, Swish>;
  using refuses = Set<TheRest>;
  using clamps_after = Set<>;
  using quirks = Set<FuseSwish>;

  using Writer = ModelWriter;
  static constexpr const char* identifier = schema::Model::file_identifier;

  static schema::Model build(const Job<Writer>& job) { return Writer::build(job); }

  static void encode(Match<Linear> layer, Writer& w) {
    require(layer->bounds == Range{}, {"Tiny's Dense does not clamp"});
    w.add_step(schema::Dense{}, layer.node());
  }
  static void encode(Match<Add> sum, Writer& w) { w.add_step(schema::Elementwise{schema::Operation::Add}, sum.node()); }
  static void encode(Match<Mul> mul, Writer& w) { w.add_step(schema::Elementwise{schema::Operation::Mul}, mul.node()); }
  static void encode(Match<Swish> swish, Writer& w) { w.add_step(schema::Swish{swish->beta}, swish.node()); }
};

Lowering lower_for_tiny(const LoweringOptions& options) {
  return lower<Set<SourceOps, Swish>, Tiny>(stock_passes<Tiny>(options));
}

}  // namespace

Target target() { return make_target<Tiny>("tiny", ".tiny", &lower_for_tiny); }

}  // namespace tiny
