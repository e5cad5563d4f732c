// A property is a fact about a whole graph that no op or form states, such as "each output has a tensor of its own".
//
// It is a struct, which may be empty or have any of these members:
//   static bool holds(const Graph&);   a pass that claims to establish the property is then checked at run time
//   using established_by = Pass;       the pass that a diagnosis suggests
//   using follows_from = Property;     whatever establishes that one establishes this one too
//
// A pass that only wants another to come first needs no property. It lists Ran<Pass> or Gone<Op> instead.
#pragma once

#include <lowering/ir/set.hpp>

namespace lowering {

/// In a contract, it says that a pass has run earlier. As a preference, it is met in a pipeline that lacks the pass.
template <class Pass>
struct HasRun {
  using established_by = Pass;
  using pass = Pass;
};

/// The same for whichever pass removes an op or a form.
template <class Item>
struct Removed {
  using removed = Item;
};

/// HasRun for each of several passes.
template <class... Passes>
using Ran = Set<HasRun<Passes>...>;

/// Removed for each of several ops, forms or Sets of them.
template <class... Items>
using Gone = boost::mp11::mp_transform<Removed, detail::Flat<Set<Items...>>>;

namespace detail {

struct PropertyInfo {
  TypeId id;
  std::string_view name, established_by = {};
  std::string_view about = {};  ///< what tells it from the others of its template
  bool (*holds)(const Graph&) = nullptr;
  TypeId follows_from = 0;
  TypeId pass = 0, removed = 0;  ///< the pass that establishes it by running, or the op whose removal does
  bool is_about_order = false;   ///< it is a HasRun or a Removed
};

using Properties = Span<PropertyInfo>;

template <class Property>
constexpr PropertyInfo property_info() {
  PropertyInfo info{type_id<Property>, type_name<Property>};
  if constexpr (requires { typename Property::established_by; })
    info.established_by = type_name<typename Property::established_by>;
  if constexpr (requires { typename Property::follows_from; }) {
    info.follows_from = type_id<typename Property::follows_from>;
    info.pass = property_info<typename Property::follows_from>().pass;
  }
  if constexpr (requires { typename Property::pass; }) {
    info.pass = type_id<typename Property::pass>;
    info.about = info.established_by;
    info.is_about_order = true;
  }
  if constexpr (requires { typename Property::removed; }) {
    info.removed = type_id<typename Property::removed>;
    info.about = type_name<typename Property::removed>;
    info.is_about_order = true;
  }
  if constexpr (requires { Property::about; }) info.about = Property::about;
  if constexpr (requires { &Property::holds; }) info.holds = &Property::holds;
  return info;
}

template <class Members>
struct PropertyArray;

template <class... Members>
struct PropertyArray<Set<Members...>> {
  static constexpr PropertyInfo all[]{property_info<Members>()..., {}};  // NOLINT(*-c-arrays): as ItemArray
  static constexpr Properties properties{all, sizeof...(Members)};
};

template <class Members>
inline constexpr Properties properties_of = PropertyArray<Flat<Members>>::properties;

/// Whether `wanted` is among them, or follows from one that is.
constexpr bool covers(Properties properties, const PropertyInfo& wanted) {
  for (const PropertyInfo& each : properties) {
    if (each.id == wanted.id || each.id == wanted.follows_from) return true;
  }
  return false;
}

}  // namespace detail

}  // namespace lowering
