// Looks for an order of nodes with a low peak of memory.
//
// Finding the best is NP-hard. This is a beam search over the sets of nodes that have run, which is exact for a graph
// with few such sets. The beam narrows as the graph grows, and above 5,792 nodes there is no search.
#pragma once

#include "buffers.hpp"

namespace lowering::detail {

template <class Deferred>
class Scheduler {
 public:
  explicit Scheduler(const Buffers<Deferred>& buffers)
      : buffers_(buffers), readers_(List<Ints>::of_length(buffers.steps().length())) {}

  /// The best order that the search finds, as positions in Buffers::steps().
  Ints best_order() {
    constexpr Int widest = 256, budget = 1 << 25;
    const Int count = buffers_.steps().length(), width = std::min(widest, budget / std::max<Int>(count * count, 1));
    if (width == 0) return iota(count);
    List<Prefix> beam{start()};
    for (Int done = 0; done < count; ++done) beam = advanced(beam, width);
    return beam[0].order;
  }

 private:
  struct Prefix {
    Usage<Deferred> usage;
    Ints missing_operands = {}, ready = {}, order = {};
    Hash done = 0;  // of the set of its steps
  };

  struct Choice {
    Int peak, after, prefix, step;
    auto operator<=>(const Choice&) const = default;
  };

  Prefix start() {
    Prefix prefix{Usage<Deferred>(buffers_), Ints::of_length(readers_.length())};
    Dictionary<const void*, Int> positions;
    for (Int step = 0; step < readers_.length(); ++step) {
      const Node& node = *buffers_.steps()[step].node;
      positions.insert(&node, step);
      for (const Value operand : node.operands()) {
        if (operand.node().is_leaf()) continue;
        readers_[positions[&operand.node()]].push_back(step);
        ++prefix.missing_operands[step];
      }
      if (prefix.missing_operands[step] == 0) prefix.ready.push_back(step);
    }
    return prefix;
  }

  List<Prefix> advanced(const List<Prefix>& beam, Int width) const {
    List<Choice> choices;
    for (Int i = 0; i < beam.length(); ++i) {
      for (const Int step : beam[i].ready) {
        const auto effect = beam[i].usage.effect_of(buffers_.steps()[step]);
        choices.push_back({std::max(beam[i].usage.peak(), effect.during), effect.after, i, step});
      }
    }
    std::sort(choices.begin(), choices.end());
    List<Prefix> next;
    Dictionary<Int> seen;
    for (const Choice& choice : choices) {
      const Hash done = beam[choice.prefix].done ^ mixed(mixed(1, choice.step), choice.step);
      if (seen.insert(static_cast<Int>(done))) next.push_back(extended(beam[choice.prefix], choice.step, done));
      if (next.length() == width) break;
    }
    return next;
  }

  Prefix extended(Prefix prefix, Int step, Hash done) const {
    prefix.usage.run(buffers_.steps()[step]);
    prefix.order.push_back(step);
    prefix.done = done;
    prefix.ready = prefix.ready.dropping(prefix.ready.index_of(step));
    for (const Int reader : readers_[step]) {
      if (--prefix.missing_operands[reader] == 0) prefix.ready.push_back(reader);
    }
    return prefix;
  }

  const Buffers<Deferred>& buffers_;
  List<Ints> readers_;
};

}  // namespace lowering::detail
