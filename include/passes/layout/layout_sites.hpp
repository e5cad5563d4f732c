// The layout problem as data: tensors, and the sites (ops) that read or write them in some order of their axes.
#pragma once

#include "../../lowering/support/dictionary.hpp"

namespace lowering::detail {

/// What a site wants of a tensor, as hashes. A clash could cost a transpose, but never a value.
struct Wish {
  Hash layout = 0;
  Hash arrangement = 0;  ///< what the layout amounts to in memory, where axes of size 1 do not count

  void append(Int axis, const List<char>& is_unit) {
    layout = mixed(layout, axis + 1);
    if (is_unit[axis] == 0) arrangement = mixed(arrangement, axis + 1);
  }
};

/// How a site sees a tensor: for each of the site's axes, the tensor's axes that move with it.
class LayoutPort {
 public:
  LayoutPort(Int tensor, const List<Ints>& groups) : tensor_(tensor) {
    for (const Ints& group : groups) {
      axes_.append(group);
      ends_.push_back(axes_.length());
    }
  }

  Int tensor() const { return tensor_; }
  /// The first axis of a group whose size is not 1; failing that, its first; failing that, -1.
  Int leader_of(Int group, const List<char>& is_unit) const {
    for (Int i = start_of(group); i < ends_[group]; ++i) {
      if (is_unit[axes_[i]] == 0) return axes_[i];
    }
    return start_of(group) < ends_[group] ? axes_[start_of(group)] : -1;
  }

  Wish wish(const Ints& order, const List<char>& is_unit) const {
    Wish wanted;
    for (const Int index : order) {
      for (Int i = start_of(index); i < ends_[index]; ++i) wanted.append(axes_[i], is_unit);
    }
    return wanted;
  }

  Ints layout(const Ints& order) const {
    Ints axes;
    for (const Int index : order) {
      for (Int i = start_of(index); i < ends_[index]; ++i) axes.push_back(axes_[i]);
    }
    return axes;
  }

 private:
  Int start_of(Int index) const { return index == 0 ? 0 : ends_[index - 1]; }

  Int tensor_;
  Ints axes_, ends_;  // the groups one after another, and where each ends
};

struct LayoutSite {
  List<LayoutPort> ports;
  Ints order;  ///< of its axes
  bool is_fixed = false;
  bool last_stays = false;
};

struct LayoutTensor {
  List<char> is_unit;  ///< by axis. Moving such an axis costs only a reshape.
  Int transpose_cost;
};

}  // namespace lowering::detail
