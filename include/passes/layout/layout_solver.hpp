// Chooses an axis order for each site (an op) so that few bytes are transposed between them.
//
// A tensor pays its bytes for each order, beyond the first, in which its sites want it. One move offers every site in
// reach an alternative that fits some existing order, and a minimum cut decides which of them take it. With two layouts
// in play that is exact. With more, moves repeat while they pay, so the result is never worse than the start.
#pragma once

#include <map>
#include <optional>
#include <queue>
#include <set>

#include "min_cut.hpp"

namespace lowering::detail {

/// How a site sees a tensor: for each of the site's axes, the tensor's axes that move with it.
struct LayoutPort {
  Int tensor;
  List<Ints> groups;

  Ints layout(const Ints& order) const {
    Ints axes;
    for (const Int group : order) axes.insert(axes.end(), groups[group].begin(), groups[group].end());
    return axes;
  }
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

class LayoutSolver {
 public:
  /// If `thrifty`, a move that adds transposes must halve their bytes. Each is an operator that delegates must
  /// schedule.
  LayoutSolver(List<LayoutTensor> tensors, List<LayoutSite> sites, bool thrifty = false)
      : thrifty_(thrifty),
        tensors_(std::move(tensors)),
        sites_(std::move(sites)),
        members_(List<List<Member>>::filled(tensors_.length(), {})) {
    for (Int site = 0; site < sites_.length(); ++site) {
      for (const LayoutPort& port : sites_[site].ports) members_[port.tensor].push_back({site, &port});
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

  using Offers = std::map<Int, Ints>;  // by site
  using Seed = std::pair<Int, Ints>;   // a tensor and a layout

  /// What a layout amounts to in memory.
  Ints in_memory(Int tensor, Ints layout) const {
    std::erase_if(layout, [&](Int axis) { return tensors_[tensor].is_unit[axis] != 0; });
    return layout;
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
    std::set<Ints> copies;
    for (const Ints& layout : layouts) copies.insert(in_memory(tensor, layout));
    return (std::ssize(copies) - 1) * tensors_[tensor].transpose_cost + layouts.length() - 1;
  }

  bool improve() {
    bool improved = false;
    tried_.clear();
    for (Int tensor = 0; tensor < tensors_.length(); ++tensor) {
      const List<Ints> layouts = layouts_of(tensor);
      for (const Ints& layout : layouts.size() > 1 ? layouts : List<Ints>{}) {
        if (!tried_.contains({tensor, layout})) improved = try_move(spread({tensor, layout})) || improved;
      }
    }
    return improved;
  }

  /// The order under which a site wants a tensor as `layout` has it in memory, if there is one.
  std::optional<Ints> order_for(const Member& member, const Ints& layout) const {
    const LayoutSite& site = sites_[member.site];
    const Int tensor = member.port->tensor;
    Ints place = site.order;
    Int latest = -1;
    for (const Int group : site.order) {  // an axis that the tensor lacks stays behind its neighbour
      const Ints& axes = member.port->groups[group];
      if (!axes.empty()) latest = layout.index_of((in_memory(tensor, axes) + axes)[0]);
      place[group] = latest;
    }
    if (site.last_stays) place.back() = layout.length();
    Ints order = site.order;
    std::stable_sort(order.begin(), order.end(), [&](Int a, Int b) { return place[a] < place[b]; });
    if (in_memory(tensor, member.port->layout(order)) != in_memory(tensor, layout)) return std::nullopt;
    return order;
  }

  /// Carries a layout from site to site, up to those that are fixed. Large tensors have their say first.
  /// It goes on past sites that have it already, so that one move serves a whole region, however many transposes it
  /// has.
  Offers spread(const Seed& seed) {
    Offers offers;
    std::map<Int, Ints> wanted{seed};
    std::priority_queue<std::pair<Int, Int>> pending;
    for (pending.emplace(0, seed.first); !pending.empty();) {
      const Int tensor = pending.top().second;
      pending.pop();
      tried_.emplace(tensor, wanted[tensor]);
      for (const Member& member : members_[tensor]) {
        const LayoutSite& site = sites_[member.site];
        if (site.is_fixed || offers.contains(member.site)) continue;
        const std::optional<Ints> order = order_for(member, wanted[tensor]);
        if (!order) continue;
        offers[member.site] = *order;
        for (const LayoutPort& port : site.ports) {
          if (wanted.emplace(port.tensor, port.layout(*order)).second)
            pending.emplace(tensors_[port.tensor].transpose_cost, port.tensor);
        }
      }
    }
    std::erase_if(offers, [&](const auto& offer) { return offer.second == sites_[offer.first].order; });
    return offers;
  }

  /// Who wants one layout of one tensor.
  struct Demand {
    bool is_certain = false;
    Ints if_they_stay, if_they_move;  // vertices
  };

  /// A site that takes its offer is on the sink's side. A helper vertex charges a layout once, however many want it.
  static void charge(MinCut& cut, const Demand& demand, Int cost) {
    if (demand.is_certain) return;
    const Int staying = cut.add_vertex();
    cut.add_edge(staying, MinCut::sink, cost);
    for (const Int vertex : demand.if_they_stay) cut.add_edge(vertex, staying, MinCut::unbounded);
    const Int moving = cut.add_vertex();
    cut.add_edge(MinCut::source, moving, cost);
    for (const Int vertex : demand.if_they_move) cut.add_edge(moving, vertex, MinCut::unbounded);
  }

  void charge_tensor(MinCut& cut, Int tensor, const Offers& offers, const std::map<Int, Int>& vertices) const {
    for (const bool by_memory : {true, false}) {
      std::map<Ints, Demand> demands;
      for (const Member& member : members_[tensor]) {
        const auto layout = [&](const Ints& order) {
          return by_memory ? in_memory(tensor, member.port->layout(order)) : member.port->layout(order);
        };
        const Ints now = layout(sites_[member.site].order);
        const Ints then = offers.contains(member.site) ? layout(offers.at(member.site)) : now;
        if (now == then) {
          demands[now].is_certain = true;
        } else {
          demands[now].if_they_stay.push_back(vertices.at(member.site));
          demands[then].if_they_move.push_back(vertices.at(member.site));
        }
      }
      for (const auto& [layout, demand] : demands) charge(cut, demand, by_memory ? tensors_[tensor].transpose_cost : 1);
    }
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

  std::set<Int> tensors_of(const Offers& offers) const {
    std::set<Int> tensors;
    for (const auto& [site, order] : offers) {
      for (const LayoutPort& port : sites_[site].ports) tensors.insert(port.tensor);
    }
    return tensors;
  }

  /// Takes out of `offers` some that hang together by shared tensors, and share none with the rest.
  Offers split_off_region(Offers& offers) const {
    Offers region;
    std::set<Int> seen;
    for (Ints pending{offers.begin()->first}; !pending.empty();) {
      const Int site = pending.back();
      pending.pop_back();
      if (!region.insert(offers.extract(site)).inserted) continue;
      for (const LayoutPort& port : sites_[site].ports) {
        if (!seen.insert(port.tensor).second) continue;
        for (const Member& member : members_[port.tensor]) pending.push_back(member.site);
      }
    }
    return region;
  }

  bool accept_if_it_pays(Offers region) {
    const std::set<Int> touched = tensors_of(region);
    const auto costs = [&] {
      Ints each;
      for (const Int tensor : touched) each.push_back(cost_of(tensor));
      return each;
    };
    const auto swap_orders = [&] {
      for (auto& [site, order] : region) std::swap(sites_[site].order, order);
    };
    const Ints before = costs();
    swap_orders();
    if (pays({touched.begin(), touched.end()}, before, costs())) return true;
    swap_orders();
    return false;
  }

  bool try_move(Offers offers) {
    MinCut cut;
    std::map<Int, Int> vertices;
    for (const auto& [site, order] : offers) vertices[site] = cut.add_vertex();
    for (const Int tensor : tensors_of(offers)) charge_tensor(cut, tensor, offers, vertices);
    cut.solve();
    std::erase_if(offers, [&](const auto& offer) { return !cut.on_sink_side(vertices[offer.first]); });
    bool improved = false;
    while (!offers.empty()) improved = accept_if_it_pays(split_off_region(offers)) || improved;
    return improved;
  }

  bool thrifty_;
  List<LayoutTensor> tensors_;
  List<LayoutSite> sites_;
  List<List<Member>> members_;  // by tensor
  std::set<Seed> tried_;
};

}  // namespace lowering::detail
