// What rules and passes return.
#pragma once

#include <lowering/ir/print.hpp>
#include <string>

#include "contract.hpp"

namespace lowering {

/// What a rule returns: the replacement of each result, or a reason to decline. An unused result needs none.
class Rewrite {
 public:
  Rewrite(Value value) : values_{value} {}
  Rewrite(Values values) : values_(std::move(values)) {}

  bool declined() const { return values_.empty(); }
  const Values& values() const { return values_; }
  const std::string& reason() const { return reason_; }

  friend Rewrite decline(detail::Message reason);

 private:
  Rewrite() = default;

  Values values_;
  std::string reason_;
};

/// Leaves the node as it is. If the pass promised to remove it, the user is told the reason.
inline Rewrite decline(detail::Message reason = {}) {
  Rewrite none;
  if (reason.size() > 0) none.reason_ = detail::text(reason);
  return none;
}

/// Whether a pass changed the graph, and what it has to tell the user.
struct PassResult {
  bool changed = false;
  List<std::string> notes = {};  ///< what the user should know, such as a narrowed dtype

  PassResult& operator+=(const PassResult& other) {
    changed = changed || other.changed;
    for (const std::string& note : other.notes) {
      if (!notes.contains(note)) notes.push_back(note);
    }
    return *this;
  }
};

namespace detail {

struct Rule {
  using Apply = Rewrite (*)(const void* pass, const Node& node, Graph& graph);

  Item root;
  std::string_view pass_name;
  const void* pass;
  Apply apply;
  bool handles_quantized_types;
};

}  // namespace detail

}  // namespace lowering
