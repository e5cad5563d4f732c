// Matches the names of C++ enumerators and structs with those of a schema.
#pragma once

#include <algorithm>
#include <cctype>
#include <lowering/serialize/schema_file.hpp>

namespace lowering::detail {

/// Names are compared without their capitals and underscores.
inline std::string plain_name(std::string_view name) {
  std::string letters;
  for (const char letter : name) {
    if (letter != '_') letters += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return letters;
}

/// `Kind::Add` may be spelt kAdd or KIND_ADD too.
inline std::string fault_in_enumerator(std::string_view name, Int number, const reflection::Enum& choices) {
  const std::string ours = plain_name(name), prefix = plain_name(last_part(*choices.name()));
  bool is_known = false;
  for (const reflection::EnumVal* each : *choices.values()) {
    is_known = is_known || each->value() == number;
    const std::string theirs = plain_name(each->name()->str());
    const bool has_k = name.starts_with('k') && ours == "k" + theirs;
    if (ours != theirs && ours != prefix + theirs && !has_k) continue;
    return each->value() == number
               ? ""
               : text({"has ", each->name()->str(), " = ", each->value(), ", but ", name, " is ", number});
  }
  if (is_known) return {};
  return text({"has no value ", number, ", which ", name, " is"});
}

inline bool is_called(std::string_view ours, const std::string& theirs) {
  const std::string name = plain_name(ours), wanted = plain_name(theirs);
  return name == wanted || name == wanted + "table" || name == wanted + "struct";
}

/// The name of the type of a union's member.
inline std::string type_of_member(const SchemaFile& file, const reflection::EnumVal& member) {
  const reflection::Type& type = *member.union_type();
  if (type.base_type() == reflection::String) return "basic_string";
  return type.index() < 0 ? "" : last_part(*file.object_of(type).name());
}

inline bool has_member_called(std::string_view held, const reflection::Enum& choices, const SchemaFile& file) {
  const auto& members = *choices.values();
  return std::any_of(members.begin(), members.end(),
                     [&](const auto* each) { return is_called(held, type_of_member(file, *each)); });
}

}  // namespace lowering::detail
