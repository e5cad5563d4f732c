// A backend outside the library, for a runtime of four operators with a FlatBuffer schema of its own: own_backend.fbs.
//
//   own_backend OUT.tiny
#include <iostream>
#include <lowering/pipeline/edit.hpp>
#include <lowering/pipeline/lower.hpp>
#include <lowering/serialize/serialize.hpp>
#include <passes/cleanup/fold_constants.hpp>
#include <passes/decompose/decompose_arithmetic.hpp>

namespace tiny {
using namespace lowering;

enum class Kind : std::int8_t { Dense, Add, Mul, Tanh };

struct TensorTable {
  List<std::int32_t> shape;
  wire::BlobData data;
};

struct StepTable {
  Kind kind = Kind::Dense;
  List<std::int32_t> inputs;
  std::int32_t output = 0;
};

struct ModelTable {
  List<TensorTable> tensors;
  List<StepTable> steps;
  List<std::int32_t> inputs, outputs;
};

class ModelWriter {
 public:
  static ModelTable build(const Job<ModelWriter>& job) {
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

  void add_step(Kind kind, const Node& node) {
    model_.steps.push_back({kind, indices_.of(node.operands()), indices_[node.result()]});
  }

 private:
  void add_tensor(Value value, Blobs& blobs) {
    require(value.type().storage() == DType::Float32, {"Tiny has float32 only, not ", value.type()});
    indices_[value] = wire::int32(std::ssize(model_.tensors));
    TensorTable& tensor = model_.tensors.emplace_back();
    tensor.shape = wire::int32s(fixed(value.shape()));
    if (const LazyTensor* data = constant_data(value)) tensor.data = {blobs.add(*data)};
  }

  ModelTable model_;
  ValueMap<std::int32_t> indices_;
};

struct ClampedLinear : Form<Linear> {
  static bool matches(Match<Linear> layer) { return layer->bounds != Range{}; }
};

struct Tiny {
  using accepts = Set<Linear, Add, Mul, Tanh>;
  using rejects = Set<ClampedLinear>;
  using Writer = ModelWriter;
  static constexpr const char* identifier = "TINY";

  static ModelTable build(const Job<Writer>& job) { return Writer::build(job); }

  static void encode(Match<Linear> layer, Writer& w) { w.add_step(Kind::Dense, layer.node()); }
  static void encode(Match<Add> sum, Writer& w) { w.add_step(Kind::Add, sum.node()); }
  static void encode(Match<Mul> product, Writer& w) { w.add_step(Kind::Mul, product.node()); }
  static void encode(Match<Tanh> function, Writer& w) { w.add_step(Kind::Tanh, function.node()); }
};

/// The one decomposition that the stock lacks: sigmoid(x) = (tanh(x / 2) + 1) / 2.
struct SigmoidThroughTanh {
  using removes = Set<Sigmoid>;
  using emits = Set<Tanh, Add, Mul>;

  Value operator()(Match<Sigmoid> function, Builder<emits> b) const {
    return polynomial(b, b.make<Tanh>({mul(b, function->self, 0.5)}), {0.5, 0.5});
  }
};

Lowering lower_for_tiny() {
  using Source = Set<Linear, Add, Mul, Neg, Tanh, Sigmoid>;
  return lower<Source, Tiny>(ordered(SigmoidThroughTanh{}, DecomposeNeg{}, FoldConstants{}) | Refuse<ClampedLinear>{});
}

void write(const char* path) {
  Graph graph;
  const AnyBuilder b(graph);
  const Value weight = b.make<Neg>({b.constant(Tensor(DType::Float32, {1, 2}, {1, -2}))});
  b.output(b.make<Sigmoid>({b.make<Linear>({b.input("x", {3, 2}), weight})}));

  lower_for_tiny()(graph);
  FileSink sink(path);
  serialize<Tiny>(graph, sink);
}

}  // namespace tiny

int main(int argc, char** argv) try {
  lowering::require(argc == 2, {"usage: own_backend OUT.tiny"});
  tiny::write(argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
