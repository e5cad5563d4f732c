// A view of constant items. The order check reads thousands of these in constant expressions, where std::span and its
// iterators take several times as long.
#pragma once

#include <cstddef>

namespace lowering::detail {

template <class Item>
class Span {
 public:
  constexpr Span() = default;
  constexpr Span(const Item* first, std::size_t count) : first_(first), count_(count) {}

  template <class Container>
    requires requires(const Container& all, const Item* first) { first = all.data(); }
  constexpr Span(const Container& all) : first_(all.data()), count_(all.size()) {}

  constexpr const Item* data() const { return first_; }
  constexpr const Item* begin() const { return first_; }
  constexpr const Item* end() const { return first_ + count_; }
  constexpr std::size_t size() const { return count_; }
  constexpr bool empty() const { return count_ == 0; }
  constexpr const Item& operator[](std::size_t index) const { return first_[index]; }

 private:
  const Item* first_ = nullptr;
  std::size_t count_ = 0;
};

}  // namespace lowering::detail
