// Reflection on plain aggregates: their fields, the fields' names, and the names of types.
#pragma once

#include <array>
#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/unpack.hpp>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace lowering::detail {

struct Anything {
  template <class Field>
  operator Field() const;
};

template <class Struct, class... Fields>
consteval std::size_t field_count() {
  if constexpr (requires { Struct{Fields{}..., Anything{}}; }) {
    return field_count<Struct, Fields..., Anything>();
  } else {
    return sizeof...(Fields);
  }
}

/// A Hana tuple of pointers to the fields, in order of declaration.
template <class Struct>
constexpr auto field_pointers(Struct& object) {
  using boost::hana::make_basic_tuple;
  constexpr std::size_t count = field_count<std::remove_const_t<Struct>>();
  static_assert(count <= 16, "lowering reflects structs of at most 16 fields");
  if constexpr (count == 0) {
    return make_basic_tuple();
  } else if constexpr (count == 1) {
    auto& [a] = object;
    return make_basic_tuple(&a);
  } else if constexpr (count == 2) {
    auto& [a, b] = object;
    return make_basic_tuple(&a, &b);
  } else if constexpr (count == 3) {
    auto& [a, b, c] = object;
    return make_basic_tuple(&a, &b, &c);
  } else if constexpr (count == 4) {
    auto& [a, b, c, d] = object;
    return make_basic_tuple(&a, &b, &c, &d);
  } else if constexpr (count == 5) {
    auto& [a, b, c, d, e] = object;
    return make_basic_tuple(&a, &b, &c, &d, &e);
  } else if constexpr (count == 6) {
    auto& [a, b, c, d, e, f] = object;
    return make_basic_tuple(&a, &b, &c, &d, &e, &f);
  } else if constexpr (count == 7) {
    auto& [a, b, c, d, e, f, g] = object;
    return make_basic_tuple(&a, &b, &c, &d, &e, &f, &g);
  } else if constexpr (count == 8) {
    auto& [a, b, c, d, e, f, g, h] = object;
    return make_basic_tuple(&a, &b, &c, &d, &e, &f, &g, &h);
  } else if constexpr (count == 9) {
    auto& [a, b, c, d, e, f, g, h, i] = object;
    return make_basic_tuple(&a, &b, &c, &d, &e, &f, &g, &h, &i);
  } else if constexpr (count == 10) {
    auto& [a, b, c, d, e, f, g, h, i, j] = object;
    return make_basic_tuple(&a, &b, &c, &d, &e, &f, &g, &h, &i, &j);
  } else if constexpr (count == 11) {
    auto& [a, b, c, d, e, f, g, h, i, j, k] = object;
    return make_basic_tuple(&a, &b, &c, &d, &e, &f, &g, &h, &i, &j, &k);
  } else if constexpr (count == 12) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l] = object;
    return make_basic_tuple(&a, &b, &c, &d, &e, &f, &g, &h, &i, &j, &k, &l);
  } else if constexpr (count == 13) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m] = object;
    return make_basic_tuple(&a, &b, &c, &d, &e, &f, &g, &h, &i, &j, &k, &l, &m);
  } else if constexpr (count == 14) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n] = object;
    return make_basic_tuple(&a, &b, &c, &d, &e, &f, &g, &h, &i, &j, &k, &l, &m, &n);
  } else if constexpr (count == 15) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o] = object;
    return make_basic_tuple(&a, &b, &c, &d, &e, &f, &g, &h, &i, &j, &k, &l, &m, &n, &o);
  } else if constexpr (count == 16) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p] = object;
    return make_basic_tuple(&a, &b, &c, &d, &e, &f, &g, &h, &i, &j, &k, &l, &m, &n, &o, &p);
  }
}

/// Never constructed: only the addresses of its fields are taken.
template <class Struct>
union Specimen {
  constexpr Specimen() : nothing() {}
  constexpr ~Specimen() {}  // NOLINT(modernize-use-equals-default): the default would be deleted
  char nothing;
  Struct object;
};

template <class Struct>
inline const Specimen<Struct> specimen{};

/// Clang before 18 takes a pointer to a field as a template argument only inside a struct.
template <class Field>
struct Address {
  const Field* pointer;
};

template <class Field>
Address(const Field*) -> Address<Field>;

template <auto address>
consteval std::string_view field_name() {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  std::string_view signature = __PRETTY_FUNCTION__;
  signature = signature.substr(0, signature.find(';'));
  signature = signature.substr(0, signature.find_last_of(letters) + 1);
  return signature.substr(signature.find_last_not_of(letters) + 1);
}

template <class Struct, std::size_t... index>
consteval std::array<std::string_view, sizeof...(index)> field_names_at(std::index_sequence<index...>) {
  return {field_name<Address{boost::hana::at_c<index>(field_pointers(specimen<Struct>.object))}>()...};
}

template <class Struct>
inline constexpr auto field_names = field_names_at<Struct>(std::make_index_sequence<field_count<Struct>()>{});

template <class Named>
consteval auto qualified_name() {
  const std::string_view signature = __PRETTY_FUNCTION__;
  const std::size_t start = signature.find("= ") + 2;
  return signature.substr(start, signature.size() - 1 - start);
}

/// Without its namespaces and template arguments.
consteval std::string_view short_name(std::string_view name) {
  name = name.substr(0, name.find('<'));
  return name.substr(name.rfind(':') + 1);
}

template <class Named>
inline constexpr std::string_view type_name = short_name(qualified_name<Named>());

/// `Wanted`, in a way that the compiler cannot know before it knows `Parameter`.
template <class Wanted, class Parameter>
using Dependent = std::conditional_t<std::is_void_v<Parameter>, Wanted, Wanted>;

using TypeId = std::uint64_t;

consteval TypeId fnv1a(std::string_view name) {
  TypeId hash = 0xcbf29ce484222325;
  for (const char letter : name) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return hash;
}

/// The same at compile time and at run time, and in every shared library.
template <class Named>
inline constexpr TypeId type_id = fnv1a(qualified_name<Named>());

}  // namespace lowering::detail
