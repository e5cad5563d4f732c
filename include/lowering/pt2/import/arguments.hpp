// Decodes a node's arguments into the fields of an Args struct.
#pragma once

#include <algorithm>

#include "known_values.hpp"
#include "scope.hpp"

namespace lowering::detail {

/// Sets a field of any type from one argument.
class ArgumentReader {
 public:
  /// A Python float that is computed at run time is rounded to `floats`, if it is wider.
  ArgumentReader(const Scope& scope, AnyBuilder b, const Json& argument, std::string_view name,
                 DType floats = DType::Float64)
      : scope_(&scope), b_(b), value_(argument.choice()), name_(name), floats_(floats) {
    if (is("as_optional_tensor")) value_ = value_.choice();
  }

  void operator()(NoEffect* /*field*/) const {}
  void operator()(Value* field) const {
    const Operand given = operand();
    *field = as_tensor(b_, given, given.dtype());
  }
  void operator()(Operand* field) const { *field = operand(); }
  void operator()(Scalar* field) const { *field = scalar(); }
  void operator()(bool* field) const { *field = scalar().real() != 0; }
  void operator()(float* field) const { *field = static_cast<float>(round_to(DType::Float32, scalar().real())); }
  void operator()(double* field) const { *field = scalar().real(); }
  /// No axis is longer than the bound, so a slice's "to the end" means the same under it.
  void operator()(Size* field) const {
    *field = whole_number();
    if (field->is_fixed()) *field = std::clamp(field->fixed(), -limits::tensor_elements, limits::tensor_elements);
  }
  void operator()(Int* field) const { *field = within(limits::argument, whole_number()).fixed(); }

  void operator()(int* field) const {
    *field = static_cast<int>(within(std::numeric_limits<int>::max(), whole_number()).fixed());
  }
  void operator()(EnumField* field) const { field->set(whole_number().fixed()); }

  void operator()(DType* field) const {
    expect(is("as_scalar_type"));
    *field = dtype_from_schema(value_.integer());
  }

  void operator()(std::string* field) const {
    expect(is("as_string") || is("as_none"));
    if (is("as_string")) *field = value_.string();
  }

  void operator()(Shape* field) const {
    if (is("as_none")) return;
    *field = value_.is_list() ? Shape{} : Shape{whole_number()};
    for (const Json& each : value_.is_list() ? value_.items() : List<Json>{})
      field->push_back(is("as_sym_ints") ? scope_->size(each) : each.integer());
    for (const Size& size : *field) within(limits::tensor_elements, size);
  }

  void operator()(Ints* field) const {
    Shape sizes = to_shape(*field);
    (*this)(&sizes);
    for (const Size& size : sizes) within(limits::argument, size);
    *field = fixed(sizes);
  }

  void operator()(Reals* field) const {
    if (is("as_none")) return;
    field->clear();
    for (const Json& each : value_.items()) field->push_back(each.real());
  }

  void operator()(List<OptionalValue>* field) const {
    for (const Json& each : value_.items()) {
      const bool is_none = is("as_optional_tensors") && each.choice().name() == "as_none";
      field->push_back(is_none ? OptionalValue() : tensor(is("as_tensors") ? each : each.choice()));
    }
  }

  void operator()(Values* field) const {
    for (const Json& each : value_.items()) field->push_back(tensor(each));
  }

  template <class Inner>
  void operator()(std::optional<Inner>* field) const {
    is("as_none") ? field->reset() : (*this)(&field->emplace());
  }

  /// The other types of field exist only inside the library.
  void operator()(const void* /*field*/) const { expect(false); }

 private:
  bool is(std::string_view kind) const { return value_.name() == kind; }
  void expect(bool holds) const { require(holds, {"its argument '", name_, "' cannot be given ", value_.name()}); }

  bool is_one_of(std::initializer_list<std::string_view> names) const {
    return std::find(names.begin(), names.end(), name_) != names.end();
  }

  bool wants_imaginary() const { return scope_->chosen() == Part::Imaginary; }

  /// The imaginary part of a real tensor is zero, but indices and masks serve both parts.
  Value tensor(const Json& reference) const {
    const std::string_view name = reference["name"].string();
    const Value value = scope_->read(name);
    const bool is_zero =
        wants_imaginary() && !is_one_of({"index", "indices", "condition", "mask"}) && !scope_->is_complex(name);
    return is_zero ? full(b_, value.shape(), 0, value.dtype()) : value;
  }

  Operand operand() const {
    if (is("as_tensor")) return tensor(value_);
    const Value* computed = is("as_sym_float") ? scope_->find_float(value_.choice().string()) : nullptr;
    if (computed == nullptr) return scalar();
    return wants_imaginary() ? Operand(0.0) : cast(b_, *computed, std::min(computed->dtype(), floats_));
  }

  Scalar scalar() const {
    if (scope_->chosen() && is_one_of({"self", "other", "value", "fill_value", "s", "exponent"})) {
      if (is("as_complex")) return value_[wants_imaginary() ? "imag" : "real"].real();
      if (wants_imaginary()) return 0;
    }
    if (is("as_int")) return value_.integer();
    if (is("as_float")) return value_.real();
    if (is("as_bool")) return value_.boolean();
    if (is("as_sym_int")) return scope_->size(value_);
    const Value* computed = is("as_sym_float") ? scope_->find_float(value_.choice().string()) : nullptr;
    if (const std::optional<Tensor> known = computed != nullptr ? KnownValues::of(*computed) : std::nullopt)
      return known->real(0);
    require(!is("as_sym_float") && !is("as_sym_bool"),
            {"its argument '", name_, "' is a Python number computed at run time; make it a tensor"});
    expect(false);
    return {};
  }

  /// So that the sum or the product of two arguments cannot overflow.
  Size within(Int limit, const Size& number) const {
    require(number.in_example() >= -limit && number.in_example() <= limit,
            {"its argument '", name_, "' has ", number, ", which is past the limit of ", limit});
    return number;
  }

  Size whole_number() const {
    expect(!is("as_float"));
    return scalar().size();
  }

  const Scope* scope_;
  AnyBuilder b_;
  Json value_;
  std::string_view name_;
  DType floats_;
};

/// A Python float is a double, and is rounded unless it meets float64.
inline DType dtype_of_python_floats(const List<Json>& inputs, const Scope& scope) {
  const auto is_computed = [](const Json& input) { return input["arg"].choice().name() == "as_sym_float"; };
  if (std::none_of(inputs.begin(), inputs.end(), is_computed)) return DType::Float32;
  for (const Json& input : inputs) {
    const Json value = input["arg"].choice();
    if (value.name() == "as_tensor" && dtype_of(scope.record(value["name"].string())) == DType::Float64)
      return DType::Float64;
    if (value.name() == "as_scalar_type" && dtype_from_schema(value.integer()) == DType::Float64) return DType::Float64;
  }
  return DType::Float32;
}

/// An argument that has no field is an error: to ignore it could change the result.
inline const Field& field_called(std::string_view name, const Fields& fields) {
  const auto field = std::find_if(fields.begin(), fields.end(), [&](const Field& each) { return each.name == name; });
  require(field != fields.end(), {"its argument '", name, "' is not supported"});
  return *field;
}

inline void read_arguments(const List<Json>& inputs, const Fields& fields, const Scope& scope, AnyBuilder b) {
  const DType floats = dtype_of_python_floats(inputs, scope);
  for (const Json& input : inputs) {
    const std::string_view name = input["name"].string();
    field_called(name, fields).pointer.visit(ArgumentReader(scope, b, input["arg"], name, floats));
  }
  require_operands(fields);
}

}  // namespace lowering::detail
