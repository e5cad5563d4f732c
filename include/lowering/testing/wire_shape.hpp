// What the serializer writes for a wire struct, in the terms of a schema.
#pragma once

#include <flatbuffers/reflection_generated.h>

#include "../ir/fields.hpp"
#include "../serialize/wire.hpp"

namespace lowering::detail {

struct WireShape;

struct WireSlot {
  std::string_view name = {};
  reflection::BaseType type = reflection::None, element = reflection::None;  ///< None for a slot that is never written
  std::optional<double> left_out_at = {};  ///< the value of a number that is not written
  bool may_be_absent = false;
  std::size_t offset = 0, length = 0;  ///< inside a struct: where it lies, and how long an array is
  std::size_t alignment = 1;           ///< of a vector
  WireShape (*inner)() = nullptr;
};

struct WireShape {
  std::string_view name;
  bool is_struct;
  std::size_t bytes, alignment;
  List<WireSlot> slots = {};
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
  static Slots of(const wire::BlobData& /*data*/) { return of(std::optional<wire::Aligned<16, std::uint8_t>>{}); }
  static Slots of(const wire::BlobOffset& /*offset*/) { return of(std::uint64_t{0}); }
  static Slots of(const wire::BlobSize& /*size*/) { return of(std::uint64_t{0}); }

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
    for (WireSlot& slot : slots) slot = {.type = reflection::Vector, .element = slot.type, .inner = slot.inner};
    return slots;
  }

  template <class Item>
  static Slots of(const std::vector<Item>& /*items*/) {
    return of(List<Item>{});
  }

  template <class Item, std::size_t length>
  static Slots of(const std::array<Item, length>& /*items*/) {
    const WireSlot item = of(Item{})[0];
    return {{.type = reflection::Array, .element = item.type, .length = length, .inner = item.inner}};
  }

  template <std::size_t alignment, class Number>
  static Slots of(const wire::Aligned<alignment, Number>& /*numbers*/) {
    return {{.type = reflection::Vector, .element = number_type<Number>(), .alignment = alignment}};
  }

  template <class Field>
  static Slots of(const Field& field) {
    if constexpr (wire::IsNumber<Field>) {
      return {{.type = number_type<Field>(), .left_out_at = static_cast<double>(field)}};
    } else {
      return {{.type = reflection::Obj, .inner = &wire_shape<Field>}};
    }
  }
};

struct PointToAny {
  template <class... Each>
  constexpr std::array<FieldPointer, sizeof...(Each)> operator()(Each*... fields) const {
    return {FieldPointer{fields, 1}...};
  }
};

template <class Object>
WireShape wire_shape() {
  WireShape shape{type_name<Object>, wire::IsStruct<Object>, sizeof(Object), alignof(Object)};
  const Object object{};
  std::size_t index = 0;
  boost::hana::for_each(with_fields(object, boost::hana::make_basic_tuple), [&](const auto* field) {
    List<WireSlot> slots = SlotsOf::of(*field);
    for (WireSlot& slot : slots) {
      slot.name = field_names<Object, PointToAny>[index];
      slot.offset =
          static_cast<std::size_t>(reinterpret_cast<const char*>(field) - reinterpret_cast<const char*>(&object));
    }
    shape.slots.append(slots);
    ++index;
  });
  return shape;
}

}  // namespace lowering::detail
