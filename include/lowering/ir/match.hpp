// A node seen as one op, with typed access to its arguments; and forms, which are ops under a condition.
#pragma once

#include <optional>
#include <range/v3/algorithm/any_of.hpp>

#include "copy.hpp"

namespace lowering {

/// Stands for every op: in a Builder that may make anything, or in a form that any node may have.
struct AnyOp {};

/// Derive from this, and add `static bool matches(Match<Op>)`, or `matches(const Node&)` for AnyOp.
/// With `static constexpr bool is_kept_by_rebuilds = true`, a node that is rebuilt has the form only if its model had.
/// With `static bool may_be_in(std::type_identity<Itself>, const Graph&)`, a graph for which that is false is not
/// searched for it. The first parameter keeps a form that derives from it from inheriting that.
template <class Op>
struct Form {
  using form_of = Op;
};

template <class Item>
concept IsForm = requires { typename Item::form_of; };

namespace detail {

/// Converts to the Match of any op or form but `Roots`, to find a rule that no root leads to.
template <class... Roots>
struct OtherThan {};

template <class Item, class Root>
concept Serves = std::is_same_v<Item, Root> || std::is_same_v<Item, typename Root::form_of>;

}  // namespace detail

template <class Op>
class Match {
 public:
  template <class... Roots>
    requires(!detail::Serves<Op, Roots> && ...)
  Match(detail::OtherThan<Roots...>);
  explicit Match(const Node& node) : node_(&node), args_(node.args_if<typename Op::Args>()) {}

  const typename Op::Args* operator->() const { return args_; }
  const typename Op::Args& operator*() const { return *args_; }
  const Node& node() const { return *node_; }
  Value result(Int index = 0) const { return node_->result(index); }

 private:
  const Node* node_;
  const typename Op::Args* args_;
};

/// A match of a form is also a match of its op.
template <IsForm Item>
class Match<Item> : public Match<typename Item::form_of> {
 public:
  template <class... Roots>
    requires(!detail::Serves<Item, Roots> && ...)
  Match(detail::OtherThan<Roots...>);

  explicit Match(const Node& node) : Match<typename Item::form_of>(node) {}
};

/// Whether the node is of this op, or has this form.
template <class Item>
bool is(const Node& node) {
  if constexpr (std::is_same_v<Item, AnyOp>) {
    return true;
  } else if constexpr (!IsForm<Item>) {
    return node.is<Item>();
  } else if constexpr (std::is_same_v<typename Item::form_of, AnyOp>) {
    return Item::matches(node);
  } else {
    return node.is<typename Item::form_of>() && Item::matches(Match<typename Item::form_of>(node));
  }
}

/// A match or none. It is used as a std::optional is, which takes ten times as long to compile for each op.
template <class Item>
class MaybeMatch {
 public:
  MaybeMatch(const Node& node, bool found) : match_(node), found_(found) {}

  explicit operator bool() const { return found_; }
  const Match<Item>* operator->() const { return &**this; }
  const Match<Item>& operator*() const {
    if (!found_) detail::fail_with<Error>({"a rule reads a match that it did not find"});
    return match_;
  }

 private:
  Match<Item> match_;
  bool found_;
};

/// The node that made `value`, if it is of this op or form.
template <class Item>
MaybeMatch<Item> made_by(Value value) {
  return {value.node(), is<Item>(value.node())};
}

/// The same, if nothing else reads the value, so that a rule may absorb the node.
template <class Item>
MaybeMatch<Item> made_only_for(Value value) {
  return {value.node(), value.use_count() == 1 && is<Item>(value.node())};
}

/// Whether the value is a constant. A refused one does not count, or a rule could fold the refusal away with it.
inline bool is_constant(Value value) { return value.node().is<Constant>() && value.node().refusal().empty(); }

/// The data of a constant that is not quantized, or null.
inline const LazyTensor* unquantized_data(Value value) {
  return is_constant(value) && !value.type().quantization ? &Match<Constant>(value.node())->data : nullptr;
}

/// The data of a constant as a file stores it, or null. For a quantized one that is its integers.
///
/// It is null too while an op still mixes a quantized constant with floats. A rule on that op knows nothing of scales,
/// and would take the integers for the values.
inline const LazyTensor* constant_data(Value value) {
  if (!is_constant(value)) return nullptr;
  for (const Node* reader : value.type().quantization ? value.node().users() : Nodes{}) {
    const auto is_plain_float = [](Value x) { return is_float(x.dtype()) && !x.type().quantization; };
    if (ranges::any_of(reader->operands(), is_plain_float)) return nullptr;
  }
  return &Match<Constant>(value.node())->data;
}

namespace detail {

inline std::optional<double> common_number(const Tensor& values) {
  const double first = values.real(0);
  for (Int i = 0; i < values.count(); ++i) {
    if (values.real(i) != first) return std::nullopt;
  }
  return is_float(values.dtype()) || std::abs(first) < 0x1p53 ? std::optional(first) : std::nullopt;
}

}  // namespace detail

/// The number, if `value` is a constant that has it in every element.
inline std::optional<double> constant_number(Value value) {
  constexpr Int glance = 16, worth_reading = 1 << 16;
  const LazyTensor* data = unquantized_data(value);
  if (data == nullptr || data->count() == 0 || (data->count() > worth_reading && !data->is_splat()))
    return std::nullopt;
  const Tensor beginning = data->load_first(glance);
  const std::optional<double> number = detail::common_number(beginning);
  return !number || beginning.count() == data->count() || data->is_splat() ? number
                                                                           : detail::common_number(data->load());
}

}  // namespace lowering
