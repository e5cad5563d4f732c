// Prints wire structs as JSON, in the layout that flatc reads and writes.
#pragma once

#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <charconv>
#include <vector>

#include "wire_names.hpp"

namespace lowering {

namespace detail {

class WireJson {
 public:
  explicit WireJson(bool elides) : elides_(elides) { out_.SetIndent(' ', 2); }

  template <class Root>
  std::string of(const Root& root) {
    value(root);
    return std::string(buffer_.GetString(), buffer_.GetSize()) + "\n";
  }

 private:
  void key(std::string_view name) { out_.Key(name.data(), static_cast<rapidjson::SizeType>(name.size())); }

  // Prints one member of an object, or nothing for a field that is absent.

  template <int count>
  void member(std::string_view /*name*/, const wire::Unused<count>& /*nothing*/) {}

  template <int count, class Field>
  void member(std::string_view name, const wire::After<count, Field>& later) {
    member(name, later.field);
  }

  template <class Field>
  void member(std::string_view name, const std::optional<Field>& maybe) {
    if (maybe) member(name, *maybe);
  }

  template <class Table>
  void member(std::string_view name, const wire::Boxed<Table>& maybe) {
    if (maybe.get() != nullptr) member(name, *maybe.get());
  }

  void member(std::string_view name, const wire::BlobData& data) {
    if (data.blob) return member(name, text({"blob ", *data.blob}));
    member(name, data.held);
  }
  void member(std::string_view name, const wire::BlobOffset& offset) { member(name, offset.as_read); }
  void member(std::string_view name, const wire::BlobSize& size) { member(name, size.as_read); }

  template <class... Cases>
  void member(std::string_view name, const wire::OneOf<Cases...>& choice) {
    if (choice.is(0)) return;
    key(text({name, "_type"}));
    tag(choice);
    key(name);
    value(choice);
  }

  template <class... Cases>
  void member(std::string_view name, const List<wire::OneOf<Cases...>>& choices) {
    key(text({name, "_type"}));
    out_.StartArray();
    for (const auto& choice : choices) tag(choice);
    out_.EndArray();
    key(name);
    value(choices);
  }

  template <class Item>
  void member(std::string_view name, const std::vector<Item>& items) {
    member(name, List<Item>(items));
  }

  template <class Field>
  void member(std::string_view name, const Field& field) {
    key(name);
    value(field);
  }

  // Prints one value.

  template <class... Cases>
  void tag(const wire::OneOf<Cases...>& choice) {
    if (choice.is(0)) value(0);
    ((choice.is(Cases::tag) ? value(Cases::tag) : void()), ...);
  }

  template <class... Cases>
  void value(const wire::OneOf<Cases...>& choice) {
    if (choice.is(0)) out_.Null();
    choice.visit([this](const auto& held) { this->value(held); });
  }

  /// What a file holds need not be UTF-8.
  void value(const std::string& words) { out_.String(printable(words).c_str()); }
  void value(bool flag) { out_.Bool(flag); }
  void value(std::byte byte) { out_.Uint(static_cast<unsigned>(byte)); }

  void value(const wire::AlignedBytes& data) {
    constexpr Int most_when_eliding = 16;
    if (elides_ && data.bytes.length() > most_when_eliding) return value(text({data.bytes.length(), " bytes"}));
    value(data.bytes);
  }

  template <std::size_t alignment, class Number>
  void value(const wire::Aligned<alignment, Number>& data) {
    value(data.numbers);
  }

  template <class Field>
  void value(const Field& field) {
    if constexpr (std::is_enum_v<Field>) {
      enumerator(field);
    } else if constexpr (wire::IsNumber<Field>) {
      number(field);
    } else if constexpr (requires { field.begin(); }) {
      array(field);
    } else {
      static_assert(!std::is_same_v<Field, wire::Union>, "a wire::Union cannot be printed; make it a wire::OneOf");
      out_.StartObject();
      for_each_wire_field(field, [this](std::string_view name, const auto& each) { this->member(name, each); });
      out_.EndObject();
    }
  }

  template <class Enum>
  void enumerator(Enum choice) {
    static const List<wire::Enumerator> known = enumerators_of<Enum>();
    for (const auto& [name, number] : known) {
      if (number == static_cast<Int>(choice)) return value(std::string(name));
    }
    number(static_cast<std::underlying_type_t<Enum>>(choice));
  }

  /// With the fewest digits that read back the same. JSON has no infinity and no NaN, so those are strings.
  template <class Number>
  void number(Number given) {
    std::array<char, 32> room{};
    const std::string digits(room.data(), std::to_chars(room.data(), room.data() + room.size(), given).ptr);
    if (digits.find('n') != std::string::npos) return value(digits);
    out_.RawValue(digits.data(), digits.size(), rapidjson::kNumberType);
  }

  /// Numbers stand in one line.
  template <class Items>
  void array(const Items& items) {
    out_.StartArray();
    if (wire::IsNumber<typename Items::value_type>) out_.SetFormatOptions(rapidjson::kFormatSingleLineArray);
    for (const auto& item : items) value(item);
    out_.EndArray();
    out_.SetFormatOptions(rapidjson::kFormatDefault);
  }

  bool elides_;
  rapidjson::StringBuffer buffer_;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> out_{buffer_};
};

}  // namespace detail

namespace wire {

/// A table and all that it leads to, with the numbers that are at their defaults too. With `elides`, a long blob stands
/// as its length.
template <class Table>
std::string to_json(const Table& table, bool elides = false) {
  return detail::WireJson(elides).of(table);
}

}  // namespace wire

}  // namespace lowering
