// What a target makes of PyTorch's operators, found by lowering a small example of each kind.
//
// The other operators of a registry are spelled in these. An answer holds for the example: limits on sizes, and rarer
// arguments, show only when a real program is inspected.
#pragma once

#include <lowering/backends/target.hpp>
#include <lowering/eval/compare.hpp>
#include <lowering/ir/parse.hpp>

#include "../../ops/all.hpp"

namespace lowering {

/// Whether a target takes one PyTorch operator.
struct OperatorSupport {
  enum class Answer : std::uint8_t { Yes, IfQuantized, No };

  std::string name;  ///< such as aten.conv2d
  Answer answer;
  std::string remark = {};  ///< why not, or what a conversion would note
};

namespace detail {

/// `nodes` are text, and compute %y. They may read the images %x and %z, the matrix %m and the indices %i.
struct OperatorExample {
  std::string_view names, nodes;
};

inline constexpr auto operator_examples = std::to_array<OperatorExample>({
    {"add sub", "%y = Add(self=%x, other=%z)"},
    {"mul square", "%y = Mul(self=%x, other=%z)"},
    {"div true_divide", "%y = Div(self=%x, other=%z)"},
    {"pow", "%y = Pow(self=%x, other=%z)"},
    {"maximum minimum", "%y = Maximum(self=%x, other=%z)"},
    {"eq ne", "%y = Equal(self=%x, other=%z)"},
    {"gt ge lt le", "%y = Greater(self=%x, other=%z)"},
    {"where masked_fill", "%c = Greater(self=%x, other=%z) %y = Where(condition=%c, self=%x, other=%z)"},
    {"neg", "%y = Neg(self=%x)"},
    {"abs", "%y = Abs(self=%x)"},
    {"exp", "%y = Exp(self=%x)"},
    {"log log2 log10", "%y = Log(self=%x)"},
    {"sqrt", "%y = Sqrt(self=%x)"},
    {"rsqrt", "%y = Rsqrt(self=%x)"},
    {"reciprocal", "%y = Reciprocal(self=%x)"},
    {"sin cos", "%y = Sin(self=%x)"},
    {"erf", "%y = Erf(self=%x)"},
    {"floor ceil", "%y = Floor(self=%x)"},
    {"round", "%y = Round(self=%x)"},
    {"tanh", "%y = Tanh(self=%x)"},
    {"sigmoid silu", "%y = Sigmoid(self=%x)"},
    {"relu relu6 hardtanh clamp hardsigmoid", "%y = Clamp(self=%x, bounds=0..1)"},
    {"leaky_relu", "%y = LeakyRelu(self=%x)"},
    {"hardswish", "%y = HardSwish(self=%x)"},
    {"gelu", "%y = Gelu(self=%x)"},
    {"softmax", "%y = Softmax(self=%m, dim=1)"},
    {"view.default reshape flatten squeeze unsqueeze", "%y = Reshape(self=%x, size=[4, 64])"},
    {"permute transpose t pixel_shuffle", "%y = Permute(self=%x, dims=[0, 2, 1, 3])"},
    {"slice select narrow split.Tensor chunk", "%y = Slice(self=%m, starts=[0, 1], sizes=[8, 3], steps=[1, 1])"},
    {"cat stack", "%y = Cat(tensors=[%x, %z], dim=1)"},
    {"constant_pad_nd", "%y = Pad(self=%m, before=[0, 1], after=[0, 1])"},
    {"expand repeat", "%v = Reshape(self=%m, size=[1, 8, 8]) %y = Expand(self=%v, size=[2, 8, 8])"},
    {"flip reflection_pad2d", "%y = Flip(self=%m, dim=1)"},
    {"embedding index index_select gather", "%y = Gather(self=%m, dim=0, index=%i)"},
    {"index_put index_copy scatter", "%y = Scatter(self=%m, dim=0, index=%i, source=%m)"},
    {"sum", "%y = Sum(self=%m, dim=[1])"},
    {"mean adaptive_avg_pool2d", "%y = MeanDim(self=%x, dim=[2, 3])"},
    {"amax max.default", "%y = Amax(self=%m, dim=[1])"},
    {"amin min.default", "%y = Amin(self=%m, dim=[1])"},
    {"prod", "%y = Prod(self=%m, dim=[1])"},
    {"var std", "%y = Var(self=%m, dim=[1])"},
    {"argmax argmin", "%y = ArgMax(self=%m, dim=1)"},
    {"cumsum", "%y = CumSum(self=%m, dim=1)"},
    {"topk sort argsort", "%y, %places = TopK(self=%m, k=3)"},
    {"matmul bmm einsum scaled_dot_product_attention", "%y = MatMul(self=%x, other=%z)"},
    {"linear addmm", "%w = Constant(data=float32[4, 8]{all 0.5}) %y = Linear(input=%m, weight=%w)"},
    {"conv1d conv2d", "%w = Constant(data=float32[2, 4, 3, 3]{all 0.5}) %y = Conv2d(input=%x, weight=%w)"},
    {"conv3d", "%w = Constant(data=float32[2, 1, 2, 2, 2]{all 0.5}) %y = Conv3d(input=%x, weight=%w)"},
    {"conv_transpose1d conv_transpose2d",
     "%w = Constant(data=float32[2, 2, 2, 8]{all 0.5}) %y = NhwcTransposeConv2d(input=%x, weight=%w, stride=[2, 2])"},
    {"max_pool1d max_pool2d", "%y = MaxPool2d(self=%x, kernel_size=[2])"},
    {"max_pool2d_with_indices", "%best, %y = MaxPool2dWithIndices(self=%x, kernel_size=[2])"},
    {"avg_pool1d avg_pool2d", "%y = AvgPool2d(self=%x, kernel_size=[2])"},
    {"upsample_bilinear2d", "%y = NhwcResizeBilinear(input=%x, output_size=[8, 16])"},
    {"fft_rfft stft.default", "%y, %imaginary = RealFft(self=%m)"},
    {"layer_norm", "%y = LayerNorm(input=%m, normalized_shape=[8])"},
    {"rms_norm", "%y = RmsNorm(input=%m, normalized_shape=[8])"},
    {"group_norm instance_norm", "%y = GroupNorm(input=%x, num_groups=2)"},
});

template <class Deferred>
Graph graph_of(const OperatorExample& example) {
  List<std::string_view> inputs{"%x: float32[1, 4, 8, 8]", "%z: float32[1, 4, 8, 8]", "%m: float32[8, 8]",
                                "%i: int32[8]"};
  inputs.erase_if([&](std::string_view input) { return example.nodes.find(input.substr(0, 2)) == std::string::npos; });
  return parse_graph<Dependent<AllOps, Deferred>>(text({"graph(", join(inputs), ") {", example.nodes, " return %y }"}));
}

/// Samples for an example. They are positive, so that every function has a value there.
inline Samples samples_for(const Graph& graph) {
  List<NamedTensor> arrays;
  for (const Tensor& input : random_inputs(graph)) {
    const Tensor positive = map_reals(input, [](double x) { return std::abs(x) + 0.5; });
    arrays.push_back({graph.input_name(arrays.length()), positive.reshaped(input.shape().inserting(0, 1))});
  }
  return Samples(arrays, {.threads = 1});
}

inline OperatorSupport tried(const Graph& example, const Target& target, const LoweringOptions& options) {
  using enum OperatorSupport::Answer;
  try {
    Graph graph = clone(example);
    const List<std::string> notes = target.lowering(options)(graph).notes;
    MemorySink sink;
    target.write({{"serving_default", &graph}}, sink, {});
    return {{}, options.activations ? IfQuantized : Yes, join(notes, "; ")};
  } catch (const Error& error) {
    return {{}, No, error.problems().empty() ? error.what() : error.problems()[0].reason};
  }
}

}  // namespace detail

/// What the target makes of each operator of the registry, sorted by name.
template <class Deferred = void>
List<OperatorSupport> operator_support(const Target& target) {
  List<OperatorSupport> all;
  for (const detail::OperatorExample& example : detail::operator_examples) {
    const Graph graph = detail::graph_of<Deferred>(example);
    OperatorSupport support = detail::tried(graph, target, {});
    if (support.remark.find("--quantize") != std::string::npos)
      support = detail::tried(graph, target, {.activations = DType::Int8, .samples = detail::samples_for(graph)});
    for (std::string_view rest = example.names; !rest.empty();) {
      support.name = detail::text({"aten.", detail::split_off(rest, " ")});
      all.push_back(support);
    }
  }
  std::sort(all.begin(), all.end(), [](const auto& a, const auto& b) { return a.name < b.name; });
  return all;
}

}  // namespace lowering
