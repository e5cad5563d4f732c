// The one sequence container: signed indices, since axes and sizes are signed throughout PyTorch, and copies with an
// item changed, since that is how shape rules read best.
//
// Every index is checked, since axes and ranks come from files. One that is out of range throws an Error.
//
// It is not built on std::vector, for two measured reasons. Nearly all lists are a shape or a few operands, which here
// need no allocation. And the library has lists of a hundred types, each of which std::vector makes slow to compile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <new>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "error.hpp"

namespace lowering {

/// The type of every count, size and index.
using Int = std::int64_t;

namespace detail {

/// How many items a list holds inside itself. Those move with the list, so pointers to them do not survive that.
template <class Item>
inline constexpr Int kept_inline = std::is_scalar_v<Item> ? 5 : 0;

template <class Item, Int count>
class InlineRoom {
 public:
  Item* address() { return reinterpret_cast<Item*>(bytes_); }

 private:
  alignas(Item) std::byte bytes_[count * sizeof(Item)];  // NOLINT(*-c-arrays, bugprone-sizeof-expression)
};

template <class Item>
class InlineRoom<Item, 0> {
 public:
  Item* address() { return nullptr; }
};

[[noreturn, gnu::cold, gnu::noinline]] inline void fail_out_of_range(Int index, Int length) {
  throw Error("its ranks or arguments do not fit together: position " + std::to_string(index) +
              " is asked of a list of " + std::to_string(length));
}

template <class Iterator>
concept IsIterator = requires(Iterator position) { *++position; };

/// What does not depend on the type of the items, and so is compiled once.
class ListCore {
 public:
  Int length() const { return length_; }
  std::size_t size() const { return static_cast<std::size_t>(length_); }
  bool empty() const { return length_ == 0; }

 protected:
  Int checked(Int index) const {
    if (static_cast<std::size_t>(index) >= size()) fail_out_of_range(index, length_);
    return index;
  }

  Int checked_end(Int index) const { return index == length_ ? index : checked(index); }

  /// Room for at least `count` items. The capacity becomes that of the new room.
  void* allocate(Int count, Int item_size) {
    if (count < 0 || count > PTRDIFF_MAX / 2 / item_size) throw std::bad_alloc();
    const Int capacity = count > 2 * capacity_ ? count : 2 * capacity_;
    void* const room = ::operator new(static_cast<std::size_t>(capacity * item_size));
    capacity_ = capacity;
    return room;
  }

  Int length_ = 0, capacity_ = 0;
};

}  // namespace detail

/// A vector that checks its indices, and holds a few items without allocating.
template <class Item>
class List : public detail::ListCore {
 public:
  using value_type = Item;

  List() {
    items_ = room_.address();
    capacity_ = detail::kept_inline<Item>;
  }
  [[gnu::noinline]] List(std::initializer_list<Item> items) : List(items.begin(), items.end()) {}
  template <detail::IsIterator Iterator>
  List(Iterator first, Iterator last) : List() {
    if constexpr (std::is_convertible_v<Iterator, const Item*>) {
      append(first, last - first);
    } else {
      for (; first != last; ++first) emplace_back(*first);
    }
  }
  template <class Allocator>
  List(const std::vector<Item, Allocator>& items) : List(items.begin(), items.end()) {}

  [[gnu::noinline]] List(const List& other) : List() { append(other); }
  List(List&& other) noexcept : List() {
    length_ = other.length_;
    if (other.items_ != other.room_.address()) {
      items_ = other.items_;
      capacity_ = other.capacity_;
      other.items_ = other.room_.address();
      other.capacity_ = detail::kept_inline<Item>;
    } else if constexpr (detail::kept_inline<Item> > 0) {
      other.move_items_to(items_);
    }
    other.length_ = 0;
  }
  List& operator=(List other) noexcept {
    this->~List();
    return *new (this) List(static_cast<List&&>(other));
  }
  [[gnu::noinline]] ~List() {
    clear();
    if (items_ != room_.address()) ::operator delete(items_);
  }

  /// A list of `count` default values, such as zeros.
  static List of_length(Int count) {
    List made;
    made.extend_to(count);
    return made;
  }

  static List filled(Int count, const Item& item) {
    if (count < 0) detail::fail_out_of_range(count, 0);
    List made;
    made.reserve(count);
    const Item copy = item;  // NOLINT(performance-*): the compiler then knows that no store below changes it
    Item* const place = made.items_;
    for (Int i = 0; i < count; ++i) new (place + i) Item(copy);
    made.length_ = count;
    return made;
  }

  Item* data() { return items_; }
  const Item* data() const { return items_; }
  Item* begin() { return items_; }
  const Item* begin() const { return items_; }
  Item* end() { return items_ + length_; }
  const Item* end() const { return items_ + length_; }

  Item& operator[](Int index) { return items_[checked(index)]; }
  const Item& operator[](Int index) const { return items_[checked(index)]; }
  const Item& front() const { return (*this)[0]; }
  Item& back() { return (*this)[length_ - 1]; }
  const Item& back() const { return (*this)[length_ - 1]; }

  bool contains(const Item& item) const { return index_of(item) < length_; }

  /// The position of the first such item, or the list's length if there is none.
  Int index_of(const Item& item) const {
    Int index = 0;
    while (index < length_ && !(items_[index] == item)) ++index;
    return index;
  }

  // Changes in place

  void push_back(const Item& item) { push_back(Item(item)); }  // a copy first, since it may be one of ours

  void push_back(Item&& item) {
    if (length_ == capacity_) reallocate(length_ + 1);
    new (end()) Item(static_cast<Item&&>(item));
    ++length_;
  }

  template <class... Arguments>
  Item& emplace_back(Arguments&&... arguments) {
    push_back(Item(std::forward<Arguments>(arguments)...));
    return back();
  }

  void append(const List& more) {
    reserve(length_ + more.length_);  // first, since `more` may be this list
    append(more.items_, more.length_);
  }

  void append(const Item* more, Int count) {
    reserve(length_ + count);
    Item* const place = end();
    for (Int i = 0; i < count; ++i) {
      new (place + i) Item(more[i]);
      if constexpr (!std::is_trivially_copyable_v<Item>) ++length_;  // the next copy may throw
    }
    if constexpr (std::is_trivially_copyable_v<Item>) length_ += count;
  }

  void reserve(Int count) {
    if (static_cast<std::size_t>(count) > static_cast<std::size_t>(capacity_)) reallocate(count);
  }

  void pop_back() { truncate(length_ - 1); }
  void clear() noexcept {
    for (Int i = 0; i < length_; ++i) items_[i].~Item();
    length_ = 0;
  }

  /// Keeps the first `count`.
  void truncate(Int count) {
    for (Int i = checked_end(count); i < length_; ++i) items_[i].~Item();
    length_ = count;
  }

  /// Adds items of the default value until there are `count`.
  void extend_to(Int count) {
    if (count <= length_) return;
    reserve(count);
    Item* const place = items_;
    for (Int i = length_; i < count; ++i) new (place + i) Item();
    length_ = count;
  }

  template <class Condition>
  void erase_if(Condition is_unwanted) {
    Int kept = 0;
    for (Int i = 0; i < length_; ++i) {
      if (is_unwanted(items_[i])) continue;
      if (kept != i) items_[kept] = static_cast<Item&&>(items_[i]);
      ++kept;
    }
    truncate(kept);
  }

  // Changed copies

  List first(Int count) const { return {items_, items_ + checked_end(count)}; }
  List from(Int index) const { return {items_ + checked_end(index), items_ + length_}; }
  List last(Int count) const { return from(length_ - count); }
  List inserting(Int index, const Item& item) const { return first(index) + List{item} + from(index); }
  List dropping(Int index) const { return first(index) + from(index + 1); }

  List with(Int index, const Item& item) const {
    List changed = *this;
    changed[index] = item;
    return changed;
  }

  List reversed() const {
    List backwards;
    for (Int i = length_ - 1; i >= 0; --i) backwards.push_back(items_[i]);
    return backwards;
  }

  /// The items at `indices`, in that order.
  List picked(const List<Int>& indices) const {
    List chosen;
    chosen.reserve(indices.length());
    for (const Int index : indices) chosen.push_back((*this)[index]);
    return chosen;
  }

  friend List operator+(List front, const List& back) {
    front.append(back);
    return front;
  }

  friend bool operator==(const List& a, const List& b) {
    return a.length_ == b.length_ && a.first_difference(b) == a.length_;
  }

  /// As in a dictionary.
  friend bool operator<(const List& a, const List& b) {
    const Int index = a.first_difference(b);
    return index < b.length_ && (index == a.length_ || a[index] < b[index]);
  }

 private:
  Int first_difference(const List& other) const {
    Int index = 0;
    while (index < length_ && index < other.length_ && items_[index] == other[index]) ++index;
    return index;
  }

  [[gnu::noinline]] void reallocate(Int count) {
    Item* const items = static_cast<Item*>(allocate(count, sizeof(Item)));  // NOLINT(bugprone-sizeof-expression)
    move_items_to(items);
    if (items_ != room_.address()) ::operator delete(items_);
    items_ = items;
  }

  /// Leaves nothing to destroy behind.
  void move_items_to(Item* place) {
    Item* const from = items_;
    for (Int i = 0, count = length_; i < count; ++i) {
      new (place + i) Item(static_cast<Item&&>(from[i]));
      from[i].~Item();
    }
  }

  Item* items_ = nullptr;
  [[no_unique_address]] detail::InlineRoom<Item, detail::kept_inline<Item>> room_;
};

}  // namespace lowering
