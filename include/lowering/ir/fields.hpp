// The fields of an Args struct, seen without its type.
//
// Each struct costs one small function. Printing, comparing, finding operands and importing are written once, on these.
#pragma once

#include <array>
#include <cstring>
#include <lowering/support/reflect.hpp>
#include <optional>
#include <span>
#include <string>

#include "value.hpp"

namespace lowering {

/// An argument that cannot change a result, such as a device or a memory format.
struct NoEffect {
  bool operator==(const NoEffect&) const = default;
};

/// A field of any enum, seen as its number.
class EnumField {
 public:
  EnumField(void* address, int bytes, bool is_signed) : address_(address), bytes_(bytes), is_signed_(is_signed) {}

  Int number() const {
    Int stored = 0;
    std::memcpy(&stored, address_, static_cast<std::size_t>(bytes_));
    const int spare = 64 - 8 * bytes_;
    return is_signed_ ? (stored << spare) >> spare : stored;
  }

  void set(Int wanted) {
    std::memcpy(address_, &wanted, static_cast<std::size_t>(bytes_));
    require(number() == wanted, {wanted, " does not fit in its enum"});
  }

 private:
  void* address_;
  int bytes_;
  bool is_signed_;
};

inline std::string to_string(const EnumField& field) { return std::to_string(field.number()); }

/// A diagnosis: an Args struct has a field that cannot be printed or compared.
template <class...>
struct UnsupportedField;
/// The type of that field.
template <class>
struct ChangeTheFieldOfType;
/// The struct that has it.
template <class>
struct InTheStruct;
struct ToAnEnumOrATypeThatFieldPointerLists;

namespace detail {

/// A pointer to one of these types, or to an enum. A std::variant of so many would take as long to compile as all the
/// ops.
template <class... Pointees>
struct PointerToOneOf {
  void* address;
  int kind;  // from 1; that of an enum has its size and its sign for its last digits

  static constexpr int first_enum = 100;

  /// 0 for a type that it cannot point to.
  template <class Pointee>
  static consteval int kind_of() {
    constexpr std::array is_it{std::is_same_v<Pointee, Pointees>...};
    for (std::size_t index = 0; index < is_it.size(); ++index) {
      if (is_it[index]) return static_cast<int>(index) + 1;
    }
    if constexpr (std::is_enum_v<Pointee>)
      return first_enum + 10 * int{sizeof(Pointee)} + (std::is_signed_v<std::underlying_type_t<Pointee>> ? 1 : 0);
    return 0;
  }

  EnumField as_enum() const { return {address, (kind - first_enum) / 10, kind % 10 == 1}; }

  /// Calls `visitor` with the pointer, as what it is.
  template <class Visitor>
  void visit(const Visitor& visitor) const {
    if (kind >= first_enum) {
      EnumField choice = as_enum();
      visitor(&choice);
    }
    ((kind == kind_of<Pointees>() ? visitor(static_cast<Pointees*>(address)) : void()), ...);
  }
};

}  // namespace detail

/// The types that a field of an Args struct may have, besides enums.
using FieldPointer =
    detail::PointerToOneOf<Value, OptionalValue, Values, List<OptionalValue>, Operand, std::optional<Operand>, bool,
                           Int, std::optional<Int>, double, std::optional<double>, Ints, std::optional<Ints>, Reals,
                           Size, std::optional<Size>, Shape, Scalar, std::optional<Scalar>, DType, std::optional<DType>,
                           std::string, Range, Types, SharedQuantization, LazyTensor, Subgraph, NoEffect, int, float,
                           std::optional<float>>;

/// One field of an Args struct: its name, and where it lies.
struct Field {
  std::string_view name;
  FieldPointer pointer;

  /// The field, if it has this type.
  template <class Wanted>
  Wanted* as() const {
    static_assert(FieldPointer::kind_of<Wanted>() > 0, "an Args struct cannot have a field of this type");
    return pointer.kind == FieldPointer::kind_of<Wanted>() ? static_cast<Wanted*>(pointer.address) : nullptr;
  }
};

template <>
inline constexpr Int detail::kept_inline<Field> = 10;

/// The arguments of a node, each with its name.
using Fields = List<Field>;

namespace detail {

template <class First, class... Rest>
constexpr auto first_unsupported() {
  if constexpr (FieldPointer::kind_of<First>() == 0) {
    return std::type_identity<First>{};
  } else {
    return first_unsupported<Rest...>();
  }
}

struct PointTo {
  template <class... Each>
  constexpr auto operator()([[maybe_unused]] Each*... fields) const {
    if constexpr (((FieldPointer::kind_of<Each>() > 0) && ...)) {
      return std::array<FieldPointer, sizeof...(Each)>{FieldPointer{fields, FieldPointer::kind_of<Each>()}...};
    } else {
      return first_unsupported<Each...>();
    }
  }
};

/// Never constructed: only the addresses of its fields are taken.
template <class Args>
union Specimen {
  constexpr Specimen() : nothing() {}
  constexpr ~Specimen() {}  // NOLINT(modernize-use-equals-default): the default would be deleted
  char nothing;
  Args object;
};

// Either way, no code runs for it at the start or the end of a program.
#ifdef __clang__
template <class Args>
[[clang::no_destroy]] inline const Specimen<Args> specimen{};
#else
template <class Args>
inline constexpr Specimen<Args> specimen{};
#endif

/// The compiler spells each pointer as "{&specimen.object.NAME, KIND}", give or take some brackets.
template <auto pointers>
consteval const char* signature_with_pointers() {
  return __PRETTY_FUNCTION__;
}

template <std::size_t count>
consteval std::array<std::string_view, count> names_in(const char* signature) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  std::array<std::string_view, count> names;
  for (std::string_view& name : names) {
    while (!is_digit(signature[0]) || signature[1] != '}') ++signature;
    name = last_name(last_name(++signature).data());
  }
  return names;
}

template <class Args, class Point = PointTo>
inline constexpr auto field_names = names_in<field_count<Args>()>(
    signature_with_pointers<with_fields(const_cast<Args&>(specimen<Args>.object), Point{})>());

[[gnu::noinline]] inline Fields named_fields(const std::string_view* names, const FieldPointer* pointers,
                                             std::size_t count) {
  Fields fields;
  for (std::size_t i = 0; i < count; ++i) fields.push_back({names[i], pointers[i]});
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

/// The fields of an Args struct, in the order of their declaration.
template <class Args>
Fields fields_of(Args& args) {
  const auto pointers = detail::with_fields(args, detail::PointTo{});
  if constexpr (requires { pointers.size(); }) {
    return detail::named_fields(detail::field_names<Args>.data(), pointers.data(), pointers.size());
  } else {
    using Type = typename decltype(pointers)::type;
    return UnsupportedField<ChangeTheFieldOfType<Type>, InTheStruct<Args>, ToAnEnumOrATypeThatFieldPointerLists>{};
  }
}

}  // namespace lowering
