// The tables of the graph that ExecuTorch's XNNPACK delegate loads, as wire structs.
#pragma once

#include <lowering/serialize/wire.hpp>

namespace lowering::detail::xnnpack {

using std::uint32_t;

using Id = uint32_t;
using Numbers = List<uint32_t>;

inline constexpr Id no_id = 0xffffffff;

enum class Datatype : std::int16_t {  // NOLINT(*-enum-size): the schema's width
  Invalid = 0,
  Float32 = 1,
  Int8 = 3,
  Int32 = 5,
  Int8ByChannel = 6,
  Int32ByChannel = 7,
  Int4ByChannel = 8,
  DynamicInt8 = 9,
  Int4ByBlock = 10,
};

struct TensorValue {
  static constexpr int tag = 1;
  static constexpr uint32_t is_input = 1, is_output = 2;
  Datatype datatype = Datatype::Invalid;
  uint32_t num_dims = 0;
  Numbers dims = {};
  uint32_t constant_buffer_idx = 0;
  Id external_id = 0;
  uint32_t flags = 0;
  Id id_out = 0;
};

struct PerChannelQuant {
  static constexpr int tag = 1;
  List<float> scale;
  std::int32_t channel_dim = 0;
};

struct PerTensorQuant {
  static constexpr int tag = 2;
  float scale = 0;
  std::int32_t zero_point = 0;
};

struct PerTokenDynamicQuant {
  static constexpr int tag = 3;
  std::int32_t num_nonbatch_dims = 0;
};

struct PerChannelGroupQuant {
  static constexpr int tag = 4;
  List<float> scale;
  std::int32_t channel_dim = 0, group_size = 0;
  wire::Unused<> scale_bf16 = {};
  uint32_t scale_buffer_idx = 0, num_scales = 0;
};

struct QuantizedTensorValue {
  static constexpr int tag = 2;
  TensorValue tensor_value;
  wire::Union quant_params;
};

struct XValue {
  wire::Union xvalue_union;
};

/// The tags of the nodes.
enum class Code : std::uint8_t {
  Add = 1,
  FullyConnected = 2,
  Softmax = 3,
  Sigmoid = 4,
  Transpose = 5,
  Clamp = 6,
  Conv2d = 7,
  Div = 8,
  ResizeBilinear = 9,
  Pad = 10,
  AveragePool = 11,
  Minimum = 12,
  DepthwiseConv2d = 13,
  MaxPool = 14,
  Multiply = 15,
  Subtract = 16,
  Floor = 17,
  Convert = 18,
  GlobalAveragePool = 19,
  Reshape = 20,
  SquareRoot = 22,
  Ceiling = 23,
  HardSwish = 24,
  LeakyRelu = 25,
  Maximum = 26,
  Negate = 27,
  Elu = 29,
  Abs = 30,
  Concatenate2 = 32,
  Concatenate3 = 33,
  Concatenate4 = 34,
  Slice = 35,
  BatchMatMul = 37,
  Concatenate5 = 38,
  TransposeConv2d = 39,
  ReciprocalSquareRoot = 40,
  Log = 41,
  Gelu = 42,
  Tanh = 43,
  Exp = 44,
  Sin = 45,
  Cos = 47,
};

inline constexpr uint32_t transposes_second = 1;  ///< a flag of a matrix product
inline constexpr uint32_t aligns_corners = 8;     ///< a flag of a resize
inline constexpr uint32_t keeps_axes = 0x40;      ///< a flag of a mean

struct UnaryNode {
  Id input_id = 0, output_id = 0;
  uint32_t flags = 0;
};

struct BinaryNode {
  Id input1_id = 0, input2_id = 0, output_id = 0;
  uint32_t flags = 0;
};

/// A leaky ReLU with its slope, or an ELU with its alpha.
struct RectifierNode {
  float factor = 0;
  Id input_id = 0, output_id = 0;
};

/// A transpose, with its permutation; or a reshape, with 0 for the size that it infers.
struct AxesNode {
  uint32_t num_dims = 0;
  Numbers axes = {};
  Id input_id = 0, output_id = 0;
};

struct SliceNode {
  uint32_t num_dims = 0;
  Numbers offsets = {}, sizes = {};
  Id input_id = 0, output_id = 0;
};

struct PadNode {
  Numbers pre_paddings, post_paddings;
  float padding_value = 0;
  Id input_id = 0, output_id = 0;
};

struct CatNode {
  uint32_t axis = 0;
  Id input1_id = 0, input2_id = 0, input3_id = 0, input4_id = 0, output_id = 0;
  uint32_t flags = 0;
  Id input5_id = 0;
};

struct ResizeNode {
  uint32_t new_height = 0, new_width = 0;
  Id input_id = 0, output_id = 0;
  uint32_t flags = 0;
};

struct FullyConnectedNode {
  Id input1_id = 0, filter_id = 0, bias_id = 0, output_id = 0;
};

struct ConvolutionNode {
  uint32_t padding_top = 0, padding_right = 0, padding_bottom = 0, padding_left = 0;
  uint32_t kernel_height = 0, kernel_width = 0, stride_height = 0, stride_width = 0;
  uint32_t dilation_height = 0, dilation_width = 0;
  uint32_t group_input_channels = 0, group_output_channels = 0, groups = 0;
  wire::Unused<2> adjustments = {};
  Id input1_id = 0, filter_id = 0, bias_id = 0, output_id = 0;
};

struct PoolNode {
  uint32_t padding_top = 0, padding_right = 0, padding_bottom = 0, padding_left = 0;
  uint32_t kernel_height = 0, kernel_width = 0, stride_height = 0, stride_width = 0;
  uint32_t dilation_height = 0, dilation_width = 0;
  Id input_id = 0, output_id = 0;
};

struct OutputMinMax {
  float output_min = 0, output_max = 0;
};

struct XNode {
  wire::Union xnode_union;
  uint32_t debug_handle = 0;
  std::optional<OutputMinMax> output_min_max = {};
};

struct ConstantData {
  static constexpr std::uint64_t by_key = ~std::uint64_t{0};
  std::uint64_t offset = 0, size = 0;
  std::optional<std::string> named_key = {};
};

struct XnnGraph {
  std::string version = "0";
  List<XNode> xnodes = {};
  List<XValue> xvalues = {};
  uint32_t num_externs = 0;
  Numbers input_ids = {}, output_ids = {};
  wire::Unused<2> deprecated = {};
  List<ConstantData> constant_data = {};
};

}  // namespace lowering::detail::xnnpack
