// Checks, while a checked pipeline runs, the promises that the check at compile time relied on.
#pragma once

#include "step.hpp"

namespace lowering::detail {

inline std::string lack_of(const PropertyInfo& property) {
  return text({name_of(property), ", which does not hold", property.established_by.empty() ? "" : "; add ",
               property.established_by});
}

class PromiseCheck : public Observer {
 public:
  PromiseCheck(const Steps& steps, Items rejects) : steps_(&steps), rejects_(rejects) {}

  void after(const Contract& pass, const Graph& graph, const PassResult& result) override {
    for (const PropertyInfo& property : pass.establishes) {
      if (property.holds != nullptr && !property.holds(graph))
        blame(pass, text({"it did not establish ", property.name}));
    }
    if (result.changed && !pass.never_adds.empty()) check_never_adds(pass, graph);
    ++position_;
  }

 private:
  [[noreturn]] static void blame(const Contract& pass, const std::string& fault) {
    fail_with<Error>({"a bug in the pass ", label_of(pass), ": ", fault});
  }

  void check_never_adds(const Contract& pass, const Graph& graph) const {
    List<Item> forms = relied_on_as_gone();
    forms.erase_if([&](const Item& form) { return !pass.never_adds_form(form); });
    for (const Node* node : forms.empty() ? Nodes{} : all_nodes(graph)) {
      const Item* form = node->refusal().empty() && !node->is_leaf() ? first_match(forms, *node) : nullptr;
      if (form != nullptr) blame(pass, text({"it made a ", form->name, ", which it says it never adds"}));
    }
  }

  /// What an earlier pass removed, and must still be absent for a later one or for the target.
  List<Item> relied_on_as_gone() const {
    const auto is_removed = [&](const Item& item, Int first, Int end) {
      while (first < end && !(*steps_)[first].contract->takes_away(item)) ++first;
      return first < end;
    };
    List<Item> items;
    for (Int later = position_ + 1; later <= steps_->length(); ++later) {
      for (const Item& item : later < steps_->length() ? (*steps_)[later].contract->needs_absent : rejects_) {
        if (is_removed(item, 0, position_) && !is_removed(item, position_ + 1, later)) items.push_back(item);
      }
    }
    return items;
  }

  const Steps* steps_;
  Items rejects_;
  Int position_ = 0;
};

}  // namespace lowering::detail
