// The layout problem as data: tensors, and the sites (ops) that read or write them in some order of their axes.
#pragma once

#include <span>

#include "layout_catalog.hpp"

namespace lowering::detail {

struct LayoutTensor {
  AxisSet units;  ///< moving such an axis costs only a reshape
  Int transpose_cost;
};

class LayoutSites {
 public:
  struct Port {
    Int tensor, site;
    Int view;  ///< in the catalog
  };

  struct Site {
    Int order;  ///< of its axes, in the catalog
    bool is_fixed, last_stays;
    Int first_port, port_count;
  };

  Int add_tensor(const LayoutTensor& tensor) {
    tensors_.push_back(tensor);
    return tensors_.length() - 1;
  }

  Int add_site(const Ints& order, bool is_fixed, bool last_stays = false) {
    sites_.push_back({catalog_.number_of(order), is_fixed, last_stays, ports_.length(), 0});
    return sites_.length() - 1;
  }

  /// To the latest site. `groups` has, for each of the site's axes, the tensor's axes that move with it.
  void add_port(Int tensor, const List<Ints>& groups) {
    ports_.push_back({tensor, sites_.length() - 1, catalog_.view_of(groups, tensors_[tensor].units)});
    ++sites_.back().port_count;
  }

  const List<LayoutTensor>& tensors() const { return tensors_; }
  const List<Port>& ports() const { return ports_; }
  Int site_count() const { return sites_.length(); }
  Site& site(Int index) { return sites_[index]; }
  LayoutCatalog& catalog() { return catalog_; }

  std::span<const Port> ports_of(Int site) const {
    return {ports_.data() + sites_[site].first_port, static_cast<std::size_t>(sites_[site].port_count)};
  }

 private:
  LayoutCatalog catalog_;
  List<LayoutTensor> tensors_;
  List<Site> sites_;
  List<Port> ports_;
};

}  // namespace lowering::detail
