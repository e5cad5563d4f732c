// What a kernel outside the format's own set is told of a node: all of its operands, and its other fields.
#pragma once

#include <flatbuffers/flexbuffers.h>

#include <lowering/ir/fields.hpp>

namespace lowering::detail::tflite {

/// In the order of their fields. An absent one keeps its place, or a kernel could not tell which were given.
inline List<OptionalValue> operands_with_gaps(const Fields& fields) {
  List<OptionalValue> operands;
  for (const Field& field : fields) {
    if (const auto* single = field.as<Value>()) operands.emplace_back(*single);
    if (const auto* optional = field.as<OptionalValue>()) operands.push_back(*optional);
    if (const auto* several = field.as<Values>()) operands.append({several->begin(), several->end()});
    if (const auto* optionals = field.as<List<OptionalValue>>()) operands.append(*optionals);
  }
  return operands;
}

/// Adds one field's value to a FlexBuffer.
class FlexValue {
 public:
  FlexValue(flexbuffers::Builder& out, std::string_view name) : out_(&out), name_(name) {}

  void operator()(const bool* flag) const { out_->Bool(*flag); }
  void operator()(const int* number) const { out_->Int(*number); }
  void operator()(const Int* number) const { out_->Int(*number); }
  void operator()(const float* number) const { out_->Float(*number); }
  void operator()(const double* number) const { out_->Double(*number); }
  void operator()(const EnumField* choice) const { out_->Int(choice->number()); }
  void operator()(const std::string* words) const { out_->String(*words); }
  void operator()(const DType* dtype) const { out_->String(to_string(*dtype)); }
  void operator()(const Values* operands) const { out_->Int(operands->length()); }
  void operator()(const List<OptionalValue>* operands) const { out_->Int(operands->length()); }

  void operator()(const Size* size) const {
    require(size->is_fixed(), {"its argument '", name_, "' is a dynamic size, which a file cannot hold as an option"});
    out_->Int(size->fixed());
  }

  void operator()(const Scalar* scalar) const {
    if (scalar->dtype() == DType::Bool) return out_->Bool(scalar->integer() != 0);
    if (is_float(scalar->dtype())) return out_->Double(scalar->real());
    const Size size = scalar->size();
    (*this)(&size);
  }

  void operator()(const Range* range) const {
    const Reals bounds{range->low, range->high};
    (*this)(&bounds);
  }

  template <class Item>
  void operator()(const List<Item>* items) const {
    const std::size_t start = out_->StartVector();
    for (const Item& item : *items) (*this)(&item);
    out_->EndVector(start, false, false);
  }

  template <class Inner>
  void operator()(const std::optional<Inner>* maybe) const {
    *maybe ? (*this)(&**maybe) : out_->Null();
  }

  void operator()(const void* /*field*/) const {
    fail({"its argument '", name_, "' has a type that a FlexBuffer cannot hold; give the options as bytes"});
  }

 private:
  flexbuffers::Builder* out_;
  std::string_view name_;
};

/// A map by name. Single operands are no options, and a list of operands stands as its length.
inline Bytes flexbuffer_of(const Fields& fields) {
  flexbuffers::Builder out;
  const std::size_t start = out.StartMap();
  for (const Field& field : fields) {
    const bool is_operand = field.as<Value>() != nullptr || field.as<OptionalValue>() != nullptr;
    if (is_operand || field.as<NoEffect>() != nullptr) continue;
    out.Key(std::string(field.name));
    field.pointer.visit(FlexValue(out, field.name));
  }
  out.EndMap(start);
  out.Finish();
  const auto* first = reinterpret_cast<const std::byte*>(out.GetBuffer().data());
  return {first, first + out.GetSize()};
}

}  // namespace lowering::detail::tflite
