// Sets of ops and forms. They are types, and are computed with as constant arrays, which is far cheaper to compile.
#pragma once

#include <array>
#include <boost/mp11/algorithm.hpp>
#include <lowering/support/span.hpp>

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

template <class>
inline constexpr bool is_set = false;

template <class... Members>
inline constexpr bool is_set<Set<Members...>> = true;

/// Most sets are flat already, and mp_append is slow to compile.
template <class... Members>
  requires(!(is_set<Members> || ...))
struct Flatten<Set<Members...>> {
  using type = Set<Members...>;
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
  bool (*test)(const Node&);  // null where the id of the op says all
  bool is_of_a_host = false;  // for a form, its op
  bool is_kept_by_rebuilds = false;
  bool (*may_be_in)(const Graph&) = nullptr;
  ReadableOp (*readable)() = nullptr;  // of a host's op, which no list of ours has

  bool matches(const Node& node) const {
    return (op == node.op().id || op == type_id<AnyOp>)&&(test == nullptr || test(node));
  }
  bool is_ruled_out_of(const Graph& graph) const { return may_be_in != nullptr && !may_be_in(graph); }
  constexpr bool is_form() const { return id != op; }
};

using Items = Span<Item>;

template <class Form>
concept IsKeptByRebuilds = Form::is_kept_by_rebuilds;

template <class Form>
concept CanBeRuledOut = requires(const Graph& graph) { Form::may_be_in(std::type_identity<Form>{}, graph); };

template <class Op>
concept IsOpOfAHost =
    is_of_a_host<Op> && std::is_default_constructible_v<typename Op::Args> && requires { &Op::infer; };

template <class Form>
bool may_be_in(const Graph& graph) {
  return Form::may_be_in(std::type_identity<Form>{}, graph);
}

template <class Member>
constexpr Item item() {
  if constexpr (IsForm<Member>) {
    Item form{type_id<Member>, type_id<typename Member::form_of>,      type_name<Member>,
              &is<Member>,     is_of_a_host<typename Member::form_of>, IsKeptByRebuilds<Member>};
    if constexpr (IsOpOfAHost<typename Member::form_of>) form.readable = &readable_op<typename Member::form_of>;
    if constexpr (CanBeRuledOut<Member>) form.may_be_in = &may_be_in<Member>;
    return form;
  } else {
    Item op{type_id<Member>, type_id<Member>, type_name<Member>, nullptr, is_of_a_host<Member>};
    if constexpr (is_local<Member>) op.test = &is<Member>;
    if constexpr (IsOpOfAHost<Member>) op.readable = &readable_op<Member>;
    return op;
  }
}

/// For a flat set. A std::array would be compiled for each length. The last is spare, since no array may be empty.
template <class Members>
struct ItemArray;

template <class... Members>
struct ItemArray<Set<Members...>> {
  static constexpr Item all[]{item<Members>()..., {}};  // NOLINT(*-c-arrays)
  static constexpr Items items{all, sizeof...(Members)};
};

template <class Members>
inline constexpr Items items_of = ItemArray<Flat<Members>>::items;

constexpr bool has(Items items, TypeId id) {
  for (const Item& each : items) {
    if (each.id == id) return true;
  }
  return false;
}

template <std::size_t index, class... Members>
using Nth = boost::mp11::mp_at_c<Set<Members...>, index>;

template <std::size_t index, class Members>
using MemberAt = boost::mp11::mp_at_c<Flat<Members>, index>;

template <class Otherwise, template <class> class Member, class Owner>
Member<Owner>* declared(int preferred);
template <class Otherwise, template <class> class Member, class Owner>
Otherwise* declared(long);

/// `Member<Owner>`, if `Owner` declares it. mp_eval_or does the same with six classes for each question.
template <class Otherwise, template <class> class Member, class Owner>
using MemberOr = std::remove_pointer_t<decltype(declared<Otherwise, Member, Owner>(0))>;

template <template <class> class Member, class Owner>
using MemberOrNone = MemberOr<Set<>, Member, Owner>;

/// For flat sets: the members of `Members` that are not among `Removed`.
template <class Removed, class... Members>
Flat<Set<std::conditional_t<is_among<Removed, Members>, Set<>, Members>...>> difference_of(Set<Members...>* members);

/// The first of `items` that the node has, or null.
inline const Item* first_match(Items items, const Node& node) {
  for (const Item& item : items) {
    if (item.matches(node)) return &item;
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
    decltype(detail::difference_of<detail::Flat<Set<Removed...>>>(static_cast<detail::Flat<Members>*>(nullptr)));

/// Whether the node is of one of these ops, or has one of these forms.
template <class... Members>
bool is_any(const Node& node) {
  return detail::matches_any(detail::items_of<Set<Members...>>, node);
}

}  // namespace lowering
