// Chooses an axis order for each site (an op) so that few bytes are transposed between them.
//
// A tensor pays its bytes for each order, beyond the first, in which its sites want it. One move offers every site in
// reach an alternative that fits some existing order, and a minimum cut decides which of them take it. With two layouts
// in play that is exact. With more, moves repeat while they pay, so the result is never worse than the start.
//
// A tangle of transposes can call for as many moves as it has tensors, each through the whole graph. So once the moves
// have used up a budget that grows with the graph, they stay local, which keeps the time linear.
#pragma once

#include <algorithm>
#include <optional>
#include <queue>

#include "demands.hpp"
#include "index_set.hpp"
#include "layout_sites.hpp"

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
  static constexpr Int free_offers = 1 << 16, most_crossings = 8, local_reach = 32;

  struct Member {
    Int site;
    const LayoutPort* port;
  };

  Wish wish_of(const LayoutPort& port, const Ints& order) const {
    return port.wish(order, tensors_[port.tensor()].is_unit);
  }

  Wish wish_for(Int tensor, const Ints& layout) const {
    Wish wish;
    for (const Int axis : layout) wish.append(axis, tensors_[tensor].is_unit);
    return wish;
  }

  List<Ints> layouts_of(Int tensor) const {
    List<Ints> layouts;
    for (const Member& member : members_[tensor]) {
      Ints layout = member.port->layout(sites_[member.site].order);
      if (!layouts.contains(layout)) layouts.push_back(std::move(layout));
    }
    return layouts;
  }

  /// Each layout beyond the first costs a reshape, and each arrangement a transpose.
  Int cost_of(Int tensor) const {
    List<Hash> layouts, arrangements;
    for (const auto& [site, port] : members_[tensor]) {
      const Wish wish = wish_of(*port, sites_[site].order);
      if (!layouts.contains(wish.layout)) layouts.push_back(wish.layout);
      if (!arrangements.contains(wish.arrangement)) arrangements.push_back(wish.arrangement);
    }
    if (layouts.empty()) return 0;
    return (arrangements.length() - 1) * tensors_[tensor].transpose_cost + layouts.length() - 1;
  }

  bool improve() {
    bool improved = false;
    tried_ = List<List<Hash>>::of_length(tensors_.length());
    for (Int tensor = 0; tensor < tensors_.length(); ++tensor) {
      if (cost_of(tensor) == 0) continue;
      for (const Ints& layout : layouts_of(tensor)) {
        if (tried_[tensor].contains(wish_for(tensor, layout).layout)) continue;
        improved = try_move(spread(tensor, layout)) || improved;
      }
    }
    return improved;
  }

  /// The order under which a site wants a tensor as `layout` has it in memory, if there is one.
  std::optional<Ints> order_for(const Member& member, const Ints& layout) const {
    const LayoutSite& site = sites_[member.site];
    const Int tensor = member.port->tensor();
    const Wish wanted = wish_for(tensor, layout);
    if (wish_of(*member.port, site.order).layout == wanted.layout) return site.order;
    Ints place = site.order;
    Int latest = -1;
    for (const Int group : site.order) {  // an axis that the tensor lacks stays behind its neighbour
      const Int leader = member.port->leader_of(group, tensors_[tensor].is_unit);
      if (leader >= 0) latest = layout.index_of(leader);
      place[group] = latest;
    }
    if (site.last_stays) place.back() = layout.length();
    Ints order = site.order.picked(ascending_order(place.picked(site.order)));
    if (wish_of(*member.port, order).arrangement != wanted.arrangement) return std::nullopt;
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
    const Int budget = free_offers + most_crossings * sites_.length();
    const Int reach = sites_offered_ < budget ? sites_.length() : local_reach;
    for (pending.emplace(0, seed); !pending.empty() && offered_.members().length() <= reach;) {
      const Int tensor = pending.top().second;
      pending.pop();
      const Ints its_layout = wanted[reached_.place_of(tensor)];
      tried_[tensor].push_back(wish_for(tensor, its_layout).layout);
      for (const Member& member : members_[tensor]) {
        if (!offer(member, its_layout)) continue;
        for (const LayoutPort& port : sites_[member.site].ports) {
          if (!reached_.insert(port.tensor())) continue;
          wanted.push_back(port.layout(offers_[member.site]));
          pending.emplace(tensors_[port.tensor()].transpose_cost, port.tensor());
        }
      }
    }
    sites_offered_ += offered_.members().length();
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

  Int vertex_of(Int site) const { return MinCut::first_vertex + offered_.place_of(site); }

  void charge_tensor(MinCut& cut, Int tensor) {
    for (const auto& [site, port] : members_[tensor]) {
      const Wish now = wish_of(*port, sites_[site].order);
      const Wish then = offered_.contains(site) ? wish_of(*port, offers_[site]) : now;
      layouts_.add(vertex_of(site), now.layout, then.layout);
      arrangements_.add(vertex_of(site), now.arrangement, then.arrangement);
    }
    layouts_.charge(cut, 1);
    arrangements_.charge(cut, tensors_[tensor].transpose_cost);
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
  Int sites_offered_ = 0;
  List<LayoutTensor> tensors_;
  List<LayoutSite> sites_;
  List<List<Member>> members_;  // by tensor
  List<List<Hash>> tried_;      // by tensor: the layouts that a move of this round has carried through it

  // The state of one move. It is kept, so that a small move in a large graph costs little.
  List<Ints> offers_;               // by site
  IndexSet offered_, grouped_;      // sites
  Demands layouts_, arrangements_;  // of one tensor
  IndexSet reached_;                // tensors
};

}  // namespace lowering::detail
