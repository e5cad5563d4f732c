// The fields of an Args struct, seen without its type.
//
// Each struct costs one small function. Printing, comparing, finding operands and importing are written once, on these.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <variant>

#include "reflect.hpp"
#include "value.hpp"

namespace lowering {

/// An argument that cannot change a result, such as a device or a memory format.
struct NoEffect {
  bool operator==(const NoEffect&) const = default;
};

/// The types that a field of an Args struct may have.
using FieldPointer =
    std::variant<Value*, OptionalValue*, Values*, List<OptionalValue>*, Operand*, std::optional<Operand>*, bool*, Int*,
                 std::optional<Int>*, double*, std::optional<double>*, Ints*, std::optional<Ints>*, Reals*, Size*,
                 std::optional<Size>*, Shape*, Scalar*, std::optional<Scalar>*, DType*, std::optional<DType>*,
                 std::string*, Range*, Types*, SharedQuantization*, LazyTensor*, Subgraph*, NoEffect*>;

struct Field {
  std::string_view name;
  FieldPointer pointer;

  /// The field, if it has this type.
  template <class Wanted>
  Wanted* as() const {
    const auto* found = std::get_if<Wanted*>(&pointer);
    return found != nullptr ? *found : nullptr;
  }
};

template <>
inline constexpr Int detail::kept_inline<Field> = 10;

using Fields = List<Field>;

namespace detail {

inline Fields named_fields(const std::string_view* names, std::initializer_list<FieldPointer> pointers) {
  Fields fields;

  for (const FieldPointer& pointer : pointers) fields.push_back({*names++, pointer});
  return fields;
}

/// Where the operands are, in the order of their fields.
inline List<Value*> operand_slots(std::span<const Field> fields) {
  List<Value*> slots;
  const auto add_if_given = [&](OptionalValue& operand) {
    if (operand) slots.push_back(&*operand);
  };
  for (const Field& field : fields) {
    if (auto* single = field.as<Value>()) {
      slots.push_back(single);
    } else if (auto* optional = field.as<OptionalValue>()) {
      add_if_given(*optional);
    } else if (auto* several = field.as<Values>()) {
      for (Value& operand : *several) slots.push_back(&operand);
    } else if (auto* optionals = field.as<List<OptionalValue>>()) {
      for (OptionalValue& operand : *optionals) add_if_given(operand);
    }
  }
  return slots;
}

/// An Args struct compiles with an operand left out, so that is checked when it is used.
inline void require_operands(const Fields& fields) {
  for (const Field& field : fields) {
    for (const Value* slot : operand_slots({&field, 1}))
      require(static_cast<bool>(*slot), {"the operand '", field.name, "' is missing"});
  }
}

}  // namespace detail

template <class Args>
Fields fields_of(Args& args) {
  return boost::hana::unpack(detail::field_pointers(args), [](auto*... pointers) {
    return detail::named_fields(detail::field_names<Args>.data(), {pointers...});
  });
}

}  // namespace lowering
