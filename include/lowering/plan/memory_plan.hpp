// Gives each value of a graph a place in one arena. Constants have none, and a subgraph is planned by itself.
//
// Blocks of memory are placed one by one at the lowest offset that is free throughout their life, the largest first or
// the earliest first, whichever needs less.
#pragma once

#include "schedule.hpp"

namespace lowering {

/// Where each tensor of a graph lies in one arena, and the order in which the nodes must run.
struct MemoryPlan {
  Nodes order;                       ///< in which the nodes must run; inputs and constants are left out
  Int bytes = 0;                     ///< of the arena
  Int lower_bound = 0;               ///< the most that is in use at once in this order, which no offsets can beat
  Int lower_bound_of_any_order = 0;  ///< what the inputs need, or the one node that needs most
  detail::Dictionary<Int, Int> offsets = {};
  detail::Dictionary<Int, Int> scratch_offsets = {};

  /// The offset of the scratch memory that MemoryOptions asks for. Empty if the node has none.
  std::optional<Int> scratch_offset_of(const Node& node) const {
    const Int* offset = scratch_offsets.find(node.id());
    return offset != nullptr ? std::optional(*offset) : std::nullopt;
  }

  /// The value's offset in the arena, which is empty for a constant. A view or an in-place result lies in its operand.
  std::optional<Int> offset_of(Value value) const {
    const Int* offset = offsets.find(value.id());
    return offset != nullptr ? std::optional(*offset) : std::nullopt;
  }
};

inline std::string to_string(const MemoryPlan& plan) {
  return detail::text({plan.bytes, " bytes; the lower bound is ", plan.lower_bound, " for this order, and ",
                       plan.lower_bound_of_any_order, " for any"});
}

namespace detail {

template <class Deferred>
class ArenaPlanner {
 public:
  ArenaPlanner(const Graph& graph, const MemoryOptions& options)
      : graph_(graph), buffers_(graph, options), options_(options) {}

  MemoryPlan best() const {
    MemoryPlan given = plan_for(iota(buffers_.steps().length()));
    if (!options_.reorders || given.bytes == given.lower_bound_of_any_order) return given;
    MemoryPlan searched = plan_for(Scheduler<Deferred>(buffers_).best_order());
    return searched.bytes < given.bytes ? searched : given;
  }

 private:
  /// A buffer and those that overwrite it. Time 0 is before the first step.
  struct Block {
    Int bytes, first, last, offset = 0;
  };

  MemoryPlan plan_for(const Ints& order) const {
    MemoryPlan plan;
    List<Block> blocks;
    Dictionary<Int, Int> scratch_blocks;  // by node
    Ints block_of = Ints::of_length(buffers_.bytes().length());
    const auto open = [&](Int buffer, Int time) {
      block_of[buffer] = blocks.length();
      blocks.push_back({buffers_.bytes()[buffer], time, time});
    };
    for (Int input = 0; input < buffers_.inputs(); ++input) open(input, 0);
    Usage<Deferred> usage(buffers_);
    plan.lower_bound_of_any_order = usage.peak();
    for (const Int position : order) {
      const auto& step = buffers_.steps()[position];
      const Int overwritten = usage.run(step).overwritten;
      plan.order.push_back(step.node);
      plan.lower_bound_of_any_order = std::max(plan.lower_bound_of_any_order, least_for(step));
      for (const Int buffer : step.reads) blocks[block_of[buffer]].last = plan.order.length();
      for (const Int buffer : overwritten < 0 ? step.makes : Ints{}) open(buffer, plan.order.length());
      if (overwritten >= 0) block_of[step.makes[0]] = block_of[overwritten];
      if (const Int scratch = scratch_of(*step.node); scratch > 0) {
        scratch_blocks.insert(step.node->id(), blocks.length());
        blocks.push_back({scratch, plan.order.length(), plan.order.length()});
      }
    }
    for (Int buffer = 0; buffer < block_of.length(); ++buffer) {
      if (usage.is_needed(buffer)) blocks[block_of[buffer]].last = order.length();
    }
    plan.lower_bound = usage.peak();
    plan.bytes = place(blocks, order.length());

    Values values = graph_.inputs();
    for (const Node* node : plan.order) values.append(node->results());
    for (const Value value : values) {
      const auto home = buffers_.home_of(value);
      if (home.buffer >= 0) plan.offsets.insert(value.id(), blocks[block_of[home.buffer]].offset + home.offset);
    }
    for (const auto& [node, block] : scratch_blocks) plan.scratch_offsets.insert(node, blocks[block].offset);
    return plan;
  }

  Int scratch_of(const Node& node) const {
    const Int bytes = options_.scratch_bytes ? options_.scratch_bytes(node) : 0;
    return ceil_quotient(bytes, options_.alignment) * options_.alignment;
  }

  Int least_for(const typename Buffers<Deferred>::Step& step) const {
    Int bytes = 0;
    Dictionary<Int> counted;
    for (const Int buffer : step.may_overwrite.empty() ? step.reads + step.makes : step.reads)
      bytes += counted.insert(buffer) ? buffers_.bytes()[buffer] : 0;
    return bytes;
  }

  /// Sets the offsets, and returns the size of the arena.
  static Int place(List<Block>& blocks, Int end) {
    const Ints earliest_first = iota(blocks.length());
    Ints largest_first = earliest_first;
    std::stable_sort(largest_first.begin(), largest_first.end(),
                     [&](Int a, Int b) { return blocks[a].bytes > blocks[b].bytes; });
    const Int by_time = place(blocks, end, earliest_first), by_size = place(blocks, end, largest_first);
    return by_size <= by_time ? by_size : place(blocks, end, earliest_first);
  }

  static Int place(List<Block>& blocks, Int end, const Ints& turns) {
    constexpr Int period = 32;  // steps; a block is compared only with those of its own periods
    auto placed = List<List<const Block*>>::of_length(end / period + 1);
    Int arena = 0;
    for (const Int turn : turns) {
      Block& block = blocks[turn];
      List<const Block*> rivals;
      for (Int i = block.first / period; i <= block.last / period; ++i) {
        rivals.append(placed[i]);
        placed[i].push_back(&block);
      }
      rivals.erase_if([&](const Block* other) { return other->last < block.first || block.last < other->first; });
      std::sort(rivals.begin(), rivals.end(), [](const Block* a, const Block* b) { return a->offset < b->offset; });
      block.offset = 0;
      for (const Block* other : rivals) {
        if (block.offset + block.bytes > other->offset)
          block.offset = std::max(block.offset, other->offset + other->bytes);
      }
      arena = std::max(arena, block.offset + block.bytes);
    }
    return arena;
  }

  const Graph& graph_;
  Buffers<Deferred> buffers_;
  MemoryOptions options_;
};

}  // namespace detail

/// The plan refers to the graph's nodes, so the graph must not change while it is in use.
template <class Deferred = void>
MemoryPlan plan_memory(const Graph& graph, const MemoryOptions& options = {}) {
  return detail::ArenaPlanner<Deferred>(graph, options).best();
}

}  // namespace lowering
