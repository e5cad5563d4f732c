// The tables of the TOSA 1.0 format, as wire structs.
#pragma once

#include <lowering/serialize/wire.hpp>

namespace lowering::detail::tosa {

using std::int32_t;
using Int32s = List<int32_t>;
using Names = List<std::string>;

/// An operator's number is also the tag of its attribute table.
enum class Code : std::uint32_t {
  ArgMax = 1,
  AvgPool2d = 2,
  Conv2d = 3,
  DepthwiseConv2d = 5,
  MatMul = 7,
  MaxPool2d = 8,
  TransposeConv2d = 10,
  Clamp = 11,
  Erf = 12,
  Sigmoid = 13,
  Tanh = 14,
  Add = 15,
  ArithmeticRightShift = 16,
  BitwiseAnd = 17,
  BitwiseOr = 18,
  BitwiseXor = 19,
  IntDiv = 20,
  LogicalAnd = 21,
  LogicalLeftShift = 22,
  LogicalOr = 24,
  Maximum = 26,
  Minimum = 27,
  Mul = 28,
  Pow = 29,
  Sub = 30,
  Table = 31,
  Abs = 32,
  Ceil = 34,
  Cos = 36,
  Exp = 37,
  Floor = 38,
  Log = 39,
  LogicalNot = 40,
  Negate = 41,
  Reciprocal = 42,
  Rsqrt = 43,
  Sin = 44,
  Select = 45,
  Equal = 46,
  Greater = 47,
  GreaterEqual = 48,
  ReduceMax = 51,
  ReduceMin = 52,
  ReduceProduct = 53,
  ReduceSum = 54,
  Concat = 55,
  Pad = 56,
  Reshape = 57,
  Reverse = 58,
  Slice = 59,
  Tile = 60,
  Transpose = 61,
  Gather = 62,
  Resize = 64,
  Cast = 65,
  Rescale = 66,
  Const = 67,
  Identity = 68,
  CondIf = 70,
  WhileLoop = 71,
  ConstShape = 75,
};

enum class ElementType : std::uint32_t { Unknown, Bool, Int4, Int8, Int16, Int32, Int48, Float32, Float16 };
enum class NanMode : std::uint32_t { Unknown, Propagate };
enum class ResizeMode : std::uint32_t { Unknown, Nearest, Bilinear };
enum class RoundingMode : std::uint32_t { Unknown, Single };

struct Tensor {
  std::string name;
  Int32s shape;
  ElementType type = {};
  wire::BlobData data = {};
  wire::Unused<3> variable_and_rank = {};
  wire::BlobOffset offset = {};
  wire::BlobSize size = {};
};

struct ShapeValue {
  std::string name;
  std::uint32_t rank = 0;
  wire::AlignedBytes data;
};

struct Operator {
  Code code = {};
  wire::Union attribute;
  Names inputs, outputs;
};

struct Block {
  std::string name;
  List<Operator> operators;
  List<Tensor> tensors;
  Names inputs, outputs;
  List<ShapeValue> shapes;
};

struct Region {
  std::string name;
  List<Block> blocks;
};

struct Version {
  int32_t major_number = -1, minor_number = -1, patch = -1;
  bool draft = true;
};

struct Model {
  Version version;
  List<Region> regions;
};

struct NoAttribute {};

struct NanAttribute {
  NanMode nan_mode = {};
};

struct AxisAttribute {
  int32_t axis = 0;
  NanMode nan_mode = {};  ///< only where the operator compares
};

struct AvgPoolAttribute {
  Int32s kernel, stride, pad;
  ElementType acc_type = {};
};

struct MaxPoolAttribute {
  Int32s kernel, stride, pad;
  NanMode nan_mode = {};
};

struct ConvAttribute {
  Int32s pad, stride, dilation;
  bool local_bound = false;
  ElementType acc_type = {};
};

struct TransposeConvAttribute {
  Int32s out_pad, stride;
  bool local_bound = false;
  ElementType acc_type = {};
};

struct ClampAttribute {
  wire::AlignedBytes min_val, max_val;
  NanMode nan_mode = {};
};

struct TransposeAttribute {
  Int32s perms;
};

struct ResizeAttribute {
  ResizeMode mode = {};
};

struct RescaleAttribute {
  bool scale32 = false;
  RoundingMode rounding_mode = {};
  bool per_channel = false;
};

/// The branches of COND_IF, or the condition and the body of WHILE_LOOP.
struct RegionsAttribute {
  std::string first, second;
};

}  // namespace lowering::detail::tosa
