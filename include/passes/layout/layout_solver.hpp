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
#include <queue>

#include "demands.hpp"
#include "index_set.hpp"
#include "layout_sites.hpp"

namespace lowering::detail {

class LayoutSolver {
 public:
  /// With `thrifty`, a move that adds transposes must halve their bytes, since each is one more operator to schedule.
  explicit LayoutSolver(LayoutSites sites, bool thrifty = false)
      : thrifty_(thrifty),
        sites_(std::move(sites)),
        members_(List<Ints>::of_length(tensor_count())),
        offers_(Ints::of_length(sites_.site_count())),
        offered_(sites_.site_count()),
        grouped_(sites_.site_count()),
        reached_(tensor_count()) {
    for (Int port = 0; port < sites_.ports().length(); ++port) members_[sites_.ports()[port].tensor].push_back(port);
  }

  Ints order_of(Int site) { return sites_.catalog().axes_of(sites_.site(site).order); }

  Int total_cost() {
    Int total = 0;
    for (Int tensor = 0; tensor < tensor_count(); ++tensor) total += cost_of(tensor);
    return total;
  }

  void solve() {
    constexpr Int most_rounds = 8;
    for (Int round = 0; round < most_rounds && improve(); ++round) {
    }
  }

 private:
  static constexpr Int free_offers = 1 << 16, most_crossings = 8, local_reach = 32;

  using Port = LayoutSites::Port;

  Int tensor_count() const { return sites_.tensors().length(); }
  Int transpose_cost(Int tensor) const { return sites_.tensors()[tensor].transpose_cost; }

  Wish present_wish(const Port& port) { return sites_.catalog().wish(port.view, sites_.site(port.site).order); }
  Wish offered_wish(const Port& port) { return sites_.catalog().wish(port.view, offers_[port.site]); }

  struct Wishes {
    Ints layouts, arrangements;  // the distinct ones
  };

  Wishes wishes_for(Int tensor) {
    Wishes all;
    for (const Int member : members_[tensor]) {
      const Wish wish = present_wish(sites_.ports()[member]);
      if (!all.layouts.contains(wish.layout)) all.layouts.push_back(wish.layout);
      if (!all.arrangements.contains(wish.arrangement)) all.arrangements.push_back(wish.arrangement);
    }
    return all;
  }

  /// Each layout beyond the first costs a reshape, and each arrangement a transpose.
  Int cost_of(Int tensor) {
    const auto [layouts, arrangements] = wishes_for(tensor);
    return layouts.empty() ? 0 : (arrangements.length() - 1) * transpose_cost(tensor) + layouts.length() - 1;
  }

  bool improve() {
    bool improved = false;
    tried_.extend_to(tensor_count());
    for (Ints& layouts : tried_) layouts.clear();
    for (Int tensor = 0; tensor < tensor_count(); ++tensor) {
      const Ints layouts = wishes_for(tensor).layouts;
      if (layouts.length() < 2) continue;
      for (const Int layout : layouts) {
        if (!tried_[tensor].contains(layout)) improved = try_move(spread(tensor, layout)) || improved;
      }
    }
    return improved;
  }

  /// Carries a layout from site to site, up to those that are fixed. Large tensors have their say first.
  /// It goes on past sites that have it already, so that one move serves a whole region, however many transposes it
  /// has.
  /// Returns the sites whose entry in `offers_` differs from their order.
  Ints spread(Int seed, Int layout) {
    offered_.clear();
    reached_.clear();
    Ints wanted{layout};  // by place among the tensors reached
    reached_.insert(seed);
    std::priority_queue<std::pair<Int, Int>> pending;
    const Int budget = free_offers + most_crossings * sites_.site_count();
    const Int reach = sites_offered_ < budget ? sites_.site_count() : local_reach;
    for (pending.emplace(0, seed); !pending.empty() && offered_.members().length() <= reach;) {
      const Int tensor = pending.top().second;
      pending.pop();
      const Int its_layout = wanted[reached_.place_of(tensor)];
      tried_[tensor].push_back(its_layout);
      for (const Int member : members_[tensor]) {
        if (!offer(sites_.ports()[member], its_layout)) continue;
        for (const Port& port : sites_.ports_of(sites_.ports()[member].site)) {
          if (!reached_.insert(port.tensor)) continue;
          wanted.push_back(offered_wish(port).layout);
          pending.emplace(transpose_cost(port.tensor), port.tensor);
        }
      }
    }
    sites_offered_ += offered_.members().length();
    Ints changing = offered_.members();
    changing.erase_if([&](Int site) { return offers_[site] == sites_.site(site).order; });
    return changing;
  }

  /// False if the site has an offer already, or cannot have the tensor so.
  bool offer(const Port& port, Int layout) {
    const LayoutSites::Site& site = sites_.site(port.site);
    if (site.is_fixed || offered_.contains(port.site)) return false;
    offers_[port.site] = sites_.catalog().order_for(port.view, site.order, layout, site.last_stays);
    return offers_[port.site] != LayoutCatalog::impossible && offered_.insert(port.site);
  }

  Int vertex_of(Int site) const { return MinCut::first_vertex + offered_.place_of(site); }

  void charge_tensor(MinCut& cut, Int tensor) {
    for (const Int member : members_[tensor]) {
      const Port& port = sites_.ports()[member];
      const Wish now = present_wish(port), then = offered_.contains(port.site) ? offered_wish(port) : now;
      layouts_.add(vertex_of(port.site), now.layout, then.layout);
      arrangements_.add(vertex_of(port.site), now.arrangement, then.arrangement);
    }
    layouts_.charge(cut, 1);
    arrangements_.charge(cut, transpose_cost(tensor));
  }

  bool pays(const Ints& tensors, const Ints& before, const Ints& after) const {
    Int saved = 0, spent = 0, added_transposes = 0;
    for (Int i = 0; i < tensors.length(); ++i) {
      const Int each = transpose_cost(tensors[i]);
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
      for (const Port& port : sites_.ports_of(region[next])) {
        if (!reached_.insert(port.tensor)) continue;
        for (const Int member : members_[port.tensor]) {
          const Int site = sites_.ports()[member].site;
          if (offered_.contains(site) && grouped_.insert(site)) region.push_back(site);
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
      for (const Int site : region) std::swap(sites_.site(site).order, offers_[site]);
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
      for (const Port& port : sites_.ports_of(site)) {
        if (reached_.insert(port.tensor)) charge_tensor(cut, port.tensor);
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
  LayoutSites sites_;
  List<Ints> members_;  // by tensor: its ports
  List<Ints> tried_;    // by tensor: the layouts that a move of this round has carried through it

  // The state of one move. It is kept, so that a small move in a large graph costs little.
  Ints offers_;                     // by site
  IndexSet offered_, grouped_;      // sites
  Demands layouts_, arrangements_;  // of one tensor
  IndexSet reached_;                // tensors
};

}  // namespace lowering::detail
