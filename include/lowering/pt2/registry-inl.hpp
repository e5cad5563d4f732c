// Files spellings under their names.
#pragma once

#include "import/operator_schema.hpp"
#include "registry.hpp"

namespace lowering {

LOWERING_INLINE void Registry::take_initializers_as_defaults() {
  for (Spellings* all : {&spellings_, &complex_}) {
    for (const auto& entry : *all) (*all)[entry.key].initializers_are_defaults = true;
  }
}

LOWERING_INLINE void Registry::declare_written(std::string_view name, const std::string& argument) {
  Spellings named;
  insert(named, name, {});
  for (const auto& entry : named) {
    require(spellings_.contains(entry.key), {"the registry has no operator ", name});
    spellings_[entry.key].written = argument;
  }
}

LOWERING_INLINE const detail::Spelling* Registry::find(const std::string& op, const std::string& overload,
                                                       bool is_complex) const {
  const Spellings& all = is_complex ? complex_ : spellings_;
  const detail::Spelling* exact = all.find(op + "." + overload);
  return exact != nullptr ? exact : all.find(op);
}

LOWERING_INLINE List<std::string> Registry::names() const {
  List<std::string> all;
  for (const auto& [name, spelling] : spellings_) {
    if (spelling.call != nullptr) all.push_back(name);
  }
  for (const auto& [name, spelling] : complex_) {
    if (spelling.call != nullptr && !all.contains(name)) all.push_back(name);
  }
  std::sort(all.begin(), all.end());
  return all;
}

LOWERING_INLINE void Registry::insert(Spellings& all, std::string_view names, detail::Spelling spelling) {
  std::string sole_name;
  if (names.find('(') != std::string_view::npos) {
    spelling.schema = names;
    names = sole_name = detail::read_operator_schema(names).name;
  }
  for (std::size_t start = 0; start < names.size();) {
    const std::size_t end = std::min(names.find(' ', start), names.size());
    std::string name(names.substr(start, end - start));
    const std::size_t colons = name.find("::");
    all[colons == std::string::npos ? name.insert(0, "aten.") : name.replace(colons, 2, ".")] = spelling;
    start = end + 1;
  }
}

[[gnu::noinline]] LOWERING_INLINE void Registry::insert(std::string_view names, decltype(detail::Spelling::call) call,
                                                        detail::ErasedSpelling spell, Aliasing aliasing) {
  insert(spellings_, names, {call, spell, aliasing});
}

}  // namespace lowering
