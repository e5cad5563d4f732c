// Gives numbers to orders of axes, and to the ways in which a site can see a tensor. Even a large graph has few of
// either, so what follows from each is worked out once.
#pragma once

#include <bitset>
#include <lowering/support/dictionary.hpp>

namespace lowering::detail {

using AxisSet = std::bitset<limits::rank>;

/// The groups' axes, one group after another.
inline Ints axes_in_order(const List<Ints>& groups, const Ints& order) {
  Ints axes;
  for (const Int group : order) axes.append(groups[group]);
  return axes;
}

/// What a site wants of a tensor.
struct Wish {
  Int layout;
  Int arrangement;  ///< what the layout amounts to in memory, where axes of size 1 do not count
};

class LayoutCatalog {
 public:
  static constexpr Int impossible = -1;

  Int number_of(const Ints& axes) {
    numbers_.insert(axes, numbers_.length());
    return *numbers_.find(axes);
  }

  Ints axes_of(Int number) const { return numbers_.begin()[number].key; }

  Int view_of(const List<Ints>& groups, AxisSet units) {
    Hash hash = units.to_ullong();
    for (const Ints& group : groups) hash = mixed(hash, static_cast<Int>(hash_of(group)));
    const Int known =
        view_index_.find(hash, [&](Int i) { return views_[i].units == units && views_[i].groups == groups; });
    if (known != HashIndex::absent) return known;
    view_index_.add(hash, views_.length());
    views_.push_back({groups, units});
    return views_.length() - 1;
  }

  /// What a site with its axes in that order wants of a tensor.
  Wish wish(Int view, Int order) {
    const Int key = view << 32 | order;
    if (const Wish* known = wishes_.find(key)) return *known;
    const Ints layout = axes_in_order(views_[view].groups, axes_of(order));
    const Wish wanted{number_of(layout), arrangement_of(layout, views_[view].units)};
    wishes_.insert(key, wanted);
    return wanted;
  }

  /// The order under which a site, which now has `order`, wants the tensor as `layout` has it in memory. It may be
  /// impossible.
  Int order_for(Int view, Int order, Int layout, bool last_stays) {
    if (wish(view, order).layout == layout) return order;
    const Ints key{view, order, layout, Int{last_stays}};
    if (const Int* known = orders_.find(key)) return *known;
    const Int fitted = number_of(views_[view].fitted(axes_of(order), axes_of(layout), last_stays));
    const bool fits = wish(view, fitted).arrangement == arrangement_of(axes_of(layout), views_[view].units);
    return orders_[key] = fits ? fitted : impossible;
  }

 private:
  struct View {
    List<Ints> groups;
    AxisSet units;

    /// The first axis of a group whose size is not 1; failing that, its first.
    Int leader_of(const Ints& group) const {
      for (const Int axis : group) {
        if (!units[static_cast<std::size_t>(axis)]) return axis;
      }
      return group[0];
    }

    Ints fitted(const Ints& order, const Ints& layout, bool last_stays) const {
      Ints place = order;
      Int latest = -1;
      for (const Int group : order) {  // an axis that the tensor lacks stays behind its neighbour
        if (!groups[group].empty()) latest = layout.index_of(leader_of(groups[group]));
        place[group] = latest;
      }
      if (last_stays) place.back() = layout.length();
      return order.picked(ascending_order(place.picked(order)));
    }
  };

  Int arrangement_of(Ints layout, AxisSet units) {
    layout.erase_if([&](Int axis) { return units.test(static_cast<std::size_t>(axis)); });
    return number_of(layout);
  }

  Dictionary<Ints, Int> numbers_;
  List<View> views_;
  HashIndex view_index_;
  Dictionary<Int, Wish> wishes_;  // by view and order
  Dictionary<Ints, Int> orders_;  // by the arguments of order_for()
};

}  // namespace lowering::detail
