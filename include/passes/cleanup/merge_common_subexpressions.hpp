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
  bool operator()(const EnumField* choice) const { return choice->number() == other->pointer.as_enum().number(); }
  bool operator()(const Operand* /*never in a node*/) const { return false; }
  bool operator()(const std::optional<Operand>* /*never in a node*/) const { return false; }
  template <class Plain>
  bool operator()(const Plain* field) const {
    return *field == *other->as<Plain>();
  }
};

inline bool computes_the_same(const Node& a, const Node& b) {
  if (a.op() != b.op() || a.types() != b.types() || a.refusal() != b.refusal()) return false;
  const Fields ours = a.fields();
  const Fields theirs = b.fields();
  bool is_same = true;
  for (Int i = 0; is_same && i < ours.length(); ++i)
    ours[i].pointer.visit([&](const auto* field) { is_same = FieldEquality{&theirs[i]}(field); });
  return is_same;
}

inline Hash hash_of(const Node& node) {
  Hash hash = node.op().id;
  for (Int i = 0; i < node.operand_count(); ++i) hash = mixed(hash, node.operand(i).id());
  for (const Type& type : node.types()) {
    for (const Size& size : type.shape) hash = mixed(hash, size.offset());
    if (type.quantization && type.quantization->per_tensor())  // each step of an unrolled loop has its own
      hash = mixed(hash, std::bit_cast<Int>(type.quantization->scales[0]));
  }
  if (node.is<Constant>()) hash = mixed(hash, Match<Constant>(node)->data.fingerprint(compared_by_value));
  if (node.is<Slice>()) {  // an unrolled loop takes thousands from one tensor
    for (const Size& start : Match<Slice>(node)->starts) hash = mixed(hash, start.offset());
  }
  return hash;
}

}  // namespace detail

/// Nodes of one op with equal arguments become one node.
///
/// Small constants are compared by value, and large ones by the view that they take: the serializer finds the rest.
struct MergeCommonSubexpressions {
  using emits = Set<>;

  PassResult operator()(Graph& graph) const {
    PassResult result;
    const Nodes order = graph.order();
    detail::HashIndex seen;  // of node ids
    seen.reserve(order.length());
    for (const Node* node : detail::Prefetched(order)) {
      if (node->is<Input>() || node->op().is_random) continue;
      const detail::Hash hash = detail::hash_of(*node);
      const Int twin = seen.find(hash, [&](Int id) { return detail::computes_the_same(*node, graph.node(id)); });
      if (twin == detail::HashIndex::absent) {
        seen.add(hash, node->id());
        continue;
      }
      for (const Value value : node->results()) graph.replace(value, graph.node(twin).result(value.index()));
      graph.erase_if_unused(*node);
      result.changed = true;
    }
    return result;
  }
};

}  // namespace lowering
