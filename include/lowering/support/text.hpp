// Joins words, numbers and IR objects into messages.
#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "list.hpp"

namespace lowering::detail {

template <>
inline constexpr Int kept_inline<std::string_view> = 4;

inline std::string spell(std::string_view words) { return std::string(words); }

template <std::integral Number>
std::string spell(Number number) {
  return std::to_string(number);
}

inline std::string spell(double number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}

template <class Object>
  requires requires(const Object& object) { to_string(object); }
std::string spell(const Object& object) {
  return to_string(object);
}

template <class Items>
std::string join(const Items& items, std::string_view separator = ", ") {
  std::string joined;
  std::string_view before;
  for (const auto& item : items) {
    joined.append(before).append(spell(item));
    before = separator;
  }
  return joined;
}

template <class Item>
std::string spell(const List<Item>& items) {
  return "[" + join(items) + "]";
}

/// A reference to something printable. It is spelled only on demand, so a check that passes formats nothing.
class Piece {
 public:
  Piece(const char* words) : object_(words), spell_(&spell_words) {}
  template <class Object>
  Piece(const Object& object) : object_(&object), spell_(&spell_object<Object>) {}

  std::string str() const { return spell_(object_); }

 private:
  static std::string spell_words(const void* words) { return static_cast<const char*>(words); }
  template <class Object>
  static std::string spell_object(const void* object) {
    return spell(*static_cast<const Object*>(object));
  }

  const void* object_;
  std::string (*spell_)(const void*);
};

using Message = std::initializer_list<Piece>;

inline std::string text(Message pieces) {
  std::string joined;
  for (const Piece& piece : pieces) joined += piece.str();
  return joined;
}

/// Takes off the front of `rest` what comes before `separator`.
inline std::string_view split_off(std::string_view& rest, std::string_view separator) {
  const std::string_view front = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(rest.size(), front.size() + separator.size()));
  return front;
}

/// The length of the UTF-8 sequence that starts `rest`, or 0 if it is malformed or a control character.
inline std::size_t printable_length(std::string_view rest) {
  const auto byte = [&](std::size_t i) { return i < rest.size() ? static_cast<unsigned char>(rest[i]) : 0U; };
  if (byte(0) < 0x80) return byte(0) >= 0x20 && byte(0) != 0x7f ? 1 : 0;
  if (byte(0) < 0xc2 || byte(0) > 0xf4 || (byte(0) == 0xc2 && byte(1) < 0xa0)) return 0;
  std::size_t length = 2;
  if (byte(0) >= 0xe0) length = byte(0) >= 0xf0 ? 4 : 3;
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0U) != 0x80) return 0;
  }
  return length;
}

/// Escapes what a terminal would act on. Names come from files that strangers wrote.
inline std::string printable(std::string_view raw) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string safe;
  while (!raw.empty()) {
    const std::size_t length = printable_length(raw);
    const auto byte = static_cast<unsigned char>(raw[0]);
    safe += length > 0 ? std::string(raw.substr(0, length)) : std::string{'\\', 'x', hex[byte / 16U], hex[byte % 16U]};
    raw.remove_prefix(length > 0 ? length : 1);
  }
  return safe;
}

}  // namespace lowering::detail

/// For hosts that word messages as the library does. They have a namespace of their own, since their names are common.
namespace lowering::messages {

using detail::join;
using detail::printable;
using detail::text;

}  // namespace lowering::messages
