// Nodes of one op with equal arguments become one node.
//
// Small constants are compared by value, and large ones by the view that they take: the serializer finds the rest.
#pragma once

#include "../common.hpp"

namespace lowering {

namespace detail {

inline constexpr Int compared_by_value = 64;  // elements

struct FieldEquality {
  const Field* other;

  bool operator()(const LazyTensor* data) const {
    const LazyTensor& rival = *other->as<LazyTensor>();
    return data->same_view(rival) || (data->count() <= compared_by_value && data->load() == rival.load());
  }
  bool operator()(const SharedQuantization* quantization) const {
    return same_quantization(*quantization, *other->as<SharedQuantization>());
  }
  bool operator()(const Operand* /*never in a node*/) const { return false; }
  bool operator()(const std::optional<Operand>* /*never in a node*/) const { return false; }
  template <class Plain>
  bool operator()(const Plain* field) const {
    return *field == *other->as<Plain>();
  }
};

inline bool computes_the_same(const Node& a, const Node& b) {
  if (a.op().id != b.op().id || a.types() != b.types() || a.refusal() != b.refusal()) return false;
  const Fields ours = a.fields();
  const Fields theirs = b.fields();
  for (Int i = 0; i < ours.length(); ++i) {
    if (!std::visit([&](const auto* field) { return FieldEquality{&theirs[i]}(field); }, ours[i].pointer)) return false;
  }
  return true;
}

inline std::uint64_t hash_of(const Node& node) {
  std::uint64_t hash = node.op().id;
  const auto mix = [&](Int number) {
    hash = std::rotl((hash ^ static_cast<std::uint64_t>(number)) * 0x9e3779b97f4a7c15, 29);
  };
  for (const Value operand : node.operands()) mix(operand.id());
  for (const Size& size : node.types().empty() ? Shape{} : node.types()[0].shape) mix(size.offset());
  if (node.is<Constant>()) mix(Match<Constant>(node)->data.fingerprint(compared_by_value));
  if (node.is<Slice>()) {  // an unrolled loop takes thousands from one tensor
    for (const Size& start : Match<Slice>(node)->starts) mix(start.offset());
  }
  return hash;
}

/// A hash table of nodes in one array, which keeps a large graph's in cache.
class NodeTable {
 public:
  explicit NodeTable(Int most) : entries_(List<Entry>::of_length(2 * most + 1)) {}

  /// A node that computes the same. If there is none yet, that is `node` from now on.
  const Node& twin_of(const Node& node) {
    const std::uint64_t hash = hash_of(node);
    for (auto place = static_cast<Int>(hash % entries_.size());; place = (place + 1) % entries_.length()) {
      Entry& entry = entries_[place];
      if (entry.node == nullptr) entry = {hash, &node};
      if (entry.node == &node || (entry.hash == hash && computes_the_same(node, *entry.node))) return *entry.node;
    }
  }

 private:
  struct Entry {
    std::uint64_t hash = 0;
    const Node* node = nullptr;
  };

  List<Entry> entries_;
};

}  // namespace detail

struct MergeCommonSubexpressions {
  using emits = Set<>;

  PassResult operator()(Graph& graph) const {
    PassResult result;
    const Nodes order = graph.order();
    detail::NodeTable seen(order.length());
    for (const Node* node : order) {
      if (node->is<Input>()) continue;
      const Node& twin = seen.twin_of(*node);
      if (&twin == node) continue;
      for (const Value value : node->results()) graph.replace(value, twin.result(value.index()));
      graph.erase_if_unused(*node);
      result.changed = true;
    }
    return result;
  }
};

}  // namespace lowering
