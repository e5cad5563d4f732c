// A hash table whose entries lie in one array, in the order of their arrival.
//
// The standard maps allocate for each entry, which shows in a graph of 100,000 names, and each type of them takes
// several times as long to compile.
#pragma once

#include <bit>
#include <string_view>

#include "ints.hpp"

namespace lowering::detail {

using Hash = std::uint64_t;

inline Hash mixed(Hash hash, Int number) {
  return std::rotl((hash ^ static_cast<Hash>(number)) * 0x9e3779b97f4a7c15, 29);
}

inline Hash hash_of(Int number) { return mixed(0, number); }
inline Hash hash_of(const void* address) { return hash_of(reinterpret_cast<Int>(address)); }
inline Hash hash_of(std::string_view name) { return std::hash<std::string_view>{}(name); }
inline Hash hash_of(const Ints& numbers) {
  Hash hash = numbers.size();
  for (const Int number : numbers) hash = mixed(hash, number);
  return hash;
}

/// Finds positions in some list by the hashes of its items. It uses open addressing, and is at most half full.
class HashIndex {
 public:
  static constexpr Int absent = -1;

  /// A position that was added with this hash, and of which `is_wanted` holds.
  template <class Condition>
  Int find(Hash hash, Condition is_wanted) const {
    if (count_ == 0) return absent;
    const std::uint32_t tag = tag_of(hash);
    for (Int place = wrapped(tag); buckets_[place].position != absent; place = wrapped(place + 1)) {
      if (buckets_[place].tag == tag && is_wanted(buckets_[place].position)) return buckets_[place].position;
    }
    return absent;
  }

  void add(Hash hash, Int position) {
    if (position > INT32_MAX) throw std::bad_alloc();
    reserve(++count_);
    put({tag_of(hash), static_cast<std::int32_t>(position)});
  }

  void reserve(Int count) {
    if (2 * count <= buckets_.length()) return;
    const auto length = static_cast<Int>(std::bit_ceil(static_cast<std::uint64_t>(std::max<Int>(2 * count, 16))));
    for (const Bucket& bucket : std::exchange(buckets_, List<Bucket>::filled(length, {}))) {
      if (bucket.position != absent) put(bucket);
    }
  }

 private:
  struct Bucket {
    std::uint32_t tag = 0;
    std::int32_t position = absent;
  };

  std::uint32_t tag_of(Hash hash) const {
    return static_cast<std::uint32_t>((mixed(seed_, static_cast<Int>(hash)) * 0x9e3779b97f4a7c15) >> 32U);
  }
  Int wrapped(Int place) const { return place & (buckets_.length() - 1); }

  void put(Bucket bucket) {
    Int place = wrapped(bucket.tag);
    while (buckets_[place].position != absent) place = wrapped(place + 1);
    buckets_[place] = bucket;
  }

  List<Bucket> buckets_;
  Int count_ = 0;
  Hash seed_ = hash_of(this);  // differs between runs, so that a file cannot aim its numbers at one bucket
};

/// A hash table from keys to items, or a set if it has no Item. As with a List, a new entry may move the others.
template <class Key, class Item = bool>
class Dictionary {
 public:
  struct Entry {
    Key key;
    Item item;
  };

  /// What it takes to look for a key.
  using KeyView = std::conditional_t<std::is_convertible_v<Key, std::string_view>, std::string_view, const Key&>;

  Int length() const { return entries_.length(); }
  bool empty() const { return entries_.empty(); }
  const Entry* begin() const { return entries_.begin(); }
  const Entry* end() const { return entries_.end(); }

  bool contains(KeyView key) const { return find(key) != nullptr; }

  /// The item under a key, or null.
  const Item* find(KeyView key) const {
    const Int position = position_of(key, hash_of(key));
    return position != HashIndex::absent ? &entries_[position].item : nullptr;
  }

  /// Adds the default item if the key is new.
  Item& operator[](KeyView key) {
    const Hash hash = hash_of(key);
    const Int position = position_of(key, hash);
    return position != HashIndex::absent ? entries_[position].item : append(key, hash, Item());
  }

  /// Adds an entry. If the key was already there, it keeps its item and the result is false.
  bool insert(KeyView key, Item item = {}) {
    const Hash hash = hash_of(key);
    if (position_of(key, hash) != HashIndex::absent) return false;
    append(key, hash, std::move(item));
    return true;
  }

  void reserve(Int count) {
    entries_.reserve(count);
    index_.reserve(count);
  }

 private:
  Int position_of(KeyView key, Hash hash) const {
    return index_.find(hash, [&](Int position) { return entries_[position].key == key; });
  }

  Item& append(KeyView key, Hash hash, Item&& item) {
    entries_.push_back({Key(key), std::move(item)});
    index_.add(hash, entries_.length() - 1);
    return entries_.back().item;
  }

  List<Entry> entries_;
  HashIndex index_;
};

}  // namespace lowering::detail
