// The minimum cut of a directed graph, by Dinic's algorithm, without recursion.
#pragma once

#include <lowering/support/ints.hpp>

namespace lowering::detail {

class MinCut {
 public:
  static constexpr Int source = 0, sink = 1, first_vertex = 2;
  static constexpr Int unbounded = Int{1} << 62;

  explicit MinCut(Int vertices = 0)
      : first_edge_(Ints::filled(first_vertex + vertices, none)),
        pulls_(List<Pull>::of_length(first_vertex + vertices)) {}

  Int add_vertex() {
    first_edge_.push_back(none);
    pulls_.emplace_back();
    return first_edge_.length() - 1;
  }

  /// Costs `capacity` if `from` ends on the source's side and `to` on the sink's.
  void add_edge(Int from, Int to, Int capacity) {
    if (from == to || from == sink || to == source) return;
    if (from == source) return widen(pulls_[to].from_source, capacity);
    if (to == sink) return widen(pulls_[from].to_sink, capacity);
    for (Int edge = std::max<Int>(edges_.length() - 2, 0); edge < edges_.length(); ++edge) {
      if (edges_[edge].to == to && edges_[edge ^ 1].to == from) return widen(edges_[edge].room, capacity);
    }
    link(from, to, capacity);
  }

  /// Returns the cost. Of equally cheap cuts, it takes the one with the fewest vertices on the sink's side.
  Int solve() {
    Int flow = 0;
    for (Int vertex = 0; vertex < pulls_.length(); ++vertex) {
      const auto [from_source, to_sink] = std::exchange(pulls_[vertex], {});
      const Int through = std::min(from_source, to_sink);  // is paid on either side
      if (from_source > through) link(source, vertex, from_source - through);
      if (to_sink > through) link(vertex, sink, to_sink - through);
      flow += through;
    }
    for (measure_distances(); on_sink_side(source); measure_distances()) flow += saturate_shortest_paths();
    return flow;
  }

  bool on_sink_side(Int vertex) const { return distance_[vertex] != none; }

 private:
  static constexpr Int none = -1;

  struct Edge {
    Int to, room, next;  // an edge's reverse is its index ^ 1
  };

  /// A vertex's edges with the two ends. In a chain of ops they mostly cancel.
  struct Pull {
    Int from_source = 0, to_sink = 0;
  };

  static void widen(Int& capacity, Int more) { capacity = std::min(capacity, unbounded - more) + more; }

  void link(Int from, Int to, Int capacity) {
    edges_.push_back({to, capacity, std::exchange(first_edge_[from], edges_.length())});
    edges_.push_back({from, 0, std::exchange(first_edge_[to], edges_.length())});
  }

  /// From each vertex to the sink, along edges with room.
  void measure_distances() {
    distance_ = Ints::filled(first_edge_.length(), none);
    distance_[sink] = 0;
    Ints queue{sink};
    for (Int head = 0; head < queue.length(); ++head) {
      for (Int edge = first_edge_[queue[head]]; edge != none; edge = edges_[edge].next) {
        const Int from = edges_[edge].to;
        if (edges_[edge ^ 1].room == 0 || distance_[from] != none) continue;
        distance_[from] = distance_[queue[head]] + 1;
        queue.push_back(from);
      }
    }
  }

  Int saturate_shortest_paths() {
    Ints untried = first_edge_;
    Ints path;
    Int flow = 0;
    while (true) {
      const Int at = path.empty() ? source : edges_[path.back()].to;
      if (at == sink) {
        flow += push_along(std::exchange(path, {}));
        continue;
      }
      Int& edge = untried[at];
      while (edge != none && (edges_[edge].room == 0 || distance_[edges_[edge].to] != distance_[at] - 1))
        edge = edges_[edge].next;
      if (edge != none) {
        path.push_back(edge);
      } else if (path.empty()) {
        return flow;
      } else {
        distance_[at] = none;  // a dead end
        path.pop_back();
      }
    }
  }

  Int push_along(const Ints& path) {
    Int amount = unbounded;
    for (const Int edge : path) amount = std::min(amount, edges_[edge].room);
    for (const Int edge : path) {
      edges_[edge].room -= amount;
      edges_[edge ^ 1].room += amount;
    }
    return amount;
  }

  Ints first_edge_;
  List<Pull> pulls_;
  List<Edge> edges_;
  Ints distance_;
};

}  // namespace lowering::detail
