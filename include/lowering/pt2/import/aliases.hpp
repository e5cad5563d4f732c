// Turns writes into values. Each tensor of the program is a root, or a view of another. A view that is read after a
// write is taken afresh. A write is carried back to its root only once something outside the written view is read, so a
// chain of views with a write to each stays linear.
#pragma once

#include <deque>

#include "write_back.hpp"

namespace lowering::detail {

struct Slot;

template <>
inline constexpr Int kept_inline<Slot*> = 0;

/// One tensor of the program.
struct Slot {
  Value value;  ///< null if the op that made it could not be imported
  Slot* parent = nullptr;
  Slot* root = this;
  Nodes steps = {};         ///< from the parent's value to this one
  Int version = 0;          ///< how many of the root's writes the value has seen
  bool may_repeat = false;  ///< whether a step on the way from the root can show an element twice

  // Of a root only.
  Int writes = 0;
  Slot* last_written = this;  ///< its ancestors do not have that write yet
  SharedSource writer = {};
  List<Slot*> twins = {};    ///< roots that share memory with it in PyTorch, but are copies here
  bool is_outdated = false;  ///< whether a twin was written to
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
    slot->may_repeat = parent->may_repeat;
    for (; value != parent->value; value = value.node().operand(0)) {
      require(value.node().operand_count() > 0, {"the view does not come from its operand"});
      slot->steps = slot->steps.inserting(0, &value.node());
      slot->may_repeat = slot->may_repeat || !is_any<Reshape, Permute, Slice>(value.node());
    }
    slot->parent = parent;
    slot->root = parent->root;
    slot->version = parent->root->writes;
    return slot;
  }

  static void make_twins(Slot* a, Slot* b) {
    for (Slot* other : b->root->twins + List<Slot*>{b->root}) {
      if (other == a->root || a->root->twins.contains(other)) continue;
      a->root->twins.push_back(other);
      other->twins.push_back(a->root);
    }
  }

  Value read(Slot* slot) {
    require(!slot->root->is_outdated,
            {"it reads a tensor that was written to through view_as_real(), conj() or view(dtype); clone() "
             "that view, or export after run_decompositions()"});
    List<Slot*> stale = stale_chain(slot);
    if (!stale.empty() && stale.back() == slot->root) {
      write_back(*slot->root);
      stale = stale_chain(slot);
    }
    for (; !stale.empty(); stale.pop_back()) retake(*stale.back());
    return slot->value;
  }

  /// `overlaps` says whether two elements of the slot may share memory. It is asked only where they could.
  void write(AnyBuilder b, Slot* slot, Value written, Callback<bool()> overlaps) {
    Slot& root = *slot->root;
    const Value old = read(slot);
    if (slot->may_repeat) {
      const Value whole = read(&root);
      const Value offsets = reshape(b, arange(b, element_count(whole.shape())), whole.shape());
      written = WriteAtPlaces{whole, viewed_as(*slot, offsets), old, written}.result(b, overlaps());
      slot = &root;
    }
    slot->value = written;
    slot->version = ++root.writes;
    root.last_written = slot;
    root.writer = written.node().source();
    for (Slot* twin : root.twins) twin->is_outdated = true;
  }

 private:
  /// The slot and its ancestors, up to the first that is current.
  static List<Slot*> stale_chain(Slot* slot) {
    List<Slot*> stale;
    for (; slot != nullptr && slot->version != slot->root->writes; slot = slot->parent) stale.push_back(slot);
    return stale;
  }

  void write_back(Slot& root) {
    const AnyBuilder b(*graph_, root.writer);
    for (Slot*& slot = root.last_written; slot != &root; slot = slot->parent) {
      Value written = slot->value;
      for (const Node* step : slot->steps.reversed()) written = write_through(b, *step, written);
      slot->parent->value = written;
      slot->parent->version = root.writes;
    }
  }

  const Node& repeated(const Node& step, Value operand) {
    return graph_->add_like(step, step.operands().with(0, operand));
  }

  void retake(Slot& view) {
    view.value = view.parent->value;
    for (const Node*& step : view.steps) {
      step = &repeated(*step, view.value);
      view.value = step->result();
    }
    view.version = view.root->writes;
  }

  /// What the slot would show if its root held `whole`.
  Value viewed_as(const Slot& slot, Value whole) {
    List<const Slot*> chain;
    for (const Slot* each = &slot; each != nullptr; each = each->parent) chain.push_back(each);
    for (const Slot* each : chain.reversed()) {
      for (const Node* step : each->steps) whole = repeated(*step, whole).result();
    }
    return whole;
  }

  Graph* graph_;
  std::deque<Slot> slots_;
};

}  // namespace lowering::detail
