// The types of a graph's nodes. Even a large graph has few, so each is stored once, and stays in cache.
#pragma once

#include <memory>

#include "../support/dictionary.hpp"
#include "type.hpp"

namespace lowering::detail {

class TypePool {
 public:
  /// It stays where it is while the pool lives.
  const Types& add(Types&& types) {
    const bool is_shared = types.size() == 1 && is_plain(types[0]);
    const Hash hash = is_shared ? hash_of_plain(types[0]) : 0;
    if (is_shared) {
      const Int known = plain_.find(hash, [&](Int position) { return *all_[position] == types; });
      if (known != HashIndex::absent) return *all_[known];
    }
    all_.push_back(std::make_unique<const Types>(std::move(types)));
    if (is_shared) plain_.add(hash, all_.length() - 1);
    return *all_.back();
  }

 private:
  /// Others can be equal and yet differ, as two symbols of one name do in their ranges.
  static bool is_plain(const Type& type) { return !type.quantization && is_fixed(type.shape); }

  static Hash hash_of_plain(const Type& type) {
    auto hash = static_cast<Hash>(type.dtype);
    for (const Size& size : type.shape) hash = mixed(hash + 1, size.offset());
    return hash;
  }

  List<std::unique_ptr<const Types>> all_;
  HashIndex plain_;
};

}  // namespace lowering::detail
