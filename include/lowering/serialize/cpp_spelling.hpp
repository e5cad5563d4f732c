// How the names, numbers and types of a schema are spelt in C++.
#pragma once

#include <cmath>
#include <limits>
#include <lowering/support/reflect.hpp>

#include "schema_file.hpp"

namespace lowering::detail {

/// With an underscore behind a word that C++, or a macro of its headers, has taken.
inline std::string cpp_identifier(const std::string& name) {
  constexpr std::string_view taken =
      " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class"
      " co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype"
      " default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline"
      " int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register"
      " reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch template"
      " this thread_local throw true try typedef typeid typename union unsigned using virtual void volatile wchar_t"
      " while xor xor_eq EOF INFINITY NAN NULL errno linux stderr stdin stdout unix enumerators ";
  return taken.find(" " + name + " ") != std::string_view::npos ? name + "_" : name;
}

/// The same for a field, which also must not have the name of its struct, or of a member that the serializer looks for.
inline std::string cpp_member(const std::string& name, const std::string& owner) {
  const List<std::string> taken{owner, "is_struct", "sorted_by", "file_identifier", "hana_accessors_impl"};
  return taken.contains(name) ? name + "_" : cpp_identifier(name);
}

inline std::string cpp_namespace(const flatbuffers::String& type) {
  const std::string name = type.str();
  std::string spaces;
  for (std::string_view rest = name; rest.find('.') != std::string_view::npos;)
    spaces += cpp_identifier(std::string(split_off(rest, "."))) + "::";
  return spaces + "schema";
}

inline std::string own_cpp_name(const flatbuffers::String& type) { return cpp_identifier(last_part(type)); }

inline std::string cpp_name(const flatbuffers::String& type) {
  return text({"::", cpp_namespace(type), "::", own_cpp_name(type)});
}

inline std::string cpp_number_type(reflection::BaseType type) {
  if (type == reflection::Bool) return "bool";
  if (flatbuffers::IsFloat(type)) return type == reflection::Float ? "float" : "double";
  const List<reflection::BaseType> signed_types{reflection::Byte, reflection::Short, reflection::Int, reflection::Long};
  return text({"::std::", signed_types.contains(type) ? "int" : "uint", 8 * flatbuffers::GetTypeSize(type), "_t"});
}

inline std::string cpp_integer(std::int64_t number, reflection::BaseType type) {
  if (type == reflection::Bool) return number != 0 ? "true" : "false";
  if (type == reflection::ULong) return std::to_string(static_cast<std::uint64_t>(number)) + "U";
  return number == std::numeric_limits<std::int64_t>::min() ? "INT64_MIN" : std::to_string(number);
}

inline std::string cpp_real(double number, reflection::BaseType type) {
  const std::string limits = text({"::std::numeric_limits<", cpp_number_type(type), ">::"});
  if (std::isnan(number)) return limits + "quiet_NaN()";
  if (std::isinf(number)) return text({number < 0 ? "-" : "", limits, "infinity()"});
  const std::string digits = spell(number);
  return text(
      {digits, digits.find_first_of(".e") == std::string::npos ? ".0" : "", type == reflection::Float ? "F" : ""});
}

/// All but letters and digits are escaped.
inline std::string cpp_string(const std::string& raw) {
  std::string literal = "\"";
  for (const char letter : raw) {
    const unsigned byte = static_cast<unsigned char>(letter);
    literal += is_in_a_name(letter) ? std::string{letter} : text({"\\", byte / 64, byte / 8 % 8, byte % 8});
  }
  return literal + "\"";
}

}  // namespace lowering::detail
