// Patterns that nest like the expression that they match. ops/patterns.hpp has their operators and functions.
//
//   static const pattern::Capture x;
//   if (const auto found = match(value, x * sigmoid(x))) return b.make<Silu>({found[x]});
//
// The operands of an op that commutes are tried in both orders, and each choice is taken back if what follows fails.
// Making a pattern allocates, so a rule that runs often keeps it in a static.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>

#include "set.hpp"

namespace lowering::pattern {

class Pattern;

/// What a match captured. It is false if there was none.
class Found {
 public:
  explicit operator bool() const { return is_complete_; }

  /// Null for a capture on an alternative that was not taken.
  Value operator[](const Pattern& capture) const;

  /// The node that made a captured value.
  template <class Op>
  Match<Op> as(const Pattern& capture) const {
    return *made_by<Op>((*this)[capture]);
  }

 private:
  friend class Pattern;

  List<const void*> captures_;
  Values values_;
  bool is_complete_ = false;
};

/// A tree of ops, numbers and captures that a part of a graph may match.
class Pattern {
 public:
  using Condition = detail::Callback<bool(const Found&)>;
  /// From a value to the one to go on with, or to null for no match.
  using Step = std::function<Value(Value)>;

  enum class Kind : std::uint8_t { Anything, Capture, Number, Op, Either, Both };

  /// A constant with this number, as its dtype rounds it, in every element. It must not broadcast the other operands.
  Pattern(double number) : part_(new Part{.kind = Kind::Number, .number = number}) {}
  Pattern(Kind kind, List<Pattern> inner) : part_(new Part{kind, std::move(inner)}) {}
  Pattern(const detail::Item& op, List<Pattern> operands) : part_(new Part{Kind::Op, std::move(operands), op}) {}

  /// The same, only on values of which `holds` is true.
  Pattern where(std::function<bool(Value)> holds) const {
    Pattern narrowed = *this;
    narrowed.conditions_.push_back(std::move(holds));
    return narrowed;
  }

  /// Matches a value if this matches what `step` makes of it.
  Pattern through(Step step) const {
    Pattern outer(Kind::Both, {*this});
    outer.step_ = std::move(step);
    return outer;
  }

  Found match(Value value, Condition accepts) const {
    Found found;
    found.is_complete_ = match(value, found, [&] { return !accepts || accepts(found); });
    return found;
  }

  Kind kind() const { return part_->kind; }
  double number() const { return part_->number; }
  const detail::Item& op() const { return part_->op; }
  const List<Pattern>& inner() const { return part_->inner; }

  /// Whether the value passes, whatever lies behind its operands.
  bool admits(Value value) const {
    if (kind() == Kind::Op && (value.index() != 0 || !op().matches(value.node()))) return false;
    if (kind() == Kind::Number && constant_number(value) != rounded_number(value.dtype())) return false;
    return std::all_of(conditions_.begin(), conditions_.end(), [&](const auto& holds) { return holds(value); });
  }

 private:
  friend class Found;
  using Then = detail::Callback<bool()>;

  struct Part {
    Kind kind;
    List<Pattern> inner = {};
    detail::Item op = {};
    double number = 0;
  };

  double rounded_number(DType dtype) const { return is_float(dtype) ? detail::round_to(dtype, number()) : number(); }

  /// True if it matches in some way after which `then` succeeds. Otherwise `found` is as it was.
  bool match(Value value, Found& found, Then then) const {
    if (!admits(value)) return false;
    if (step_) value = step_(value);
    if (!value) return false;
    switch (kind()) {
      case Kind::Capture: return capture(value, found, then);
      case Kind::Op: return match_operands(value.node(), found, then);
      case Kind::Both: return match_each(Values::filled(inner().length(), value), 0, found, then);
      case Kind::Either:
        return std::any_of(inner().begin(), inner().end(),
                           [&](const Pattern& way) { return way.match(value, found, then); });
      default: return then();
    }
  }

  bool capture(Value value, Found& found, Then then) const {
    if (const Value earlier = found[*this]) return earlier == value && then();
    found.captures_.push_back(part_.get());
    found.values_.push_back(value);
    if (then()) return true;
    found.captures_.pop_back();
    found.values_.pop_back();
    return false;
  }

  bool match_operands(const Node& node, Found& found, Then then) const {
    if (inner().empty()) return then();
    if (node.operand_count() != inner().length()) return false;
    const auto match_in_order = [&](const Values& operands) {
      return numbers_keep_shape(node, operands) && match_each(operands, 0, found, then);
    };
    return match_in_order(node.operands()) || (node.op().commutes && match_in_order(node.operands().reversed()));
  }

  bool numbers_keep_shape(const Node& node, const Values& operands) const {
    const auto is_number = [](const Pattern& operand) { return operand.kind() == Kind::Number; };
    if (node.op().layout != Layout::Pointwise || std::none_of(inner().begin(), inner().end(), is_number)) return true;
    Shape shape;
    for (Int i = 0; i < operands.length(); ++i) {
      if (!is_number(inner()[i])) shape = broadcast(shape, operands[i].shape());
    }
    return shape == node.result().shape();
  }

  bool match_each(const Values& values, Int next, Found& found, Then then) const {
    if (next == values.length()) return then();
    return inner()[next].match(values[next], found, [&] { return match_each(values, next + 1, found, then); });
  }

  std::shared_ptr<const Part> part_;  // its address is what makes two captures the same
  List<std::function<bool(Value)>> conditions_;
  Step step_;
};

inline Value Found::operator[](const Pattern& capture) const {
  const Int index = captures_.index_of(capture.part_.get());
  return index < values_.length() ? values_[index] : Value();
}

/// Any value. Where it stands twice, it must be the same one.
struct Capture : Pattern {
  Capture() : Pattern(Kind::Capture, {}) {}
};

/// Matches any value.
inline Pattern anything() { return {Pattern::Kind::Anything, {}}; }

/// A constant with one number in every element.
inline Pattern any_number() {
  return anything().where([](Value value) { return constant_number(value).has_value(); });
}

/// The first result of an op or a form. Without patterns for its operands, they may be any.
template <class Item, class... Operands>
Pattern op(const Operands&... operands) {
  return {detail::item<Item>(), {Pattern(operands)...}};
}

/// The first of these with which the whole match succeeds.
template <class... Ways>
Pattern either(const Ways&... ways) {
  return {Pattern::Kind::Either, {Pattern(ways)...}};
}

/// Captures the value that `inner` matches.
inline Pattern named(const Capture& name, const Pattern& inner) { return {Pattern::Kind::Both, {name, inner}}; }

/// Only if nothing else reads the value, so that a rule may absorb its node.
inline Pattern unshared(const Pattern& inner) {
  return inner.where([](Value value) { return value.use_count() == 1; });
}

/// The first match that `accepts`, if it is given, is true of.
inline Found match(Value value, const Pattern& pattern, Pattern::Condition accepts = {}) {
  return pattern.match(value, accepts);
}

}  // namespace lowering::pattern
