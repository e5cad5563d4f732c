// A set of small numbers, for work that touches a few items of a large graph many times over.
#pragma once

#include <lowering/support/ints.hpp>

namespace lowering::detail {

/// Distinct numbers below a limit, in the order of their arrival. Emptying it costs only what it held.
class IndexSet {
 public:
  explicit IndexSet(Int limit) : places_(Ints::filled(limit, absent)) {}

  bool contains(Int index) const { return places_[index] != absent; }
  Int place_of(Int index) const { return places_[index]; }
  const Ints& members() const { return members_; }

  /// False if it was there.
  bool insert(Int index) {
    if (contains(index)) return false;
    places_[index] = members_.length();
    members_.push_back(index);
    return true;
  }

  void clear() {
    for (const Int index : members_) places_[index] = absent;
    members_.clear();
  }

 private:
  static constexpr Int absent = -1;
  Ints places_, members_;
};

}  // namespace lowering::detail
