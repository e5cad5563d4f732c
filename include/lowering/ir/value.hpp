// A value is one result of one node. It is a handle: cheap to copy, and valid while its graph lives.
#pragma once

#include <lowering/weights/lazy_tensor.hpp>
#include <memory>
#include <optional>
#include <utility>

namespace lowering {

class Graph;
class Node;

/// One result of a node. It is a cheap handle, and stays valid while its graph lives.
class Value {
 public:
  Value() = default;
  Value(const Node* node, Int index) : node_(node), index_(index) {}

  explicit operator bool() const { return node_ != nullptr; }
  const Node& node() const { return *node_; }
  Int index() const { return index_; }

  /// Unique in its graph, and small enough to index a table.
  Int id() const;

  const Type& type() const;
  DType dtype() const { return type().dtype; }
  const Shape& shape() const { return type().shape; }
  Int rank() const { return shape().length(); }

  /// The size of an axis. A negative axis counts from the last.
  [[gnu::noinline]] Size size(Int axis) const { return rank() == 0 ? 1 : shape()[wrap_axis(axis, rank())]; }

  /// How many operands and graph outputs read it.
  Int use_count() const;

  bool operator==(const Value&) const = default;

 private:
  const Node* node_ = nullptr;
  Int index_ = 0;
};

template <>
inline constexpr Int detail::kept_inline<Value> = 3;
template <>
inline constexpr Int detail::kept_inline<Value*> = 3;

/// Several results, such as the operands of a node.
using Values = List<Value>;
/// An operand that may be absent, such as a bias.
using OptionalValue = std::optional<Value>;

/// A branch or a loop body, owned by the node that has it as an argument.
using Subgraph = std::shared_ptr<Graph>;

/// A tensor or a number, for the helpers and ATen operators that take either.
class Operand {
 public:
  Operand() = default;
  Operand(Value value) : value_(value) {}
  Operand(Scalar number) : number_(std::move(number)) {}
  Operand(const Size& size) : number_(size) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Operand(Number number) : number_(number) {}

  Operand(const Operand&) = default;
  Operand& operator=(const Operand&) = default;
  [[gnu::noinline]] ~Operand() = default;

  bool is_tensor() const { return static_cast<bool>(value_); }
  Value tensor() const { return value_; }
  const Scalar& number() const { return number_; }
  DType dtype() const { return is_tensor() ? value_.dtype() : number_.dtype(); }

 private:
  Value value_;
  Scalar number_;
};

}  // namespace lowering
