// Slices of a concatenation read its parts, and concatenations of concatenations become one.
// So a tensor that a loop fills row by row is joined once.
#pragma once

#include "../common.hpp"

namespace lowering {

namespace detail {

/// Where each part of a concatenation starts.
class CatParts {
 public:
  static constexpr Int few = 64;

  explicit CatParts(const CatArgs& whole) : whole_(&whole), starts_{0} {
    for (const Value part : whole.tensors) starts_.push_back(starts_.back() + part.size(whole.dim));
  }

  /// A slice of the concatenation, if it provably lies in one part or is a few whole ones.
  Rewrite sliced(SliceArgs cut, Builder<Set<Slice, Cat>> b) const {
    const Int axis = whole_->dim;
    const Size start = cut.starts[axis], end = start + (cut.sizes[axis] - 1) * cut.steps[axis] + 1;
    const auto has_begun = [&](const Size& part_start) { return never_above(part_start, start); };
    const Int first = std::partition_point(starts_.begin(), starts_.end() - 1, has_begun) - starts_.begin() - 1;
    if (first < 0 || !has_begun(starts_[first])) return decline();
    if (never_above(end, starts_[first + 1])) {
      cut.self = whole_->tensors[first];
      cut.starts[axis] = start - starts_[first];
      return b.make<Slice>(cut);
    }
    if (start != starts_[first] || cut.steps[axis] != 1 || cut.sizes != cut.self.shape().with(axis, cut.sizes[axis]))
      return decline();
    for (Int last = first + 1; last < std::min(starts_.length(), first + few); ++last) {
      if (starts_[last] == end) return cat(b, {whole_->tensors.begin() + first, whole_->tensors.begin() + last}, axis);
    }
    return decline();
  }

 private:
  const CatArgs* whole_;
  Shape starts_;  // and then the end
};

}  // namespace detail

/// Simplifies long concatenations in one sweep, where a rule would take quadratic time. SimplifyMovement has the rest.
struct SimplifyCats {
  using emits = Set<Slice, Cat>;
  using only_for = Set<Cat>;
  using prefers = Simplified;

  PassResult operator()(Graph& graph) const {
    PassResult result;
    const auto replace = [&](const Node& node, const Rewrite& rewrite) {
      if (rewrite.declined()) return;
      graph.replace(node.result(), rewrite.values()[0]);
      graph.erase_if_unused(node);
      result.changed = true;
    };
    if (graph.nodes_of<Cat>().empty()) return result;
    for (const Node* whole : outermost_first(graph)) {
      if (whole->is_alive()) replace(*whole, flattened(Match<Cat>(*whole), Builder<emits>(graph, whole->source())));
    }
    for (const Node* whole : outermost_first(graph)) {
      if (!whole->is_alive() || whole->operand_count() <= detail::CatParts::few) continue;
      const detail::CatParts parts(*Match<Cat>(*whole));
      for (const Node* user : whole->users()) {
        if (user->is<Slice>())
          replace(*user, parts.sliced(*Match<Slice>(*user), Builder<emits>(graph, user->source())));
      }
    }
    return result;
  }

 private:
  static Nodes outermost_first(const Graph& graph) {
    Nodes cats = graph.order().reversed();
    cats.erase_if([](const Node* node) { return !node->is<Cat>() || detail::has_quantized_types(*node); });
    return cats;
  }

  static Rewrite flattened(Match<Cat> whole, Builder<emits> b) {
    Values parts;
    for (Values pending = whole->tensors.reversed(); !pending.empty();) {
      const Value part = pending.back();
      pending.pop_back();
      const auto inner = made_only_for<Cat>(part);
      inner && (*inner)->dim == whole->dim ? pending.append((*inner)->tensors.reversed()) : parts.push_back(part);
    }
    return parts == whole->tensors ? decline() : b.make<Cat>({parts, whole->dim});
  }
};

}  // namespace lowering
