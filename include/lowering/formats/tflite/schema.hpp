// The tables of the TFLite format, which Circle shares, as wire structs.
#pragma once

#include <lowering/serialize/wire.hpp>

namespace lowering::detail::tflite {

using std::int32_t;
using std::uint32_t;

enum class Code : int32_t {
  RmsNorm = -6,
  InstanceNorm = -2,  // Circle's own
  Add = 0,
  AveragePool2d = 1,
  Concatenation = 2,
  Conv2d = 3,
  DepthwiseConv2d = 4,
  Dequantize = 6,
  EmbeddingLookup = 7,
  Floor = 8,
  FullyConnected = 9,
  Logistic = 14,
  MaxPool2d = 17,
  Mul = 18,
  Relu = 19,
  Relu6 = 21,
  Reshape = 22,
  ResizeBilinear = 23,
  Softmax = 25,
  Tanh = 28,
  Custom = 32,
  Pad = 34,
  Gather = 36,
  Transpose = 39,
  Mean = 40,
  Sub = 41,
  Div = 42,
  StridedSlice = 45,
  Exp = 47,
  TopKV2 = 48,
  Cast = 53,
  Maximum = 55,
  ArgMax = 56,
  Minimum = 57,
  Less = 58,
  Neg = 59,
  PadV2 = 60,
  Greater = 61,
  GreaterEqual = 62,
  LessEqual = 63,
  Slice = 65,
  Sin = 66,
  TransposeConv = 67,
  Tile = 69,
  Equal = 71,
  NotEqual = 72,
  Log = 73,
  Sum = 74,
  Sqrt = 75,
  Rsqrt = 76,
  Shape = 77,
  Pow = 78,
  ReduceProd = 81,
  ReduceMax = 82,
  LogicalOr = 84,
  LogicalAnd = 86,
  LogicalNot = 87,
  ReduceMin = 89,
  FloorDiv = 90,
  Range = 96,
  ResizeNearestNeighbor = 97,
  LeakyRelu = 98,
  Abs = 101,
  Ceil = 104,
  ReverseV2 = 105,
  Cos = 108,
  Where = 109,
  Elu = 111,
  Quantize = 114,
  Round = 116,
  HardSwish = 117,
  If = 118,
  While = 119,
  NonMaxSuppression = 120,
  ScatterNd = 122,
  SelectV2 = 123,
  BatchMatMul = 126,
  CumSum = 128,
  CallOnce = 129,
  BroadcastTo = 130,
  Rfft2d = 131,
  Imag = 133,
  Real = 134,
  VarHandle = 142,
  ReadVariable = 143,
  AssignVariable = 144,
  RandomNormal = 146,
  RandomUniform = 148,
  Gelu = 150,
  DynamicUpdateSlice = 151,
  Bitcast = 159,
  BitwiseXor = 160,
  Composite = 206,
};

enum class TensorType : std::int8_t {
  Float32 = 0,
  Float16 = 1,
  Int32 = 2,
  UInt8 = 3,
  Int64 = 4,
  Bool = 6,
  Int16 = 7,
  Complex64 = 8,
  Int8 = 9,
  Float64 = 10,
  Resource = 13,
  Int4 = 17,
  BFloat16 = 18,
};

enum class Padding : std::int8_t { Same, Valid };
enum class Activation : std::int8_t { None = 0, Relu = 1, Relu6 = 3, Tanh = 4 };

struct BlockwiseQuantization {
  static constexpr int tag = 2;
  int32_t scales = 0;  // a tensor
  int32_t zero_points = 0;
  int32_t block_size = 0;
};

struct QuantizationParameters {
  wire::Unused<2> min_and_max = {};
  List<float> scale = {};
  List<Int> zero_point = {};
  wire::Union details = {};
  int32_t quantized_dimension = 0;
};

struct Tensor {
  List<int32_t> shape = {};
  TensorType type = {};
  uint32_t buffer = 0;
  std::string name = {};
  std::optional<QuantizationParameters> quantization = {};
  bool is_variable = false;
  wire::Unused<> sparsity = {};
  std::optional<List<int32_t>> shape_signature = {};
  bool has_rank = false;
};

struct Operator {
  uint32_t opcode_index = 0;
  List<int32_t> inputs = {}, outputs = {};
  wire::Union builtin_options = {};
  std::optional<wire::AlignedBytes> custom_options = {};
  wire::Unused<5> other = {};
  wire::Union builtin_options_2 = {};
};

struct SubGraph {
  List<Tensor> tensors;
  List<int32_t> inputs, outputs;
  List<Operator> operators;
  std::string name;
};

struct OperatorCode {
  std::int8_t deprecated_builtin_code = 0;
  std::optional<std::string> custom_code = {};
  int32_t version = 1;
  Code builtin_code = {};
  bool operator==(const OperatorCode&) const = default;
};

struct Buffer {
  wire::BlobData data;
  wire::BlobOffset offset;
  wire::BlobSize size;
};

struct TensorMap {
  std::string name;
  uint32_t tensor_index = 0;
};

struct SignatureDef {
  List<TensorMap> inputs, outputs;
  std::string signature_key;
  wire::Unused<> deprecated_tag;
  uint32_t subgraph_index = 0;
};

struct Metadata {
  std::string name;
  uint32_t buffer = 0;
};

struct Model {
  uint32_t version = 0;
  List<OperatorCode> operator_codes;
  List<SubGraph> subgraphs;
  std::string description;
  List<Buffer> buffers;
  wire::After<1, std::optional<List<Metadata>>> metadata;
  List<SignatureDef> signature_defs;

  void add_metadata(std::string name, Bytes content) {
    if (!metadata.field) metadata.field.emplace();
    metadata.field->push_back({std::move(name), static_cast<uint32_t>(buffers.size())});
    buffers.push_back({{{}, wire::AlignedBytes{std::move(content)}}, {}, {}});
  }

  /// Tools look for this entry to learn that the weights lie behind the FlatBuffer.
  void note_external_weights() {
    constexpr std::string_view location = "outside flatbuffers";
    const auto* first = reinterpret_cast<const std::byte*>(location.data());
    add_metadata("buffer_location", {first, first + location.size()});
  }
};

// An options table carries its tag in the union.

struct Conv2dOptions {
  static constexpr int tag = 1;
  Padding padding = {};
  int32_t stride_w = 0, stride_h = 0;
  Activation activation = {};
  int32_t dilation_w = 1, dilation_h = 1;
};

struct DepthwiseConv2dOptions {
  static constexpr int tag = 2;
  Padding padding = {};
  int32_t stride_w = 0, stride_h = 0, depth_multiplier = 0;
  Activation activation = {};
  int32_t dilation_w = 1, dilation_h = 1;
};

struct Pool2dOptions {
  static constexpr int tag = 5;
  Padding padding = {};
  int32_t stride_w = 0, stride_h = 0, filter_width = 0, filter_height = 0;
  Activation activation = {};
};

struct FullyConnectedOptions {
  static constexpr int tag = 8;
  Activation activation = {};
  wire::Unused<> weights_format = {};
  bool keep_num_dims = false;
  bool asymmetric_quantize_inputs = false;
};

struct SoftmaxOptions {
  static constexpr int tag = 9;
  float beta = 0;
};

struct ConcatenationOptions {
  static constexpr int tag = 10;
  int32_t axis = 0;
};

struct AddOptions {
  static constexpr int tag = 11;
  Activation activation = {};
  bool pot_scale_int16 = true;
};

struct ResizeBilinearOptions {
  static constexpr int tag = 15;
  wire::Unused<2> deprecated_size = {};
  bool align_corners = false, half_pixel_centers = false;
};

struct ResizeNearestNeighborOptions {
  static constexpr int tag = 74;
  bool align_corners = false, half_pixel_centers = false;
};

struct ReshapeOptions {
  static constexpr int tag = 17;
  List<int32_t> new_shape;
};

struct GatherOptions {
  static constexpr int tag = 23;
  int32_t axis = 0;
};

struct ReducerOptions {
  static constexpr int tag = 27;
  bool keep_dims = false;
};

struct SubOptions {
  static constexpr int tag = 28;
  Activation activation = {};
  bool pot_scale_int16 = true;
};

struct StridedSliceOptions {
  static constexpr int tag = 32;
  int32_t begin_mask = 0, end_mask = 0;
};

struct CastOptions {
  static constexpr int tag = 37;
  TensorType in_data_type = {}, out_data_type = {};
};

struct ArgMaxOptions {
  static constexpr int tag = 40;
  TensorType output_type = {};
};

struct TransposeConvOptions {
  static constexpr int tag = 49;
  Padding padding = {};
  int32_t stride_w = 0, stride_h = 0;
};

struct ShapeOptions {
  static constexpr int tag = 55;
  TensorType out_type = {};
};

struct LeakyReluOptions {
  static constexpr int tag = 75;
  float alpha = 0;
};

struct IfOptions {
  static constexpr int tag = 92;
  int32_t then_subgraph_index = 0, else_subgraph_index = 0;
};

struct WhileOptions {
  static constexpr int tag = 93;
  int32_t cond_subgraph_index = 0, body_subgraph_index = 0;
};

struct BatchMatMulOptions {
  static constexpr int tag = 101;
  bool adj_x = false, adj_y = false;
};

struct CumSumOptions {
  static constexpr int tag = 102;
};

struct CallOnceOptions {
  static constexpr int tag = 103;
  int32_t init_subgraph_index = 0;
};

struct VarHandleOptions {
  static constexpr int tag = 111;
  std::optional<std::string> container;
  std::string shared_name;
};

/// With both seeds at zero, the runtime picks its own.
struct RandomOptions {
  static constexpr int tag = 114;
};

struct GeluOptions {
  static constexpr int tag = 116;
  bool approximate = false;
};

struct RmsNormOptions {
  static constexpr int tag = 250;
  float epsilon = 0;
};

struct InstanceNormOptions {
  static constexpr int tag = 254;
  float epsilon = 0;
};

struct CompositeOptions {
  static constexpr int second_tag = 21;  ///< in the second union
  std::string name;
  int32_t decomposition_subgraph_index = 0;
  List<std::uint8_t> attributes;  ///< a FlexBuffer map
};

/// For an operator whose options are all at their defaults. Some runtimes crash if the table is missing.
struct NoOptions {};

}  // namespace lowering::detail::tflite
