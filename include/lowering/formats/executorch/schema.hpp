// The tables of an ExecuTorch program, as wire structs. Slots that we never write are left off their ends.
#pragma once

#include <lowering/serialize/wire.hpp>

namespace lowering::detail::executorch {

using std::int32_t;
using std::uint32_t;
using std::uint64_t;

using Indices = List<int32_t>;

/// PyTorch's number for a dtype.
inline std::int8_t scalar_type(DType dtype) {
  require(dtype != DType::Int4, {"ExecuTorch has no tensors of int4"});
  constexpr std::array<std::int8_t, 11> by_dtype{11, -1, 0, 1, 2, 3, 4, 5, 15, 6, 7};
  return by_dtype[static_cast<std::size_t>(dtype)];
}

struct AllocationDetails {
  uint32_t memory_id = 0, memory_offset_low = 0, memory_offset_high = 0;
};

enum class ShapeDynamism : std::int8_t { Static, Bounded };

struct ExtraTensorInfo {
  uint64_t mutable_data_segments_idx = 0;
  std::string fully_qualified_name = {};
};

struct TensorValue {
  static constexpr int tag = 5;
  std::int8_t scalar_type = 0;
  wire::Unused<> storage_offset = {};
  Indices sizes = {};
  List<std::uint8_t> dim_order = {};
  wire::Unused<> requires_grad = {};
  uint32_t data_buffer_idx = 0;
  std::optional<AllocationDetails> allocation_info = {};
  wire::Unused<> layout = {};
  ShapeDynamism shape_dynamism = ShapeDynamism::Static;
  std::optional<ExtraTensorInfo> extra_tensor_info = {};
};

struct NullValue {
  static constexpr int tag = 1;
};
struct IntValue {
  static constexpr int tag = 2;
  std::int64_t int_val = 0;
};
struct BoolValue {
  static constexpr int tag = 3;
  bool bool_val = false;
};
struct DoubleValue {
  static constexpr int tag = 4;
  double double_val = 0;
};
struct StringValue {
  static constexpr int tag = 6;
  std::string string_val;
};

// The items of a list are indices of values.
struct IntList {
  static constexpr int tag = 7;
  Ints items;
};
struct TensorList {
  static constexpr int tag = 10;
  static constexpr int tag_if_optional = 11;  ///< then -1 stands for None
  Indices items;
};

/// A value or an instruction.
struct Choice {
  wire::Union chosen;
};

struct Call {
  static constexpr int kernel_tag = 1, delegate_tag = 2;
  int32_t index = 0;
  Indices args = {};
};

struct JumpFalseCall {
  static constexpr int tag = 4;
  int32_t cond_value_index = 0, destination_instruction = 0;
};

struct Operator {
  std::string name, overload;
};

struct DataReference {
  std::int8_t location = 0;  ///< 1 for a segment
  uint32_t index = 0;
};

struct CompileSpec {
  std::string key;
  List<std::uint8_t> value;
};

struct BackendDelegate {
  std::string id;
  DataReference processed;
  List<CompileSpec> compile_specs = {};
};

struct Chain {
  Indices inputs, outputs;
  List<Choice> instructions;
};

struct ContainerMetadata {
  std::string encoded_inp_str, encoded_out_str;
};

struct ExecutionPlan {
  std::string name;
  ContainerMetadata container_meta_type = {};
  List<Choice> values = {};
  Indices inputs = {}, outputs = {};
  List<Chain> chains = {};
  List<Operator> operators = {};
  List<BackendDelegate> delegates = {};
  Ints non_const_buffer_sizes = {};
};

struct Buffer {
  List<std::uint8_t> storage;
};

struct DataSegment {
  uint64_t offset = 0, size = 0;
};

struct SubsegmentOffsets {
  uint32_t segment_index = 0;
  List<uint64_t> offsets = {};
};

struct NamedData {
  std::string key;
  uint32_t segment_index = 0;
};

struct Program {
  uint32_t version = 0;
  List<ExecutionPlan> execution_plan = {};
  List<Buffer> constant_buffer = {}, backend_delegate_data = {};  ///< empty, since segments hold both
  List<DataSegment> segments = {};
  SubsegmentOffsets constant_segment = {};
  List<SubsegmentOffsets> mutable_data_segments = {};
  List<NamedData> named_data = {};
};

}  // namespace lowering::detail::executorch
