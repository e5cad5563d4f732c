// Reflection on plain aggregates: their fields, and the names of types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <type_traits>
#include <utility>

namespace lowering::detail {

struct Anything {
  template <class Field>
  operator Field() const {  // never called, but clang wants a body where the field's type is local to a file
    std::abort();
  }
};

template <class Struct, class... Fields>
consteval std::size_t field_count() {
  if constexpr (requires { Struct{Fields{}..., Anything{}}; }) {
    return field_count<Struct, Fields..., Anything>();
  } else {
    return sizeof...(Fields);
  }
}

/// Calls `take` with pointers to the fields, in order of declaration.
template <class Struct, class Take>
constexpr auto with_fields(Struct& object, Take take) {
  constexpr std::size_t count = field_count<std::remove_const_t<Struct>>();
  static_assert(count <= 18, "lowering reflects structs of at most 18 fields");
  if constexpr (count == 0) {
    return take();
  } else if constexpr (count == 1) {
    auto& [a] = object;
    return take(&a);
  } else if constexpr (count == 2) {
    auto& [a, b] = object;
    return take(&a, &b);
  } else if constexpr (count == 3) {
    auto& [a, b, c] = object;
    return take(&a, &b, &c);
  } else if constexpr (count == 4) {
    auto& [a, b, c, d] = object;
    return take(&a, &b, &c, &d);
  } else if constexpr (count == 5) {
    auto& [a, b, c, d, e] = object;
    return take(&a, &b, &c, &d, &e);
  } else if constexpr (count == 6) {
    auto& [a, b, c, d, e, f] = object;
    return take(&a, &b, &c, &d, &e, &f);
  } else if constexpr (count == 7) {
    auto& [a, b, c, d, e, f, g] = object;
    return take(&a, &b, &c, &d, &e, &f, &g);
  } else if constexpr (count == 8) {
    auto& [a, b, c, d, e, f, g, h] = object;
    return take(&a, &b, &c, &d, &e, &f, &g, &h);
  } else if constexpr (count == 9) {
    auto& [a, b, c, d, e, f, g, h, i] = object;
    return take(&a, &b, &c, &d, &e, &f, &g, &h, &i);
  } else if constexpr (count == 10) {
    auto& [a, b, c, d, e, f, g, h, i, j] = object;
    return take(&a, &b, &c, &d, &e, &f, &g, &h, &i, &j);
  } else if constexpr (count == 11) {
    auto& [a, b, c, d, e, f, g, h, i, j, k] = object;
    return take(&a, &b, &c, &d, &e, &f, &g, &h, &i, &j, &k);
  } else if constexpr (count == 12) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l] = object;
    return take(&a, &b, &c, &d, &e, &f, &g, &h, &i, &j, &k, &l);
  } else if constexpr (count == 13) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m] = object;
    return take(&a, &b, &c, &d, &e, &f, &g, &h, &i, &j, &k, &l, &m);
  } else if constexpr (count == 14) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n] = object;
    return take(&a, &b, &c, &d, &e, &f, &g, &h, &i, &j, &k, &l, &m, &n);
  } else if constexpr (count == 15) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o] = object;
    return take(&a, &b, &c, &d, &e, &f, &g, &h, &i, &j, &k, &l, &m, &n, &o);
  } else if constexpr (count == 16) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p] = object;
    return take(&a, &b, &c, &d, &e, &f, &g, &h, &i, &j, &k, &l, &m, &n, &o, &p);
  } else if constexpr (count == 17) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q] = object;
    return take(&a, &b, &c, &d, &e, &f, &g, &h, &i, &j, &k, &l, &m, &n, &o, &p, &q);
  } else if constexpr (count == 18) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r] = object;
    return take(&a, &b, &c, &d, &e, &f, &g, &h, &i, &j, &k, &l, &m, &n, &o, &p, &q, &r);
  }
}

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

/// A number that stands for a type. It is the same at compile time and at run time, and in every shared library.
template <class Named>
inline constexpr TypeId type_id = fnv1a(qualified_name(signature_with<Named>()));

/// Whether it lies in an unnamed namespace or a function, so that another translation unit may have its name too.
consteval bool is_local_name(const char* name) {
  while (*name != '\0' && *name != '(' && *name != '{') ++name;
  return *name != '\0';
}

template <class Named>
inline constexpr bool is_local = is_local_name(qualified_name(signature_with<Named>()));

template <class Named>
inline char anchor = 0;

/// Tells local types of one name apart. Null for the others, whose addresses may differ between shared libraries.
template <class Named>
inline constexpr const void* local_id = is_local<Named> ? &anchor<Named> : nullptr;

template <class Named>
inline constexpr bool is_of_a_host =
    is_local<Named> || __builtin_strncmp(qualified_name(signature_with<Named>()), "lowering::", 10) != 0;

}  // namespace lowering::detail
