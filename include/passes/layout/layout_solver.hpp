// Chooses an axis order for each site (an op) so that few bytes are transposed between them.
//
// A tensor pays its bytes for each order, beyond the first, in which its sites want it. One move offers every site in
// reach an alternative that fits some existing order, and a minimum cut decides which of them take it. With two layouts
// in play that is exact. With more, moves repeat while they pay, so the result is never worse than the start.
#pragma once

#include <algorithm>
#include <optional>
#include <queue>

#include "index_set.hpp"
#include "layout_sites.hpp"
#include "min_cut.hpp"

namespace lowering::detail {

class LayoutSolver {
 public:
  /// If `thrifty`, a move that adds transposes must halve their bytes. Each is an operator that delegates must
  /// schedule.
  LayoutSolver(List<LayoutTensor> tensors, List<LayoutSite> sites, bool thrifty = false)
      : thrifty_(thrifty),
        tensors_(std::move(tensors)),
        sites_(std::move(sites)),
        members_(List<List<Member>>::filled(tensors_.length(), {})),
        offers_(List<Ints>::filled(sites_.length(), {})),
        offered_(sites_.length()),
        grouped_(sites_.length()),
        reached_(tensors_.length()) {
    for (Int site = 0; site < sites_.length(); ++site) {
      for (const LayoutPort& port : sites_[site].ports) members_[port.tensor()].push_back({site, &port});
    }
  }

  const Ints& order_of(Int site) const { return sites_[site].order; }

  Int total_cost() const {
    Int total = 0;
    for (Int tensor = 0; tensor < tensors_.length(); ++tensor) total += cost_of(tensor);
    return total;
  }

  void solve() {
    constexpr Int most_rounds = 8;
    for (Int round = 0; round < most_rounds && improve(); ++round) {
    }
  }

 private:
  struct Member {
    Int site;
    const LayoutPort* port;
  };

  /// What a layout amounts to in memory.
  Ints in_memory(Int tensor, const Ints& layout) const {
    Ints axes;
    for (const Int axis : layout) {
      if (tensors_[tensor].is_unit[axis] == 0) axes.push_back(axis);
    }
    return axes;
  }

  List<Ints> layouts_of(Int tensor) const {
    List<Ints> layouts;
    for (const Member& member : members_[tensor]) {
      Ints layout = member.port->layout(sites_[member.site].order);
      if (!layouts.contains(layout)) layouts.push_back(std::move(layout));
    }
    return layouts;
  }

  Int cost_of(Int tensor) const {
    const List<Ints> layouts = layouts_of(tensor);
    if (layouts.size() <= 1) return 0;
    Int copies = 0;
    for (Int i = 0; i < layouts.length(); ++i) {
      const auto is_alike = [&](const Ints& other) {
        return in_memory(tensor, other) == in_memory(tensor, layouts[i]);
      };
      if (std::none_of(layouts.begin(), layouts.begin() + i, is_alike)) ++copies;
    }
    return (copies - 1) * tensors_[tensor].transpose_cost + layouts.length() - 1;
  }

  /// Distinct for the layouts of up to 12 axes. Beyond that, a clash costs only a move that is not tried.
  static Int number_of(const Ints& layout) {
    Int number = 0;
    for (const Int axis : layout) number = (number * 13 + axis) % (Int{1} << 56);
    return number;
  }

  bool improve() {
    bool improved = false;
    tried_ = List<Ints>::of_length(tensors_.length());
    for (Int tensor = 0; tensor < tensors_.length(); ++tensor) {
      const List<Ints> layouts = layouts_of(tensor);
      if (layouts.size() <= 1) continue;
      for (const Ints& layout : layouts) {
        if (!tried_[tensor].contains(number_of(layout))) improved = try_move(spread(tensor, layout)) || improved;
      }
    }
    return improved;
  }

  /// The order under which a site wants a tensor as `layout` has it in memory, if there is one.
  std::optional<Ints> order_for(const Member& member, const Ints& layout) const {
    const LayoutSite& site = sites_[member.site];
    const Int tensor = member.port->tensor();
    if (member.port->layout(site.order) == layout) return site.order;
    Ints place = site.order;
    Int latest = -1;
    for (const Int group : site.order) {  // an axis that the tensor lacks stays behind its neighbour
      const Ints axes = member.port->group(group);
      if (!axes.empty()) latest = layout.index_of((in_memory(tensor, axes) + axes)[0]);
      place[group] = latest;
    }
    if (site.last_stays) place.back() = layout.length();
    const Ints order = site.order.picked(ascending_order(place.picked(site.order)));
    if (in_memory(tensor, member.port->layout(order)) != in_memory(tensor, layout)) return std::nullopt;
    return order;
  }

  /// Carries a layout from site to site, up to those that are fixed. Large tensors have their say first.
  /// It goes on past sites that have it already, so that one move serves a whole region, however many transposes it
  /// has.
  /// Returns the sites whose entry in `offers_` differs from their order.
  Ints spread(Int seed, const Ints& layout) {
    offered_.clear();
    reached_.clear();
    List<Ints> wanted{layout};  // by place among the tensors reached
    reached_.insert(seed);
    std::priority_queue<std::pair<Int, Int>> pending;
    for (pending.emplace(0, seed); !pending.empty();) {
      const Int tensor = pending.top().second;
      pending.pop();
      const Ints its_layout = wanted[reached_.place_of(tensor)];
      tried_[tensor].push_back(number_of(its_layout));
      for (const Member& member : members_[tensor]) {
        if (!offer(member, its_layout)) continue;
        for (const LayoutPort& port : sites_[member.site].ports) {
          if (!reached_.insert(port.tensor())) continue;
          wanted.push_back(port.layout(offers_[member.site]));
          pending.emplace(tensors_[port.tensor()].transpose_cost, port.tensor());
        }
      }
    }
    Ints changing = offered_.members();
    changing.erase_if([&](Int site) { return offers_[site] == sites_[site].order; });
    return changing;
  }

  /// False if the site has an offer already, or cannot have the tensor so.
  bool offer(const Member& member, const Ints& layout) {
    if (sites_[member.site].is_fixed || offered_.contains(member.site)) return false;
    const std::optional<Ints> order = order_for(member, layout);
    if (order) offers_[member.site] = *order;
    return order && offered_.insert(member.site);
  }

  /// Who wants one layout of one tensor.
  struct Demand {
    Ints layout;
    bool is_certain = false;
    Ints if_they_stay = {}, if_they_move = {};  // vertices
  };

  static Demand& demand_for(List<Demand>& demands, const Ints& layout) {
    for (Demand& demand : demands) {
      if (demand.layout == layout) return demand;
    }
    return demands.emplace_back(Demand{layout});
  }

  /// A site that takes its offer is on the sink's side. A helper vertex charges a layout once, however many want it.
  static void charge(MinCut& cut, const Demand& demand, Int cost) {
    if (demand.is_certain) return;
    const Ints &stayers = demand.if_they_stay, &movers = demand.if_they_move;
    if (!stayers.empty()) {
      const Int staying = stayers.size() == 1 ? stayers[0] : cut.add_vertex();
      cut.add_edge(staying, MinCut::sink, cost);
      for (const Int vertex : stayers) cut.add_edge(vertex, staying, MinCut::unbounded);
    }
    if (!movers.empty()) {
      const Int moving = movers.size() == 1 ? movers[0] : cut.add_vertex();
      cut.add_edge(MinCut::source, moving, cost);
      for (const Int vertex : movers) cut.add_edge(moving, vertex, MinCut::unbounded);
    }
  }

  Int vertex_of(Int site) const { return MinCut::first_vertex + offered_.place_of(site); }

  /// Each layout costs a reshape, and each arrangement in memory a transpose.
  void charge_tensor(MinCut& cut, Int tensor) {
    const auto note = [&](List<Demand>& demands, Int site, const Ints& now, const Ints& then) {
      if (now == then) {
        demand_for(demands, now).is_certain = true;
      } else {
        demand_for(demands, now).if_they_stay.push_back(vertex_of(site));
        demand_for(demands, then).if_they_move.push_back(vertex_of(site));
      }
    };
    layouts_.clear();
    arrangements_.clear();
    for (const auto& [site, port] : members_[tensor]) {
      const Ints now = port->layout(sites_[site].order);
      const Ints then = offered_.contains(site) ? port->layout(offers_[site]) : now;
      note(layouts_, site, now, then);
      note(arrangements_, site, in_memory(tensor, now), in_memory(tensor, then));
    }
    for (const Demand& demand : layouts_) charge(cut, demand, 1);
    for (const Demand& demand : arrangements_) charge(cut, demand, tensors_[tensor].transpose_cost);
  }

  bool pays(const Ints& tensors, const Ints& before, const Ints& after) const {
    Int saved = 0, spent = 0, added_transposes = 0;
    for (Int i = 0; i < tensors.length(); ++i) {
      const Int each = tensors_[tensors[i]].transpose_cost;
      (after[i] < before[i] ? saved : spent) += std::abs(after[i] - before[i]);
      added_transposes += after[i] / each - before[i] / each;
    }
    return saved > (thrifty_ && added_transposes > 0 ? 2 * spent : spent);
  }

  /// The offered sites that hang together with `first` by shared tensors. Those tensors are left in `reached_`.
  Ints region_around(Int first) {
    reached_.clear();
    Ints region{first};
    for (Int next = 0; next < region.length(); ++next) {
      for (const LayoutPort& port : sites_[region[next]].ports) {
        if (!reached_.insert(port.tensor())) continue;
        for (const Member& member : members_[port.tensor()]) {
          if (offered_.contains(member.site) && grouped_.insert(member.site)) region.push_back(member.site);
        }
      }
    }
    return region;
  }

  bool accept_if_it_pays(const Ints& region, const Ints& tensors) {
    const auto costs = [&] {
      Ints each;
      for (const Int tensor : tensors) each.push_back(cost_of(tensor));
      return each;
    };
    const auto swap_orders = [&] {
      for (const Int site : region) std::swap(sites_[site].order, offers_[site]);
    };
    const Ints before = costs();
    swap_orders();
    if (pays(tensors, before, costs())) return true;
    swap_orders();
    return false;
  }

  void offer_only(const Ints& sites) {
    offered_.clear();
    for (const Int site : sites) offered_.insert(site);
  }

  /// Those of `sites` that the cheapest cut moves.
  Ints takers_among(Ints sites) {
    offer_only(sites);
    MinCut cut(sites.length());
    reached_.clear();
    for (const Int site : sites) {
      for (const LayoutPort& port : sites_[site].ports) {
        if (reached_.insert(port.tensor())) charge_tensor(cut, port.tensor());
      }
    }
    cut.solve();
    sites.erase_if([&](Int site) { return !cut.on_sink_side(vertex_of(site)); });
    return sites;
  }

  bool try_move(const Ints& sites) {
    offer_only(takers_among(sites));
    grouped_.clear();
    bool improved = false;
    for (const Int site : offered_.members()) {
      if (!grouped_.insert(site)) continue;
      const Ints region = region_around(site);
      improved = accept_if_it_pays(region, reached_.members()) || improved;
    }
    return improved;
  }

  bool thrifty_;
  List<LayoutTensor> tensors_;
  List<LayoutSite> sites_;
  List<List<Member>> members_;  // by tensor
  List<Ints> tried_;            // by tensor: the layouts that a move of this round has carried through it

  // The state of one move. It is kept, so that a small move in a large graph costs little.
  List<Ints> offers_;                    // by site
  IndexSet offered_, grouped_;           // sites
  List<Demand> layouts_, arrangements_;  // of one tensor
  IndexSet reached_;                     // tensors
};

}  // namespace lowering::detail
