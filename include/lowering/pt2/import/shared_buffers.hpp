// Finds the weights that share memory with a buffer that the program writes to. They become views of one state.
#pragma once

#include <range/v3/algorithm/any_of.hpp>

#include "strided_view.hpp"

namespace lowering::detail {

inline FixedPlacement placement_of(const LazyTensor& weight) {
  return {weight.view().walks[0].offset, weight.view().walks[0].strides};
}

/// False only if no byte belongs to both.
inline bool may_share_memory(const LazyTensor& a, const LazyTensor& b) {
  if (a.view().storage != b.view().storage || a.count() == 0 || b.count() == 0) return false;
  const auto start = [](const LazyTensor& x) { return bytes_of(x.dtype(), placement_of(x).offset); };
  const auto end = [&](const LazyTensor& x) {
    const Ints strides = placement_of(x).strides;
    return start(x) +
           bytes_of(x.dtype(), dot(x.shape(), strides) - dot(Ints::filled(strides.length(), 1), strides) + 1);
  };
  if (end(a) <= start(b) || end(b) <= start(a)) return false;
  if (a.dtype() != b.dtype() || std::max(a.count(), b.count()) > limits::table_elements) return true;

  const auto addresses = [](const LazyTensor& x) {
    return strided_offsets(x.shape(), placement_of(x).strides, placement_of(x).offset);
  };
  Dictionary<Int> taken;
  for (const Int address : addresses(a)) taken.insert(address);
  const Ints others = addresses(b);
  return ranges::any_of(others, [&](Int address) { return taken.contains(address); });
}

/// Buffers by their names in the module, with their types.
using BufferTypes = Dictionary<std::string, Type>;

/// What one of the programs of a file does with the module's buffers, or what all of them do.
struct BufferUses {
  BufferTypes read, written;                     ///< the first are those that it took for constants
  List<std::string> entangled;                   ///< those that share a storage with another, where one is used
  Dictionary<std::string, std::string> base_of;  ///< for each view of a state, that state
};

struct UsedWeight {
  std::string_view key;
  LazyTensor data;
  bool is_written;
};

/// The buffers that are state, and for each other weight in their memory the state that it is a view of.
struct StatePlan {
  List<std::string_view> state = {};
  Dictionary<std::string_view, std::string_view> base_of = {};
};

/// Of weights that hang together by shared memory, the largest is the state. Among equals it is one that is written to.
inline StatePlan plan_state(const List<UsedWeight>& weights) {
  Dictionary<const void*, Ints> by_storage;
  for (Int i = 0; i < weights.length(); ++i) by_storage[weights[i].data.view().storage.get()].push_back(i);
  Ints base = Ints::filled(weights.length(), -1);
  for (Int i = 0; i < weights.length(); ++i) {
    if (!weights[i].is_written || base[i] >= 0) continue;
    Ints group{i};
    Int largest = i;
    for (Int next = 0; next < group.length(); ++next) {
      const LazyTensor& member = weights[group[next]].data;
      if (member.count() > weights[largest].data.count()) largest = group[next];
      for (const Int other : by_storage[member.view().storage.get()]) {
        if (!group.contains(other) && may_share_memory(member, weights[other].data)) group.push_back(other);
      }
    }
    for (const Int member : group) base[member] = largest;
  }
  StatePlan plan;
  for (Int i = 0; i < weights.length(); ++i) {
    if (base[i] == i) plan.state.push_back(weights[i].key);
    if (base[i] >= 0 && base[i] != i) plan.base_of.insert(weights[i].key, weights[base[i]].key);
  }
  return plan;
}

/// `part` as a view of `base`, whose initial value is `whole`.
inline Value view_of_state(AnyBuilder b, Value base, const LazyTensor& whole, const LazyTensor& part) {
  require(whole.dtype() == part.dtype(), {"their dtypes differ"});
  return strided_view(b, base, placement_of(whole), part.shape(), placement_of(part));
}

}  // namespace lowering::detail
