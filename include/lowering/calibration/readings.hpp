// Who reads a value, beyond the nodes that only pass it on.
#pragma once

#include "../../passes/common.hpp"

namespace lowering::detail {

/// The nodes that read a value, or what it becomes through nodes of which `passes_on` holds, each with what it reads.
struct Reading {
  const Node* reader;
  Value value;
};

inline List<Reading> readings_through(Value start, bool (*passes_on)(const Node&)) {
  constexpr Int farthest = 64;  // values
  List<Reading> readings;
  Values reached{start};
  for (Int next = 0; next < reached.length(); ++next) {
    for (const Node* user : reached[next].node().users()) {
      readings.push_back({user, reached[next]});
      if (passes_on(*user) && reached.length() < farthest && !reached.contains(user->result()))
        reached.push_back(user->result());
    }
  }
  return readings;
}

inline bool is_an_output(Value x) {
  if (x.node().types().length() == 1) return x.node().users().length() < x.use_count();
  Int reads = 0;
  Dictionary<const void*> counted;
  for (const Node* user : x.node().users()) {
    const Values operands = counted.insert(user) ? user->operands() : Values{};
    reads += std::count(operands.begin(), operands.end(), x);
  }
  return reads < x.use_count();
}

inline Value before_movement(Value x) {
  while (is_any<Reshape, Permute>(x.node())) x = x.node().operand(0);
  return x;
}

}  // namespace lowering::detail
