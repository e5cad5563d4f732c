// A property is something true of a whole graph that no op or form says, such as "scales are folded".
//
// It is a struct, which may be empty or have any of:
//   static bool holds(const Graph&);            then a pass that claims to establish it is checked at run time
//   using established_by = Pass;                the pass that a diagnosis suggests
//   using family = Property;                    a pass that establishes that one establishes this too
//   static constexpr bool is_presumed = true;   it counts as true in a pipeline that has no pass for it
//   static constexpr bool on_request = true;    a pass that when() has switched off still establishes it
#pragma once

#include "../ir/set.hpp"

namespace lowering {

namespace detail {

struct PropertyInfo {
  TypeId id, family;
  std::string_view name, established_by = {};
  bool is_presumed = false;
  bool (*holds)(const Graph&) = nullptr;
  TypeId removed = 0;           ///< the op or form whose removal establishes it
  std::string_view about = {};  ///< what tells it from the others of its template
};

using Properties = std::span<const PropertyInfo>;

template <class Property>
constexpr PropertyInfo property_info() {
  PropertyInfo info{type_id<Property>, type_id<Property>, type_name<Property>};
  if constexpr (requires { typename Property::family; }) info.family = type_id<typename Property::family>;
  if constexpr (requires { typename Property::established_by; })
    info.established_by = type_name<typename Property::established_by>;
  if constexpr (requires { Property::is_presumed; }) info.is_presumed = Property::is_presumed;
  if constexpr (requires { typename Property::removed; }) {
    info.removed = type_id<typename Property::removed>;
    info.about = type_name<typename Property::removed>;
  }
  if constexpr (requires { Property::about; }) info.about = Property::about;
  if constexpr (requires { &Property::holds; }) info.holds = &Property::holds;
  return info;
}

template <class... Members>
constexpr std::array<PropertyInfo, sizeof...(Members)> property_array(Set<Members...> /*members*/) {
  return {property_info<Members>()...};
}

template <class Members>
inline constexpr auto properties_of = property_array(Flat<Members>{});

/// Whether it is among them, or its family is.
constexpr bool covers(Properties properties, const PropertyInfo& wanted) {
  const PropertyInfo* const end = properties.data() + properties.size();
  for (const PropertyInfo* each = properties.data(); each != end; ++each) {
    if (each->id == wanted.id || each->id == wanted.family) return true;
  }
  return false;
}

template <class Property>
concept IsOnRequest = Property::on_request;

template <class Property>
concept IsSafeguard = Property::is_safeguard;

template <class Members>
struct PropertiesByKind;

template <class... Members>
struct PropertiesByKind<Set<Members...>> {
  using on_request = Set<std::conditional_t<IsOnRequest<Members>, Members, Set<>>...>;
  using safeguards = Set<std::conditional_t<IsSafeguard<Members>, Members, Set<>>...>;
  using others = Set<std::conditional_t<IsSafeguard<Members>, Set<>, Members>...>;
};

}  // namespace detail

/// A base for the stock's properties. Without it a file may be wrong or invalid.
template <class Pass>
struct Safeguard {
  using established_by = Pass;
  static constexpr bool is_presumed = true, is_safeguard = true;
};

/// Without it a file is right, but larger or slower, or a program is refused.
template <class Pass>
struct Improvement {
  using established_by = Pass;
  static constexpr bool is_presumed = true, is_safeguard = false;
};

/// A base for the properties of passes that an option turns on.
struct OnRequest {
  static constexpr bool on_request = true;
};

/// A pass that removes the op or form has run, if the pipeline has one.
template <class Item>
struct Removed {
  using removed = Item;
  static constexpr bool is_presumed = true;
};

namespace detail {

template <class... Items>
Set<Removed<Items>...> each_removed(Set<Items...>);

}  // namespace detail

/// The same for several, which may be Sets.
template <class... Items>
using Gone = decltype(detail::each_removed(detail::Flat<Set<Items...>>{}));

}  // namespace lowering
