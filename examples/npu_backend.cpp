// A compiler for an int8 NPU of eleven ops, whose format is npu_backend.fbs. It takes the stock passes as they are,
// puts what the NPU can run into regions, and plans the memory of each. What is left for the host to run goes into the
// file as text. It has the whole command:
//
//   npu_backend convert MODEL.pt2 -o OUT.npu --quantize int8 --calibrate SAMPLES.npz --sram-bytes 65536
#include <lowering/backends/stock.hpp>
#include <lowering/command/main.hpp>
#include <lowering/ir/text_writer.hpp>
#include <lowering/plan/memory_plan.hpp>
#include <lowering/plan/partition.hpp>
#include <lowering/pt2/import.hpp>
#include <npu_backend_wire.hpp>

namespace npu {
using namespace lowering;
using schema::Factor;
using schema::Kind;

class ProgramWriter {
 public:
  ProgramWriter(const Graph& region, const Job<ProgramWriter>& job) : blobs(*job.blobs), plan_(plan_memory(region)) {
    program.arena_bytes = wire::int32(plan_.bytes);
    program.inputs = indices_of(region.inputs());
    for (const Node* node : plan_.order) job.encode(*node, *this);
    program.outputs = indices_of(region.output_values());
  }

  schema::Step& add(Kind kind, const Node& node, const Ints& numbers = {}, Range bounds = {}) {
    schema::Step step{kind, indices_of(node.operands()), indices_of(node.results())[0], wire::int32s(numbers)};
    const Quantization& q = *node.result().type().quantization;
    const auto stored = [&](double real) {
      const double steps = std::round(real / q.scales[0]) + static_cast<double>(q.zero_points[0]);
      return static_cast<std::int8_t>(std::clamp(steps, -128.0, 127.0));
    };
    step.low = stored(bounds.low);
    step.high = stored(bounds.high);
    return program.steps.emplace_back(step);
  }

  Blobs& blobs;
  schema::Program program;

 private:
  List<std::int32_t> indices_of(const Values& values) {
    for (const Value value : values) {
      if (!numbers_[value]) numbers_[value] = add_tensor(value);
    }
    List<std::int32_t> indices;
    for (const std::optional<std::int32_t> index : numbers_.of(values)) indices.push_back(*index);
    return indices;
  }

  std::int32_t add_tensor(Value value) {
    schema::Tensor tensor{wire::int32s(fixed(value.shape())), wire::int32(value.type().quantization->zero_points[0])};
    if (const LazyTensor* data = constant_data(value)) tensor.data = {blobs.add(*data)};
    if (const std::optional<Int> offset = plan_.offset_of(value)) tensor.offset = wire::int32(*offset);
    program.tensors.push_back(tensor);
    return wire::int32(program.tensors.length() - 1);
  }

  MemoryPlan plan_;
  ValueMap<std::optional<std::int32_t>> numbers_;
};

struct Npu {
  using accepts = Set<NhwcConvolutions, NhwcMaxPool2d, MeanDim, Add, Mul, Table, Clamp, Requantize, Reshape, Slice>;
  using rejects = Set<GroupedConvolution, ConvolutionWithoutBias, UnequalRanks>;
  using refuses = Set<TheRest>;
  using clamps_after = Set<NhwcConvolutions, Linear>;

  static constexpr TargetLimits limits{.dtypes = {DType::Int8}, .rank = 4, .stride = 2, .kernel = 5, .axis = 4096};
  static constexpr Requantization requantization{.multiplier_bits = 15, .largest_shift = 47};

  /// The host permutes integers, so that the layer after a Permute has a quantized input.
  static DTypePolicy dtypes() {
    return {.floats = {{DType::Float16, DType::Float32}},
            .kernels = integer_kernels<Set<accepts, TableOps, Permute>, Set<>>(false)};
  }

  static std::string why_not(const Node& node) {
    if (!node.result().type().quantization) return "this target takes quantized tensors only";
    return node.is<NhwcDepthwiseConv2d>() && node.result().size(3) != node.operand(0).size(3) ? "it multiplies channels"
                                                                                              : "";
  }

  using Writer = ProgramWriter;
  static constexpr const char* identifier = schema::Model::file_identifier;

  static schema::Model build(const Job<Writer>& job) {
    schema::Model model;
    for (const EntryPoint& entry : job.entries) model.programs.push_back(Writer(*entry.graph, job).program);
    return model;
  }

  static void encode(Match<NhwcConv2d> conv, Writer& w) {
    w.add(Kind::Conv, conv.node(), numbers_of(conv->window()), conv->bounds).factors = factors_of(conv.node());
  }
  static void encode(Match<NhwcDepthwiseConv2d> conv, Writer& w) {
    w.add(Kind::Depthwise, conv.node(), numbers_of(conv->window()), conv->bounds).factors = factors_of(conv.node());
  }
  static void encode(Match<NhwcMaxPool2d> pool, Writer& w) {
    w.add(Kind::MaxPool, pool.node(), numbers_of(pool->window()));
  }
  static void encode(Match<MeanDim> mean, Writer& w) {
    const Int count = product(fixed(mean->self.shape().picked(mean->dim)));
    w.add(Kind::Mean, mean.node(), mean->dim).factors = factors_of(mean.node(), count);
  }
  static void encode(Match<Add> sum, Writer& w) { w.add(Kind::Add, sum.node()).factors = factors_of(sum.node()); }
  static void encode(Match<Mul> mul, Writer& w) { w.add(Kind::Mul, mul.node()).factors = factors_of(mul.node()); }
  static void encode(Match<Table> table, Writer& w) {
    w.add(Kind::Lookup, table.node()).entries = {w.blobs.add(table->entries)};
  }
  static void encode(Match<Clamp> clamp, Writer& w) { w.add(Kind::Copy, clamp.node(), {}, clamp->bounds); }
  static void encode(Match<Requantize> change, Writer& w) {
    w.add(Kind::Rescale, change.node()).factors = factors_of(change.node());
  }
  static void encode(Match<Reshape> view, Writer& w) { w.add(Kind::Copy, view.node()); }
  static void encode(Match<Slice> cut, Writer& w) { w.add(Kind::Slice, cut.node(), fixed(cut->starts) + cut->steps); }

 private:
  static Ints numbers_of(const Window& w) {
    return {w[0].kernel, w[1].kernel, w[0].stride, w[1].stride, w[0].dilation, w[1].dilation, w[0].before, w[1].before};
  }

  static List<Factor> factors_of(const Node& node, Int divisor = 1) {
    List<Factor> factors;
    for (const double factor : rescaling_factors(node)) {
      const auto [multiplier, shift] = requantization.of(factor / static_cast<double>(divisor));
      factors.push_back({static_cast<std::int16_t>(multiplier), static_cast<std::int8_t>(shift)});
    }
    return factors;
  }
};

/// A program for each region, and the graph around them.
Written write_model(const List<EntryPoint>& entries, Sink& sink, const WriteOptions& options, Int sram_bytes) {
  require(entries.size() == 1, {"an NPU file holds one model"});
  Graph graph = clone(*entries[0].graph);
  const Partitioning parts = partition<Npu>(graph);
  List<EntryPoint> regions;
  for (const Subgraph& region : parts.regions) regions.push_back({"region", region.get()});

  Blobs blobs;
  blobs.depend_on(entries[0].graph->provenance().weights);
  schema::Model model = build_root<Npu>(regions, blobs, options);
  model.host = to_text(graph);
  Int arena = 0;
  for (const schema::Program& program : model.programs) arena = std::max<Int>(arena, program.arena_bytes);
  require(arena <= sram_bytes, {"a region needs ", arena, " bytes, which is more than --sram-bytes"});

  Written written = write_flatbuffer(model, Npu::identifier, blobs, sink, options);
  written.requirements.arena_bytes = arena;
  for (const Problem& problem : parts.outside) written.notes.push_back("on the host: " + to_string(problem));
  return written;
}

Lowering lower_for_npu(const LoweringOptions& options) {
  return lower<SourceOps, Npu>(stock_passes<Npu>(options)).partial();
}

}  // namespace npu

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if memory runs out
  using namespace lowering;
  Int sram_bytes = 1 << 20;
  const auto write = [&](const List<EntryPoint>& entries, Sink& sink, const WriteOptions& options) {
    return npu::write_model(entries, sink, options, sram_bytes);
  };
  const Command command{.about = "Compiles PyTorch programs for an int8 NPU.",
                        .options = {{"--sram-bytes", &sram_bytes, "The most that a region's tensors may take"}}};
  return lowering::main(argc, argv, {{"npu", ".npu", &npu::lower_for_npu, write}}, aten_registry(), command);
}
