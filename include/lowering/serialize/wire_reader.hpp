// Reads a FlatBuffer into wire structs. Each offset is verified before it is followed, so any bytes may be given.
#pragma once

#include "wire.hpp"
#include "wire_names.hpp"

namespace lowering {

namespace detail {

class WireReader {
 public:
  /// A file past 2 GB has its FlatBuffer in front.
  explicit WireReader(ByteSpan file)
      : start_(reinterpret_cast<const std::uint8_t*>(file.data())),
        verifier_(start_, std::min<std::size_t>(file.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1)) {}

  template <class Root>
  void read_root(Root& root, const char* identifier) {
    expect(verifier_.Verify(0, 2 * sizeof(flatbuffers::uoffset_t)));
    if (identifier != nullptr && !flatbuffers::BufferHasIdentifier(start_, identifier))
      fail_with<FileError>({"the file does not have the identifier ", identifier});
    read_object(followed(0), root);
  }

 private:
  using Position = std::size_t;
  static constexpr Position absent = 0;

  /// Gives the places of a table's fields, one slot after the other.
  struct Slots {
    const flatbuffers::Table* table;
    Position position;
    int slot = 0;

    Position next() {
      const auto index = static_cast<flatbuffers::voffset_t>(slot++);
      const flatbuffers::voffset_t offset = table->GetOptionalFieldOffset(flatbuffers::FieldIndexToOffset(index));
      return offset == 0 ? absent : position + offset;
    }

    bool has_next() const { return Slots(*this).next() != absent; }
  };

  struct Vector {
    Position first = absent;
    Int length = 0;

    Position at(Int index, std::size_t item_size) const { return first + static_cast<Position>(index) * item_size; }
  };

  void expect(bool holds) const {
    if (!holds)
      fail_with<FileError>({"the file does not follow its schema", path_.empty() ? "" : ", at ", join(path_, ".")});
  }

  Position followed(Position offset) const {
    const auto distance = verifier_.VerifyOffset(offset);
    expect(distance != 0);
    return offset + distance;
  }

  Vector vector_at(Position offset, std::size_t item_size) const {
    if (offset == absent) return {};
    const Position length = followed(offset);
    expect(verifier_.VerifyVectorOrString(start_ + length, item_size));
    return {length + sizeof(flatbuffers::uoffset_t), flatbuffers::ReadScalar<flatbuffers::uoffset_t>(start_ + length)};
  }

  // Reads what lies at a position.

  template <class Number>
  void read_in_place(Position position, Number& number) const {
    expect(verifier_.Verify(position, sizeof number));
    const auto* bytes = reinterpret_cast<const std::byte*>(start_ + position);
    if constexpr (std::is_same_v<Number, bool>) {
      number = *bytes != std::byte{0};
    } else if constexpr (wire::IsNumber<Number>) {
      number = load<Number>(bytes);
    } else {
      const auto read_part = [&](auto* part) {
        const auto offset = reinterpret_cast<std::byte*>(part) - reinterpret_cast<std::byte*>(&number);
        read_in_place(position + static_cast<Position>(offset), *part);
      };
      if constexpr (wire::IsStruct<Number>) {
        boost::hana::for_each(wire::pointers_to_fields(number), read_part);
      } else {
        for (auto& item : number) read_part(&item);
      }
    }
  }

  void read_object(Position position, std::string& words) {
    const auto* stored = reinterpret_cast<const flatbuffers::String*>(start_ + position);
    expect(verifier_.VerifyString(stored));
    words = stored->str();
  }

  template <class Object>
  void read_object(Position position, Object& object) {
    if constexpr (wire::IsStruct<Object>) {
      read_in_place(position, object);
    } else {
      expect(verifier_.VerifyTableStart(start_ + position));
      Slots slots{reinterpret_cast<const flatbuffers::Table*>(start_ + position), position};
      for_each_wire_field(object, [&](std::string_view name, auto& field) {
        path_.push_back(name);
        read(slots, field);
        path_.pop_back();
      });
      verifier_.EndTable();
    }
  }

  template <class... Cases>
  void read_choice(std::uint8_t tag, Position offset, wire::OneOf<Cases...>& choice) {
    const auto read_if_tagged = [&]<class Case>(Case /*each*/) {
      if (tag != static_cast<int>(Case::tag)) return false;
      typename Case::Member member{};
      read_object(followed(offset), member);
      choice = wire::OneOf<Cases...>::template of<Case::tag>(std::move(member));
      return true;
    };
    expect(tag == 0 || (offset != absent && (read_if_tagged(Cases{}) || ...)));
  }

  // Reads the next field of a table. What is absent keeps its initializer.

  template <int count>
  static void read(Slots& slots, wire::Unused<count>& /*nothing*/) {
    slots.slot += count;
  }

  template <int count, class Field>
  void read(Slots& slots, wire::After<count, Field>& later) {
    slots.slot += count;
    read(slots, later.field);
  }

  template <class Field>
  void read(Slots& slots, std::optional<Field>& maybe) {
    if (slots.has_next()) return read(slots, maybe.emplace());
    slots.slot += wire::takes_two_slots<Field> ? 2 : 1;
  }

  template <class Table>
  void read(Slots& slots, wire::Boxed<Table>& maybe) {
    std::optional<Table> table;
    read(slots, table);
    if (table) maybe = std::move(*table);
  }

  template <class... Cases>
  void read(Slots& slots, wire::OneOf<Cases...>& choice) {
    std::uint8_t tag = 0;
    read(slots, tag);
    read_choice(tag, slots.next(), choice);
  }

  template <class... Cases>
  void read(Slots& slots, List<wire::OneOf<Cases...>>& choices) {
    List<std::uint8_t> tags;
    read(slots, tags);
    const Vector offsets = vector_at(slots.next(), sizeof(flatbuffers::uoffset_t));
    expect(offsets.length == tags.length());
    for (Int i = 0; i < tags.length(); ++i)
      read_choice(tags[i], offsets.at(i, sizeof(flatbuffers::uoffset_t)), choices.emplace_back());
  }

  template <class Item>
  void read(Slots& slots, List<Item>& items) {
    static_assert(!std::is_same_v<Item, wire::Union>, "a wire::Union cannot be read; make it a wire::OneOf");
    constexpr bool lies_in_place = wire::IsNumber<Item> || wire::IsStruct<Item>;
    constexpr std::size_t size = lies_in_place ? sizeof(Item) : sizeof(flatbuffers::uoffset_t);
    const Vector stored = vector_at(slots.next(), size);
    items = List<Item>::of_length(stored.length);
    for (Int i = 0; i < stored.length; ++i) {
      if constexpr (lies_in_place) {
        read_in_place(stored.at(i, size), items[i]);
      } else {
        read_object(followed(stored.at(i, size)), items[i]);
      }
    }
  }

  template <class Item>
  void read(Slots& slots, std::vector<Item>& items) {
    List<Item> list;
    read(slots, list);
    items.assign(list.begin(), list.end());
  }

  template <std::size_t alignment, class Number>
  void read(Slots& slots, wire::Aligned<alignment, Number>& data) {
    read(slots, data.numbers);
  }

  void read(Slots& slots, wire::AlignedBytes& data) {
    const Vector stored = vector_at(slots.next(), 1);
    data.bytes.append(reinterpret_cast<const std::byte*>(start_ + stored.first), stored.length);
  }

  void read(Slots& slots, wire::BlobData& data) { read(slots, data.held); }
  void read(Slots& slots, wire::BlobOffset& offset) { read(slots, offset.as_read); }
  void read(Slots& slots, wire::BlobSize& size) { read(slots, size.as_read); }

  /// A table or a struct that is not optional must be there.
  template <class Field>
  void read(Slots& slots, Field& field) {
    const Position position = slots.next();
    if (position == absent) return expect(wire::IsNumber<Field> || std::is_same_v<Field, std::string>);
    if constexpr (wire::IsNumber<Field> || wire::IsStruct<Field>) {
      read_in_place(position, field);
    } else {
      static_assert(!std::is_same_v<Field, wire::Union>, "a wire::Union cannot be read; make it a wire::OneOf");
      read_object(followed(position), field);
    }
  }

  const std::uint8_t* start_;
  flatbuffers::Verifier verifier_;
  List<std::string_view> path_;  // of fields, to the one that is being read
};

}  // namespace detail

namespace wire {

/// The root table of a file, with a copy of all that it leads to. Throws an Error, which names the field, if the file
/// is malformed. It must have the `identifier`, if one is given or the root was generated with one.
template <class Root>
Root read(ByteSpan file, const char* identifier = nullptr) {
  if constexpr (requires { requires Root::file_identifier != nullptr; }) {
    if (identifier == nullptr) identifier = Root::file_identifier;
  }
  Root root{};
  detail::WireReader(file).read_root(root, identifier);
  return root;
}

}  // namespace wire

}  // namespace lowering
