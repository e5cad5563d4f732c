// What a generated header needs to make each of its structs a Hana Struct. It costs nothing until one is used, where
// BOOST_HANA_DEFINE_STRUCT takes about 50 ms for each, and has a limit on the number of fields.
#pragma once

#include <algorithm>
#include <boost/hana/accessors.hpp>
#include <boost/hana/pair.hpp>
#include <boost/hana/string.hpp>
#include <limits>

#include "wire.hpp"
#include "wire_names.hpp"

namespace lowering::wire {

/// A string literal as a template argument.
template <std::size_t size>
struct Name {
  // NOLINTNEXTLINE(*-c-arrays)
  constexpr Name(const char (&literal)[size]) { std::copy_n(literal, size - 1, letters.begin()); }
  std::array<char, size - 1> letters{};
};

/// A field's name in the schema, and its member.
template <Name name, auto member>
struct Member {
  template <std::size_t... i>
  static constexpr auto key(std::index_sequence<i...> /*positions*/) {
    return boost::hana::string_c<name.letters[i]...>;
  }
  static constexpr auto key() { return key(std::make_index_sequence<name.letters.size()>{}); }

  template <class Table>
  constexpr decltype(auto) operator()(Table&& table) const {
    return std::forward<Table>(table).*member;
  }
};

/// The accessors of a struct, as Hana asks for them.
template <class... Each>
struct Members {
  static constexpr auto apply() {
    return boost::hana::make_basic_tuple(boost::hana::make_pair(Each::key(), Each{})...);
  }
};

}  // namespace lowering::wire
