// Which profiles and extensions of TOSA 1.0 a model needs.
#pragma once

#include <lowering/serialize/serialize.hpp>

#include "schema.hpp"

namespace lowering::detail::tosa {

struct Features {
  bool floats = false, integers = false, int16 = false, int4 = false, control_flow = false;

  void add(const Block& block) {
    detail::Dictionary<std::string, ElementType> types;
    for (const Tensor& tensor : block.tensors) {
      types.insert(tensor.name, tensor.type);
      floats = floats || is_float(tensor.type);
      int16 = int16 || tensor.type == ElementType::Int48;
      int4 = int4 || tensor.type == ElementType::Int4;
    }
    for (const Operator& op : block.operators) {
      control_flow = control_flow || op.code == Code::CondIf || op.code == Code::WhileLoop;
      const ElementType* first = op.inputs.empty() ? nullptr : types.find(op.inputs[op.code == Code::Select ? 1 : 0]);
      if (first != nullptr && !is_float(*first) && !is_float(types[op.outputs[0]])) add_on_integers(op.code, *first);
    }
  }

 private:
  static bool is_float(ElementType type) { return type == ElementType::Float16 || type == ElementType::Float32; }

  /// Both profiles have the logical operators, the simplest arithmetic on int32, and control flow.
  void add_on_integers(Code code, ElementType type) {
    const List<Code> shared{Code::Add,       Code::Sub,        Code::Mul,      Code::IntDiv, Code::LogicalAnd,
                            Code::LogicalOr, Code::LogicalNot, Code::Identity, Code::CondIf, Code::WhileLoop};
    integers = integers || !shared.contains(code);
    const List<Code> extended{Code::Table, Code::ArgMax, Code::AvgPool2d, Code::MaxPool2d, Code::Clamp, Code::Resize};
    int16 = int16 || (type == ElementType::Int16 && extended.contains(code));
  }
};

/// The profiles and extensions that its operators and dtypes call for.
inline Requirements requirements_of(const Model& model) {
  Features features;
  for (const Region& region : model.regions) features.add(region.blocks[0]);
  Requirements needed;
  if (features.integers || !features.floats) needed.profiles.emplace_back("PRO-INT");
  if (features.floats) needed.profiles.emplace_back("PRO-FP");
  if (features.int16) needed.extensions.emplace_back("EXT-INT16");
  if (features.int4) needed.extensions.emplace_back("EXT-INT4");
  if (features.control_flow) needed.extensions.emplace_back("EXT-CONTROLFLOW");
  return needed;
}

}  // namespace lowering::detail::tosa
