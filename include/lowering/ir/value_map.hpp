// A table with an item for each value of a graph.
#pragma once

#include "node.hpp"

namespace lowering {

/// An item starts with its default value. References to items stay valid.
template <class Item>
class ValueMap {
 public:
  Item& operator[](Value value) {
    pages_.extend_to(value.id() / page_length + 1);
    List<Item>& page = pages_[value.id() / page_length];
    page.extend_to(page_length);
    return page[value.id() % page_length];
  }

  List<Item> of(const Values& values) {
    List<Item> found;
    for (const Value value : values) found.push_back((*this)[value]);
    return found;
  }

  void set(const Node& node, const List<Item>& results) {
    for (Int index = 0; index < results.length(); ++index) (*this)[node.result(index)] = results[index];
  }

 private:
  static constexpr Int page_length = 64;
  List<List<Item>> pages_;
};

}  // namespace lowering
