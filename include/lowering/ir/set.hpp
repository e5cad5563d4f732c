// Sets of ops and forms. They are types, and are computed with as constant arrays, which is far cheaper to compile.
#pragma once

#include <array>
#include <boost/mp11/algorithm.hpp>
#include <boost/mp11/set.hpp>
#include <span>

#include "match.hpp"

namespace lowering {

/// A member may itself be a Set, and then stands for its members.
template <class... Members>
struct Set {};

/// In a pass's `emits`: it rebuilds nodes that are already there. That brings in no op, but may give one a form.
struct SameOps {};

namespace detail {

template <class Member>
struct Flatten {
  using type = Set<Member>;
};

template <class... Members>
struct Flatten<Set<Members...>> {
  using type = boost::mp11::mp_append<Set<>, typename Flatten<Members>::type...>;
};

template <class Members>
using Flat = typename Flatten<Members>::type;

/// For a flat set.
template <class Members, class Wanted>
inline constexpr bool is_among = false;

template <class... Members, class Wanted>
inline constexpr bool is_among<Set<Members...>, Wanted> = (__is_same(Members, Wanted) || ...);

/// An op or a form, without its type.
struct Item {
  TypeId id;
  TypeId op;  // itself, for an op
  std::string_view name;
  bool (*matches)(const Node&);
  bool is_of_a_host = false;  // for a form, its op
  bool is_kept_by_rebuilds = false;
  bool (*may_be_in)(const Graph&) = nullptr;

  bool is_ruled_out_of(const Graph& graph) const { return may_be_in != nullptr && !may_be_in(graph); }
  constexpr bool is_form() const { return id != op; }
};

using Items = std::span<const Item>;

template <class Form>
concept IsKeptByRebuilds = Form::is_kept_by_rebuilds;

template <class Form>
concept CanBeRuledOut = requires(const Graph& graph) { Form::may_be_in(std::type_identity<Form>{}, graph); };

template <class Form>
bool may_be_in(const Graph& graph) {
  return Form::may_be_in(std::type_identity<Form>{}, graph);
}

template <class Member>
constexpr Item item() {
  if constexpr (IsForm<Member>) {
    Item form{type_id<Member>, type_id<typename Member::form_of>,      type_name<Member>,
              &is<Member>,     is_of_a_host<typename Member::form_of>, IsKeptByRebuilds<Member>};
    if constexpr (CanBeRuledOut<Member>) form.may_be_in = &may_be_in<Member>;
    return form;
  } else {
    return {type_id<Member>, type_id<Member>, type_name<Member>, &is<Member>, is_of_a_host<Member>};
  }
}

template <class... Members>
constexpr std::array<Item, sizeof...(Members)> item_array(Set<Members...>) {
  return {item<Members>()...};
}

template <class Members>
inline constexpr auto items_of = item_array(Flat<Members>{});

constexpr bool has(Items items, TypeId id) {
  const Item* const end = items.data() + items.size();
  for (const Item* each = items.data(); each != end; ++each) {
    if (each->id == id) return true;
  }
  return false;
}

template <std::size_t index, class... Members>
using Nth = boost::mp11::mp_at_c<Set<Members...>, index>;

template <std::size_t index, class Members>
using MemberAt = boost::mp11::mp_at_c<Flat<Members>, index>;

/// `Member<Owner>`, or an empty Set if `Owner` declares none.
template <template <class...> class Member, class Owner>
using MemberOrNone = boost::mp11::mp_eval_or<Set<>, Member, Owner>;

inline bool matches(const Item& item, const Node& node) {
  return (item.op == node.op().id || item.op == type_id<AnyOp>)&&item.matches(node);
}

/// The first of `items` that the node has, or null.
inline const Item* first_match(Items items, const Node& node) {
  for (const Item& item : items) {
    if (matches(item, node)) return &item;
  }
  return nullptr;
}

inline bool matches_any(Items items, const Node& node) { return first_match(items, node) != nullptr; }

/// The position of the node's op among `ops`, or their number.
inline std::size_t position_of_op(Items ops, const Node& node) {
  std::size_t position = 0;
  while (position < ops.size() && (ops[position].id != node.op().id || !ops[position].matches(node))) ++position;
  return position;
}

/// The ops and forms among `items` that some node of the graph might have.
inline List<Item> possible_in(const Graph& graph, Items items) {
  List<Item> possible;
  for (const Item& item : items) {
    if ((item.op == type_id<AnyOp> || graph.may_have(item.op)) && !item.is_ruled_out_of(graph))
      possible.push_back(item);
  }
  return possible;
}

/// The ids of the living nodes of the ops that `items` are about, whether or not they have the forms. Oldest first.
inline Ints candidates_for(const Graph& graph, Items items) {
  List<TypeId> ops;
  for (const Item& item : possible_in(graph, items)) {
    if (item.op == type_id<AnyOp>) return graph.ids();
    ops.push_back(item.op);
  }
  return graph.ids_of_any(ops);
}

/// The living nodes that have an op or a form.
inline Nodes nodes_matching(const Graph& graph, const Item& wanted) {
  Nodes nodes = graph.nodes_at(candidates_for(graph, {&wanted, 1}));
  nodes.erase_if([&](const Node* node) { return !wanted.matches(*node); });
  return nodes;
}

}  // namespace detail

/// Whether the set, or one nested in it, has that member.
template <class Members, class Member>
inline constexpr bool contains = detail::is_among<detail::Flat<Members>, Member>;

/// The members of a set, but for those ops, forms or sets.
template <class Members, class... Removed>
using Without =
    boost::mp11::mp_set_difference<detail::Flat<Members>, boost::mp11::mp_unique<detail::Flat<Set<Removed...>>>>;

/// Whether the node is of one of these ops, or has one of these forms.
template <class... Members>
bool is_any(const Node& node) {
  return detail::matches_any(detail::items_of<Set<Members...>>, node);
}

}  // namespace lowering
