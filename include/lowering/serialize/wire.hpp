// Writes structs as FlatBuffer tables. They are generated from a schema (generator.hpp), or written by hand.
//
// The fields of a struct stand in slot order. A number that equals its member initializer is left out, so that
// initializer must be the schema's default. A field may be a number or an enum, a std::string, another struct, a List
// or std::vector of those, or one of the types in wire_fields.hpp. Only a std::optional without a value is absent.
//
// A struct with `static constexpr bool is_struct = true` is a `struct` of the schema, and is stored in place. It holds
// numbers, such structs, and std::arrays of those; alignas is its force_align. Sort a vector with a key yourself: if
// its items have `static constexpr auto sorted_by = &Item::key`, one that is out of order is refused.
//
// wire_reader.hpp and wire_json.hpp read and print the same structs.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <algorithm>
#include <array>
#include <boost/hana/for_each.hpp>
#include <cstring>
#include <lowering/support/callback.hpp>
#include <optional>
#include <string>
#include <vector>

#include "blobs.hpp"
#include "wire_fields.hpp"

namespace lowering::wire {

/// The bytes of a struct, with zeros for its padding.
template <IsStruct Struct>
class alignas(Struct) Packed {
 public:
  explicit Packed(const Struct& whole) { copy(whole, reinterpret_cast<const std::byte*>(&whole)); }

 private:
  template <class Part>
  void copy(const Part& part, const std::byte* start) {
    if constexpr (IsNumber<Part>) {
      std::memcpy(bytes_.data() + (reinterpret_cast<const std::byte*>(&part) - start), &part, sizeof part);
    } else if constexpr (IsStruct<Part>) {
      boost::hana::for_each(pointers_to_fields(part), [&](const auto* field) { copy(*field, start); });
    } else {
      static_assert(
          requires { std::tuple_size<Part>::value; }, "a struct holds only numbers, structs and std::arrays");
      for (const auto& item : part) copy(item, start);
    }
  }

  std::array<std::byte, sizeof(Struct)> bytes_{};
};

/// Builds the metadata, with blob fields that point nowhere yet.
class Writer {
 public:
  /// A field that has to be set once it is known where its blob lies.
  struct Patch {
    Int from_end;
    Int blob;
  };

  /// Is told the tag of each union that is written, and the name of the type that it holds.
  using UnionWatcher = detail::Callback<void(int, std::string_view)>;

  Writer(const Blobs& blobs, bool external, UnionWatcher on_union = {})
      : blobs_(&blobs), external_(external), on_union_(on_union) {}

  template <class Root>
  Bytes finish(const Root& root, const char* identifier) {
    placeholder_ = builder_.CreateVector(std::vector<std::uint8_t>{}).o;
    builder_.Finish(Offset(write(root)), identifier);
    require_offsets();
    const auto* first = reinterpret_cast<const std::byte*>(builder_.GetBufferPointer());
    return {first, first + builder_.GetSize()};
  }

  const List<Patch>& patches() const { return patches_; }

  template <class Table>
  flatbuffers::uoffset_t write(const Table& table) {
    namespace hana = boost::hana;
    static const Table defaults{};
    const auto fields = pointers_to_fields(table);
    const auto usual_fields = pointers_to_fields(defaults);
    return hana::unpack(fields, [&](const auto*... field) {
      // What a table points to must be written before the table is begun.
      const std::array<Child, sizeof...(field)> children{Child{child(*field)}...};
      const flatbuffers::uoffset_t start = builder_.StartTable();
      [[maybe_unused]] Cursor cursor{0, children.data()};
      hana::unpack(usual_fields, [&](const auto*... usual) { ((add(cursor, *field, *usual), ++cursor.child), ...); });
      return builder_.EndTable(start);
    });
  }

 private:
  friend class Union;
  using Offset = flatbuffers::Offset<void>;

  /// What a field points to. Only a vector of unions points to two things.
  struct Child {
    flatbuffers::uoffset_t offset = 0, tags = 0;
  };

  struct Cursor {
    int slot;
    const Child* child;

    flatbuffers::voffset_t next() {
      return flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(slot++));
    }
  };

  static bool is_held(const BlobData& data) { return data.held && !data.blob; }

  void require_offsets() const {
    if (left_outside_.empty()) return;
    auto has_offset = List<char>::of_length(blobs_->all().length());
    for (const Patch& patch : patches_) has_offset[patch.blob] = 1;
    for (const Int blob : left_outside_)
      require(has_offset[blob] != 0, {"the file is past 2 GB, and its format has no field for where a weight lies"});
  }

  // Writes what a field points to, and returns its offset; or 0 if there is nothing.

  flatbuffers::uoffset_t child(const std::string& words) { return builder_.CreateString(words).o; }
  flatbuffers::uoffset_t child(const Union& choice) { return choice.table_ ? choice.write_(choice, *this) : 0; }

  flatbuffers::uoffset_t child(const AlignedBytes& data) {
    builder_.ForceVectorAlignment(data.bytes.size(), 1, 16);
    return builder_.CreateVector(reinterpret_cast<const std::uint8_t*>(data.bytes.data()), data.bytes.size()).o;
  }

  template <std::size_t alignment, class Number>
  flatbuffers::uoffset_t child(const Aligned<alignment, Number>& data) {
    builder_.ForceVectorAlignment(data.numbers.size(), sizeof(Number), alignment);
    return child(data.numbers);
  }

  Child child(const List<Union>& choices) {
    List<std::uint8_t> tags;
    List<Offset> offsets;
    for (const Union& choice : choices) {
      require(choice.table_ != nullptr, {"a vector of unions cannot have an empty one"});
      tags.push_back(choice.tag_);
      offsets.push_back(child(choice));
    }
    return {builder_.CreateVector(offsets.data(), offsets.size()).o, child(tags)};
  }

  template <class... Cases>
  flatbuffers::uoffset_t child(const OneOf<Cases...>& choice) {
    return child(choice.untyped());
  }

  template <class... Cases>
  Child child(const List<OneOf<Cases...>>& choices) {
    List<Union> untyped;
    for (const auto& choice : choices) untyped.push_back(choice.untyped());
    return child(untyped);
  }

  template <class Table>
  flatbuffers::uoffset_t child(const Boxed<Table>& maybe) {
    return maybe.get() != nullptr ? write(*maybe.get()) : 0;
  }

  flatbuffers::uoffset_t child(const BlobData& data) { return is_held(data) ? child(*data.held) : 0; }
  static flatbuffers::uoffset_t child(const BlobOffset& /*offset*/) { return 0; }
  static flatbuffers::uoffset_t child(const BlobSize& /*size*/) { return 0; }

  template <int count, class Field>
  Child child(const After<count, Field>& later) {
    return Child{child(later.field)};
  }

  template <class Inner>
  Child child(const std::optional<Inner>& maybe) {
    return maybe ? Child{child(*maybe)} : Child{};
  }

  template <class Item>
  Child child(const std::vector<Item>& items) {
    return Child{child(List<Item>(items))};
  }

  template <class Item>
  flatbuffers::uoffset_t child(const List<Item>& items) {
    if constexpr (requires { Item::sorted_by; }) {
      const auto is_before = [](const Item& a, const Item& b) { return a.*Item::sorted_by < b.*Item::sorted_by; };
      require(std::is_sorted(items.begin(), items.end(), is_before),
              {"a vector of ", detail::type_name<Item>, " must be sorted by its key"});
    }
    if constexpr (IsNumber<Item>) {
      return builder_.CreateVector(items.data(), items.size()).o;
    } else if constexpr (IsStruct<Item>) {
      struct Element : Packed<Item> {  // newer FlatBuffers take any template of one type for an Offset
        using Packed<Item>::Packed;
      };
      const std::vector<Element> packed(items.begin(), items.end());
      return builder_.CreateVectorOfStructs(packed.data(), packed.size()).o;
    } else {
      List<Offset> offsets;
      for (const Item& item : items) offsets.push_back(out_of_line(item));
      return builder_.CreateVector(offsets.data(), offsets.size()).o;
    }
  }

  template <int count>
  flatbuffers::uoffset_t child(const Unused<count>& /*slots*/) {
    return 0;
  }

  template <class Field>
  flatbuffers::uoffset_t child(const Field& field) {
    if constexpr (IsNumber<Field> || IsStruct<Field>) {
      return 0;
    } else {
      return out_of_line(field);
    }
  }

  template <class Object>
  flatbuffers::uoffset_t out_of_line(const Object& object) {
    if constexpr (IsStruct<Object>) {
      return builder_.CreateStruct(Packed<Object>(object)).o;
    } else if constexpr (std::is_same_v<Object, std::string>) {
      return child(object);
    } else {
      static_assert(
          std::is_aggregate_v<Object> && !requires { object.size(); },
          "a FlatBuffer has no place for this type; wire.hpp lists what a field may be");
      return write(object);
    }
  }

  // Adds a field to the open table.

  template <int count>
  void add(Cursor& cursor, const Unused<count>& /*slots*/, const Unused<count>& /*usual*/) {
    cursor.slot += count;
  }

  template <int count, class Field>
  void add(Cursor& cursor, const After<count, Field>& later, const After<count, Field>& usual) {
    cursor.slot += count;
    add(cursor, later.field, usual.field);
  }

  void add(Cursor& cursor, const Union& choice, const Union& /*usual*/) {
    builder_.AddElement<std::uint8_t>(cursor.next(), choice.tag_, 0);
    builder_.AddOffset(cursor.next(), Offset(cursor.child->offset));
  }

  template <class... Cases>
  void add(Cursor& cursor, const OneOf<Cases...>& choice, const OneOf<Cases...>& /*usual*/) {
    add(cursor, choice.untyped(), choice.untyped());
  }

  void add(Cursor& cursor, const BlobData& data, const BlobData& /*usual*/) {
    const flatbuffers::voffset_t slot = cursor.next();
    if (is_held(data)) return builder_.AddOffset(slot, Offset(cursor.child->offset));
    if (!data.blob) return;
    if (external_) return left_outside_.push_back(*data.blob);
    builder_.AddOffset(slot, Offset(placeholder_));
    patches_.push_back({static_cast<Int>(builder_.GetSize()), *data.blob});
  }

  void add(Cursor& cursor, const BlobOffset& offset, const BlobOffset& /*usual*/) {
    const flatbuffers::voffset_t slot = cursor.next();
    require(offset.blob || offset.as_read == 0, {"a weight that lay behind the file that was read has no blob"});
    if (!offset.blob || !external_) return;
    builder_.AddElement<std::uint64_t>(slot, 1, 0);
    patches_.push_back({static_cast<Int>(builder_.GetSize()), *offset.blob});
  }

  void add(Cursor& cursor, const BlobSize& size, const BlobSize& /*usual*/) {
    const Int bytes = size.blob && external_ ? blobs_->all()[*size.blob].byte_size() : 0;
    builder_.AddElement<std::uint64_t>(cursor.next(), static_cast<std::uint64_t>(bytes), 0);
  }

  template <class Field>
  void add(Cursor& cursor, const std::optional<Field>& maybe, const std::optional<Field>& /*usual*/) {
    if (maybe) return add_present(cursor, *maybe);
    cursor.slot += takes_two_slots<Field> ? 2 : 1;
  }

  template <class Field>
  void add(Cursor& cursor, const Field& field, const Field& usual) {
    if constexpr (IsNumber<Field>) {
      // By its bits, since -0.0 is no default of 0.
      using Bits = std::array<std::byte, sizeof field>;
      if (std::bit_cast<Bits>(field) == std::bit_cast<Bits>(usual)) return add(cursor, Unused<1>{}, Unused<1>{});
    }
    add_present(cursor, field);
  }

  template <class Field>
  void add_present(Cursor& cursor, const Field& field) {
    if constexpr (std::is_enum_v<Field>) {
      add_present(cursor, static_cast<std::underlying_type_t<Field>>(field));
    } else if constexpr (std::is_same_v<Field, bool>) {
      add_present(cursor, std::uint8_t{field});
    } else if constexpr (IsNumber<Field>) {
      builder_.AddElement<Field>(cursor.next(), field);
    } else if constexpr (IsStruct<Field>) {
      const Packed<Field> packed(field);
      builder_.AddStruct(cursor.next(), &packed);
    } else if constexpr (IsUnion<Field> || std::is_same_v<Field, BlobData>) {
      add(cursor, field, field);
    } else {
      if (takes_two_slots<Field>) builder_.AddOffset(cursor.next(), Offset(cursor.child->tags));
      builder_.AddOffset(cursor.next(), Offset(cursor.child->offset));
    }
  }

  flatbuffers::FlatBufferBuilder builder_;
  const Blobs* blobs_;
  bool external_;
  UnionWatcher on_union_;
  Ints left_outside_;  // the blobs whose data fields were left out
  flatbuffers::uoffset_t placeholder_ = 0;
  List<Patch> patches_;
};

template <class Table>
Union::Union(int tag, Table table)
    : tag_(static_cast<std::uint8_t>(tag)), table_(detail::erase_type(std::move(table))), write_(&write_as<Table>) {}

template <class Table>
std::uint32_t Union::write_as(const Union& choice, Writer& writer) {
  if (writer.on_union_) writer.on_union_(choice.tag_, detail::type_name<Table>);
  return writer.out_of_line(*static_cast<const Table*>(choice.table_.get()));
}

/// A number as the 32-bit field that the formats have for it.
inline std::int32_t int32(Int number) {
  require(number == static_cast<std::int32_t>(number),
          {"the number ", number, " does not fit in the 32 bits that the format has for it"});
  return static_cast<std::int32_t>(number);
}

/// The same for several.
inline List<std::int32_t> int32s(const Ints& numbers) {
  List<std::int32_t> narrow;
  for (const Int number : numbers) narrow.push_back(int32(number));
  return narrow;
}

}  // namespace lowering::wire
