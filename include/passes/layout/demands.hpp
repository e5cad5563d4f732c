// Turns what the sites around one tensor want into edges of a cut. A site that takes its offer is on the sink's side.
#pragma once

#include "../../lowering/support/dictionary.hpp"
#include "min_cut.hpp"

namespace lowering::detail {

class Demands {
 public:
  /// The site at `vertex` wants one thing if it stays, and one if it moves.
  void add(Int vertex, Hash if_it_stays, Hash if_it_moves) {
    if (if_it_stays == if_it_moves) {
      demand_for(if_it_stays).is_certain = true;
    } else {
      demand_for(if_it_stays).stayers.push_back(vertex);
      demand_for(if_it_moves).movers.push_back(vertex);
    }
  }

  /// Makes each thing cost `cost` if any site ends up wanting it, and then forgets them all.
  void charge(MinCut& cut, Int cost) {
    for (Int i = 0; i < count_; ++i) {
      if (!demands_[i].is_certain) charge(cut, demands_[i], cost);
    }
    count_ = 0;
  }

 private:
  struct Demand {
    Hash wanted = 0;
    bool is_certain = false;
    Ints stayers, movers;
  };

  Demand& demand_for(Hash wanted) {
    for (Int i = 0; i < count_; ++i) {
      if (demands_[i].wanted == wanted) return demands_[i];
    }
    demands_.extend_to(++count_);
    Demand& fresh = demands_[count_ - 1];
    fresh.wanted = wanted;
    fresh.is_certain = false;
    fresh.stayers.clear();
    fresh.movers.clear();
    return fresh;
  }

  /// A helper vertex charges once, however many want it.
  static void charge(MinCut& cut, const Demand& demand, Int cost) {
    if (!demand.stayers.empty()) {
      const Int staying = demand.stayers.size() == 1 ? demand.stayers[0] : cut.add_vertex();
      cut.add_edge(staying, MinCut::sink, cost);
      for (const Int vertex : demand.stayers) cut.add_edge(vertex, staying, MinCut::unbounded);
    }
    if (!demand.movers.empty()) {
      const Int moving = demand.movers.size() == 1 ? demand.movers[0] : cut.add_vertex();
      cut.add_edge(MinCut::source, moving, cost);
      for (const Int vertex : demand.movers) cut.add_edge(moving, vertex, MinCut::unbounded);
    }
  }

  List<Demand> demands_;  // those past `count_` are kept for their room
  Int count_ = 0;
};

}  // namespace lowering::detail
