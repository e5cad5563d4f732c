// What the serializer writes for a wire struct, in the terms of a schema.
#pragma once

#include <flatbuffers/reflection_generated.h>

#include <lowering/serialize/wire.hpp>
#include <lowering/serialize/wire_names.hpp>

namespace lowering::detail {

struct WireShape;

/// A member of a typed union.
struct WireCase {
  Int tag;
  WireShape (*shape)();  ///< null for a string
};

struct WireSlot {
  std::string_view name = {};
  reflection::BaseType type = reflection::None, element = reflection::None;  ///< None for a slot that is never written
  std::optional<double> left_out_at = {};  ///< the value of a number that is not written
  bool may_be_absent = false;
  std::size_t offset = 0, length = 0;  ///< inside a struct: where it lies, and how long an array is
  std::size_t alignment = 1;           ///< of a vector
  WireShape (*inner)() = nullptr;
  List<wire::Enumerator> enumerators = {};
  List<WireCase> cases = {};
};

struct WireShape {
  std::string_view name;
  bool is_struct;
  std::size_t bytes, alignment;
  List<WireSlot> slots = {};
  std::optional<Int> tag = {};  ///< that it says it has in a union, by a static member `tag`
};

template <class Object>
WireShape wire_shape();

template <class Number>
constexpr reflection::BaseType number_type() {
  if constexpr (std::is_enum_v<Number>) return number_type<std::underlying_type_t<Number>>();
  if (std::is_same_v<Number, bool>) return reflection::Bool;
  if (std::is_floating_point_v<Number>) return sizeof(Number) == 4 ? reflection::Float : reflection::Double;
  // The integers stand in order of size, each signed and then unsigned.
  return static_cast<reflection::BaseType>(reflection::Byte + 2 * std::countr_zero(sizeof(Number)) +
                                           (std::is_signed_v<Number> ? 0 : 1));
}

/// Gives the slots of a field, from its value in a struct that has just been made.
struct SlotsOf {
  using Slots = List<WireSlot>;

  static Slots of(const std::string& /*words*/) { return {{.type = reflection::String}}; }
  static Slots of(const wire::Union& /*choice*/) { return {{.type = reflection::UType}, {.type = reflection::Union}}; }
  static Slots of(const wire::AlignedBytes& /*bytes*/) { return of(wire::Aligned<16, std::uint8_t>{}); }
  static Slots of(const wire::BlobData& data) {
    return data.held ? of(*data.held) : of(std::optional<wire::Aligned<16, std::uint8_t>>{});
  }
  static Slots of(const wire::BlobOffset& /*offset*/) { return of(std::uint64_t{0}); }
  static Slots of(const wire::BlobSize& /*size*/) { return of(std::uint64_t{0}); }

  template <class... Cases>
  static Slots of(const wire::OneOf<Cases...>& /*choice*/) {
    const List<WireCase> cases{{static_cast<Int>(Cases::tag), of(typename Cases::Member{})[0].inner}...};
    return {{.type = reflection::UType}, {.type = reflection::Union, .cases = cases}};
  }

  template <class Table>
  static Slots of(const wire::Boxed<Table>& /*maybe*/) {
    return {{.type = reflection::Obj, .inner = &wire_shape<Table>}};
  }

  template <int count>
  static Slots of(const wire::Unused<count>& /*slots*/) {
    return Slots::of_length(count);
  }

  template <int count, class Field>
  static Slots of(const wire::After<count, Field>& later) {
    return Slots::of_length(count) + of(later.field);
  }

  template <class Field>
  static Slots of(const std::optional<Field>& /*maybe*/) {
    Slots slots = of(Field{});
    for (WireSlot& slot : slots) {
      slot.left_out_at.reset();
      slot.may_be_absent = true;
    }
    return slots;
  }

  template <class Item>
  static Slots of(const List<Item>& /*items*/) {
    Slots slots = of(Item{});
    for (WireSlot& slot : slots) {
      slot.element = std::exchange(slot.type, reflection::Vector);
      slot.left_out_at.reset();
    }
    return slots;
  }

  template <class Item>
  static Slots of(const std::vector<Item>& /*items*/) {
    return of(List<Item>{});
  }

  template <class Item, std::size_t length>
  static Slots of(const std::array<Item, length>& /*items*/) {
    const WireSlot item = of(Item{})[0];
    return {{.type = reflection::Array,
             .element = item.type,
             .length = length,
             .inner = item.inner,
             .enumerators = item.enumerators}};
  }

  template <std::size_t alignment, class Number>
  static Slots of(const wire::Aligned<alignment, Number>& /*numbers*/) {
    return {{.type = reflection::Vector, .element = number_type<Number>(), .alignment = alignment}};
  }

  template <class Field>
  static Slots of(const Field& field) {
    if constexpr (std::is_enum_v<Field>) {
      return {{.type = number_type<Field>(),
               .left_out_at = static_cast<double>(field),
               .enumerators = enumerators_of<Field>()}};
    } else if constexpr (wire::IsNumber<Field>) {
      return {{.type = number_type<Field>(), .left_out_at = static_cast<double>(field)}};
    } else {
      return {{.type = reflection::Obj, .inner = &wire_shape<Field>}};
    }
  }
};

template <class Object>
WireShape wire_shape() {
  WireShape shape{type_name<Object>, wire::IsStruct<Object>, sizeof(Object), alignof(Object)};
  const Object object{};
  for_each_wire_field(object, [&](std::string_view name, const auto& field) {
    List<WireSlot> slots = SlotsOf::of(field);
    for (WireSlot& slot : slots) {
      slot.name = name;
      slot.offset =
          static_cast<std::size_t>(reinterpret_cast<const char*>(&field) - reinterpret_cast<const char*>(&object));
    }
    shape.slots.append(slots);
  });
  if constexpr (requires { requires std::is_integral_v<decltype(Object::tag)> && Object::tag >= 0; })
    shape.tag = Object::tag;
  return shape;
}

}  // namespace lowering::detail
