// Turns what the sites around one tensor want into edges of a cut. A site that takes its offer is on the sink's side.
#pragma once

#include "min_cut.hpp"

namespace lowering::detail {

class Demands {
 public:
  /// The site at `vertex` wants one thing if it stays, and one if it moves.
  void add(Int vertex, Int if_it_stays, Int if_it_moves) {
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
    Int wanted = 0;
    bool is_certain = false;
    Ints stayers, movers;
  };

  Demand& demand_for(Int wanted) {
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

  static void charge(MinCut& cut, const Demand& demand, Int cost) {
    charge_once(cut, demand.stayers, cost, false);
    charge_once(cut, demand.movers, cost, true);
  }

  /// If any of the vertices ends on that side. Of two, the second pays only if the first does not. More have a helper
  /// vertex pay for them.
  static void charge_once(MinCut& cut, const Ints& vertices, Int cost, bool on_sink_side) {
    if (vertices.empty()) return;
    const auto charge_unless = [&](Int vertex, Int other, Int amount) {
      on_sink_side ? cut.add_edge(other, vertex, amount) : cut.add_edge(vertex, other, amount);
    };
    const bool has_helper = vertices.size() > 2;
    const Int payer = has_helper ? cut.add_vertex() : vertices[0];
    charge_unless(payer, on_sink_side ? MinCut::source : MinCut::sink, cost);
    for (const Int vertex : vertices) charge_unless(vertex, payer, has_helper ? MinCut::unbounded : cost);
  }

  List<Demand> demands_;  // those past `count_` are kept for their room
  Int count_ = 0;
};

}  // namespace lowering::detail
