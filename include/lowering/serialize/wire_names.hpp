// The names of a wire struct's fields, and of an enum's values.
#pragma once

#include <boost/hana/first.hpp>
#include <boost/hana/for_each.hpp>
#include <lowering/ir/fields.hpp>

#include "wire_fields.hpp"

namespace lowering {

namespace wire {

/// One value of an enum. A generated enum has a function `enumerators(Enum)` that lists them.
struct Enumerator {
  std::string_view name;
  Int number;
};

}  // namespace wire

namespace detail {

struct PointToAny {
  template <class... Each>
  constexpr std::array<FieldPointer, sizeof...(Each)> operator()(Each*... fields) const {
    return {FieldPointer{fields, 1}...};
  }
};

template <class Table>
List<std::string_view> wire_field_names() {
  List<std::string_view> names;
  if constexpr (wire::IsHanaStruct<Table>) {
    boost::hana::for_each(Table::hana_accessors_impl::apply(),
                          [&](auto member) { names.emplace_back(boost::hana::first(member).c_str()); });
  } else {
    for (const std::string_view name : field_names<Table, PointToAny>) names.push_back(name);
  }
  return names;
}

/// Calls `visit` with the name of each field and a reference to it.
template <class Table, class Visitor>
void for_each_wire_field(Table& table, const Visitor& visit) {
  static const List<std::string_view> names = wire_field_names<std::remove_const_t<Table>>();
  Int index = 0;
  boost::hana::for_each(wire::pointers_to_fields(table), [&](auto* field) { visit(names[index++], *field); });
}

/// The compiler spells a value that has a name as "Kind::Add", and any other as "(Kind)9" or as a number.
template <auto... values>
const char* signature_with_values() {
  return __PRETTY_FUNCTION__;
}

inline List<wire::Enumerator> enumerators_in(std::string_view signature, Int first) {
  std::string_view rest = signature.substr(signature.find("= ") + 3);
  rest.remove_suffix(2);
  List<wire::Enumerator> found;
  for (Int number = first; !rest.empty(); ++number) {
    const std::string_view value = split_off(rest, ", ");
    const std::string_view name = last_name(value.data() + value.size());
    if (name[0] < '0' || name[0] > '9') found.push_back({name, number});
  }
  return found;
}

template <class Enum, Int first, Int... offsets>
List<wire::Enumerator> probed_enumerators(std::integer_sequence<Int, offsets...> /*offsets*/) {
  return enumerators_in(signature_with_values<static_cast<Enum>(first + offsets)...>(), first);
}

/// Of an enum that is written by hand, they are found from -128 to 895, and only if it states its underlying type.
template <class Enum>
List<wire::Enumerator> enumerators_of() {
  if constexpr (requires { enumerators(Enum{}); }) {
    return enumerators(Enum{});
  } else if constexpr (requires { Enum{0}; }) {
    constexpr Int first = std::is_signed_v<std::underlying_type_t<Enum>> ? -128 : 0;
    return probed_enumerators<Enum, first>(std::make_integer_sequence < Int,
                                           sizeof(Enum) == 1 ? 256 : 896 - first > {});
  } else {
    return {};
  }
}

}  // namespace detail

}  // namespace lowering
