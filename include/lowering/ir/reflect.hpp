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

// These walk raw pointers, since the members of string_view are many times slower to evaluate at compile time.

constexpr bool is_in_a_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

/// The last name before `end`.
constexpr std::string_view last_name(const char* end) {
  while (!is_in_a_name(end[-1])) --end;
  const char* start = end;
  while (is_in_a_name(start[-1])) --start;
  return {start, static_cast<std::size_t>(end - start)};
}

template <auto address>
consteval auto field_name() {
  return last_name(__PRETTY_FUNCTION__ + sizeof(__PRETTY_FUNCTION__) - 1);
}

template <class Struct, std::size_t... index>
consteval std::array<std::string_view, sizeof...(index)> field_names_at(std::index_sequence<index...>) {
  return {field_name<Address{boost::hana::at_c<index>(field_pointers(specimen<Struct>.object))}>()...};
}

template <class Struct>
inline constexpr auto field_names = field_names_at<Struct>(std::make_index_sequence<field_count<Struct>()>{});

/// Ends in "= NAME]", where the name has its namespaces and template arguments.
template <class Named>
consteval const char* signature_with() {
  return __PRETTY_FUNCTION__;
}

consteval const char* qualified_name(const char* signature) {
  while (*signature != '=') ++signature;
  return signature + 2;
}

consteval std::string_view short_name(const char* name) {
  while (*name != '<' && *name != '\0') ++name;
  return last_name(name);
}

template <class Named>
inline constexpr std::string_view type_name = short_name(qualified_name(signature_with<Named>()));

/// `Wanted`, in a way that the compiler cannot know before it knows `Parameter`.
template <class Wanted, class Parameter>
using Dependent = std::conditional_t<std::is_void_v<Parameter>, Wanted, Wanted>;

using TypeId = std::uint64_t;

consteval TypeId fnv1a(const char* name) {
  TypeId hash = 0xcbf29ce484222325;
  for (; name[1] != '\0'; ++name) hash = (hash ^ static_cast<unsigned char>(*name)) * 0x100000001b3;
  return hash;
}

/// The same at compile time and at run time, and in every shared library.
template <class Named>
inline constexpr TypeId type_id = fnv1a(qualified_name(signature_with<Named>()));

}  // namespace lowering::detail
