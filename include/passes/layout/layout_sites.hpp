// The layout problem as data: tensors, and the sites (ops) that read or write them in some order of their axes.
#pragma once

#include "../../lowering/ir/ints.hpp"

namespace lowering::detail {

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
  Ints group(Int index) const { return {axes_.begin() + start_of(index), axes_.begin() + ends_[index]}; }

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
