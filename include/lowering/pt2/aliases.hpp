// Turns writes into values. Each tensor of the program is a root, or a view of another. A write to a view is carried
// back to its root, and a view that is read after its root changed is taken afresh.
#pragma once

#include <deque>
#include <range/v3/view/reverse.hpp>

#include "../../ops/indexing.hpp"

namespace lowering::detail {

/// `whole`, with the elements that `cut` selects replaced by `part`. The slice cuts at most one axis.
inline Value overwrite(AnyBuilder b, Value whole, const SliceArgs& cut, Value part) {
  for (Int axis = 0; axis < whole.rank(); ++axis) {
    if (!cut.cuts(axis)) continue;
    const Size start = cut.starts[axis], end = start + cut.sizes[axis];
    if (cut.steps[axis] == 1) {
      return cat(b, {slice(b, whole, axis, 0, start), part, slice(b, whole, axis, end, whole.size(axis) - end)}, axis);
    }
    require_small_table(cut.sizes[axis]);
    Ints targets = iota(cut.sizes[axis].fixed());
    for (Int& target : targets) target = start.fixed() + target * cut.steps[axis];
    return b.make<Scatter>({whole, axis, b.integers(targets), part});
  }
  return part;
}

/// What the first operand of `view` becomes when its result is set to `written`.
inline Value write_through(AnyBuilder b, const Node& view, Value written) {
  const Value base = view.operand(0);
  if (view.is<Reshape>()) return reshape(b, written, base.shape());
  if (view.is<Permute>()) return permute(b, written, inverse(Match<Permute>(view)->dims));
  if (view.is<Slice>()) return overwrite(b, base, *Match<Slice>(view), written);
  require(view.is<Gather>(), {"it writes to a view whose elements overlap (", view.op().name, "); clone() it first"});
  const Match<Gather> picks(view);
  const Value source = merge_axes(b, written, picks->dim, picks->dim + picks->index.rank());
  return b.make<Scatter>({base, picks->dim, flatten(b, picks->index), source});
}

/// One tensor of the program.
struct Slot {
  Value value;  ///< null if the op that made it could not be imported
  Slot* parent = nullptr;
  Slot* root = this;
  Nodes steps = {};  ///< from the parent's value to this one
  Int version = 0;   ///< of the root: how often it has been written to
};

class Aliases {
 public:
  explicit Aliases(Graph& graph) : graph_(&graph) {}

  Slot* fresh(Value value) {
    Slot& slot = slots_.emplace_back();
    slot.value = value;
    return &slot;
  }

  /// `value` was made from the current value of `parent`, by a chain of nodes.
  Slot* view(Slot* parent, Value value) {
    Slot* slot = fresh(value);
    for (; value != parent->value; value = value.node().operand(0)) {
      require(value.node().operand_count() > 0, {"the view does not come from its operand"});
      slot->steps = slot->steps.inserting(0, &value.node());
    }
    slot->parent = parent;
    slot->root = parent->root;
    slot->version = parent->root->version;
    return slot;
  }

  Value read(Slot* slot) {
    List<Slot*> stale;
    for (Slot* each = slot; each->version != each->root->version; each = each->parent) stale.push_back(each);
    for (; !stale.empty(); stale.pop_back()) retake(*stale.back());
    return slot->value;
  }

  void write(AnyBuilder b, Slot* slot, Value written) {
    read(slot);
    for (; slot->parent != nullptr; slot = slot->parent) {
      for (const Node* step : ranges::views::reverse(slot->steps)) written = write_through(b, *step, written);
    }
    slot->value = written;
    ++slot->version;
  }

 private:
  void retake(Slot& view) {
    view.value = view.parent->value;
    for (const Node*& step : view.steps) {
      step = &graph_->add_like(*step, step->operands().with(0, view.value));
      view.value = step->result();
    }
    view.version = view.root->version;
  }

  Graph* graph_;
  std::deque<Slot> slots_;
};

}  // namespace lowering::detail
