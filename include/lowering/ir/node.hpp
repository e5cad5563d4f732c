// A node is an op with its arguments and the types of its results. Only its graph changes it.
#pragma once

#include <any>
#include <memory>
#include <string>

#include "op.hpp"

namespace lowering {

/// The origin of a node, which all nodes that are rewritten from it share.
using SharedSource = std::shared_ptr<const Source>;

namespace detail {

struct Use {
  Node* user;    // null for an output of the graph
  Int position;  // among the user's operands, or among the outputs
};

template <>
inline constexpr Int kept_inline<Use> = 2;

/// The fields that few nodes need, kept apart so that the others stay small.
struct NodeExtras {
  List<Subgraph> subgraphs;
  std::string refusal;
};

inline const NodeExtras no_extras;

}  // namespace detail

/// One use of an op, with its arguments and the types of its results.
class Node {
 public:
  Node() = default;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  const OpInfo& op() const { return *op_; }
  template <class Op>
  bool is() const {
    return op_->id == detail::type_id<Op> && (!detail::is_local<Op> || op_->local_id == detail::local_id<Op>);
  }

  /// Inputs and constants.
  bool is_leaf() const { return is<Input>() || is<Constant>(); }

  /// Unique in its graph, and higher for younger nodes.
  Int id() const { return id_; }
  bool is_alive() const { return alive_; }

  const std::any& erased_args() const { return args_; }

  /// The node's arguments, if its op has this Args struct, which several ops may share. Otherwise null.
  template <class Args>
  const Args* args_if() const {
    const bool has_them = op_->args_id == detail::type_id<Args> && op_->local_args_id == detail::local_id<Args>;
    return has_them ? static_cast<const Args*>(address_of_args_) : nullptr;
  }

  /// The same, where they must be there.
  template <class Args>
  const Args& args() const {
    const Args* found = args_if<Args>();
    if (found == nullptr) detail::fail_with<Error>({op_->name, " has no ", detail::type_name<Args>});
    return *found;
  }

  /// The node's arguments by name. They must not be changed.
  Fields fields() const { return op_->fields(args_); }

  Int operand_count() const { return slots_.length(); }
  Value operand(Int index) const { return *slots_[index]; }
  Values operands() const {
    Values values;
    for (const Value* slot : slots_) values.push_back(*slot);
    return values;
  }

  const Types& types() const { return types_; }
  Value result(Int index = 0) const { return {this, index}; }
  Values results() const {
    Values values;
    for (Int index = 0; index < types_.length(); ++index) values.push_back(result(index));
    return values;
  }

  const List<Subgraph>& subgraphs() const { return extras().subgraphs; }

  /// The nodes that read any of its results, once for each use.
  List<const Node*> users() const {
    List<const Node*> nodes;
    for (const Use& use : uses_) {
      if (use.user != nullptr && use.user->alive_) nodes.push_back(use.user);
    }
    return nodes;
  }

  /// For users_of(). Some may be by outputs, or by nodes that were erased.
  const List<detail::Use>& raw_uses() const { return uses_; }

  bool is_used() const {
    return std::any_of(use_counts_.begin(), use_counts_.end(), [](Int count) { return count != 0; });
  }

  const SharedSource& source() const { return source_; }

  /// Why it cannot be converted; empty if nothing is known against it.
  const std::string& refusal() const { return extras().refusal; }

  Problem problem(std::string reason) const {
    return {source_ ? *source_ : Source{std::string(op_->name), {}, {}, {}}, std::move(reason)};
  }

 private:
  friend class Graph;
  friend class Value;

  using Use = detail::Use;

  const detail::NodeExtras& extras() const { return extras_ ? *extras_ : detail::no_extras; }

  detail::NodeExtras& own_extras() {
    if (!extras_) extras_ = std::make_unique<detail::NodeExtras>();
    return *extras_;
  }

  void note_dead_use() {
    if (2 * Int{++dead_uses_} <= uses_.length()) return;
    uses_.erase_if([](const Use& use) { return use.user != nullptr && !use.user->alive_; });
    dead_uses_ = 0;
  }

  // What passes ask of every node comes first, so that it shares a cache line or two.
  const OpInfo* op_ = nullptr;
  Int id_ = 0, first_value_id_ = 0;
  bool alive_ = true;
  std::int32_t dead_uses_ = 0;
  std::unique_ptr<detail::NodeExtras> extras_;
  List<std::int32_t> use_counts_;
  const void* address_of_args_ = nullptr;
  mutable std::any args_;  // only so that fields() can point into it
  List<Value*> slots_;
  Types types_;
  List<Use> uses_;  // those of dead users are dropped late, so that a wide fan-out stays linear
  SharedSource source_;
};

/// Some nodes of a graph, which must outlive the list.
using Nodes = List<const Node*>;

namespace detail {

/// For a loop over nodes, which may add to the list. A large graph does not fit in cache, and waiting for each node
/// would take most of the loop's time.
class Prefetched {
 public:
  explicit Prefetched(const Nodes& nodes) : nodes_(&nodes) {}
  explicit Prefetched(Nodes&&) = delete;

  Prefetched begin() const { return *this; }
  static std::nullptr_t end() { return nullptr; }
  bool operator==(std::nullptr_t) const { return index_ == nodes_->length(); }
  const Node* operator*() const { return (*nodes_)[index_]; }

  void operator++() {
    constexpr Int ahead = 8, line = 64, lines = 4;
    if (++index_ + ahead >= nodes_->length()) return;
    const char* const start = reinterpret_cast<const char*>((*nodes_)[index_ + ahead]);
    for (Int i = 0; i < lines; ++i) __builtin_prefetch(start + i * line);
  }

 private:
  const Nodes* nodes_;
  Int index_ = 0;
};

}  // namespace detail

inline Int Value::id() const { return node_->first_value_id_ + index_; }
inline const Type& Value::type() const { return node_->types_[index_]; }
inline Int Value::use_count() const { return node_->use_counts_[index_]; }

}  // namespace lowering
