// The arguments of a node that is one of several ops, each with its own type. A field that one lacks does not compile.
#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/for_each.hpp>

#include "set.hpp"

namespace lowering {

namespace detail {

template <class... Ops>
constexpr auto tuple_of(Set<Ops...> /*ops*/) {
  return boost::hana::make_basic_tuple(std::type_identity<Ops>{}...);
}

}  // namespace detail

/// Calls `visit(args)` if the node is of one of `Ops`, which may be Sets.
template <class... Ops, class Visitor>
void visit_args(const Node& node, const Visitor& visit) {
  boost::hana::for_each(detail::tuple_of(detail::Flat<Set<Ops...>>{}), [&]<class Op>(std::type_identity<Op> /*op*/) {
    if (node.is<Op>()) visit(*Match<Op>(node));
  });
}

/// A copy of its arguments after `edit(args)`, for Builder::rebuild. Those of any other op stay as they are.
template <class... Ops, class Edit>
std::any edited_args(const Node& node, const Edit& edit) {
  std::any copy = node.erased_args();
  visit_args<Ops...>(
      node, [&]<class Args>(const Args& /*original*/) { edit(*static_cast<Args*>(node.op().address_of_args(copy))); });
  return copy;
}

/// The axes that an op declares as its `axis_field`. Empty if it has none.
inline Ints declared_axes(const Node& node) {
  if (node.op().axis_field == nullptr) return {};
  std::any args = node.erased_args();
  const Field field{{}, node.op().axis_field(args)};
  if (const int* small = field.as<int>()) return {*small};
  if (const Int* single = field.as<Int>()) return {*single};
  require(field.as<Ints>() != nullptr, {"the axis field of ", node.op().name, " must be an int, an Int or Ints"});
  return *field.as<Ints>();
}

/// Its arguments with those axes replaced.
inline std::any args_with_axes(const Node& node, const Ints& axes) {
  std::any args = node.erased_args();
  if (node.op().axis_field == nullptr) return args;
  const Field field{{}, node.op().axis_field(args)};
  if (int* small = field.as<int>()) *small = static_cast<int>(axes[0]);
  if (Int* single = field.as<Int>()) *single = axes[0];
  if (Ints* several = field.as<Ints>()) *several = axes;
  return args;
}

}  // namespace lowering
