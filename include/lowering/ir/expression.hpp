#pragma once

#include <functional>
#include <memory>

#include "builder.hpp"

namespace lowering::detail {

/// A computation that makes no node until it is given a builder. It then makes its nodes from left to right, and each
/// once, so the graph does not depend on the order in which a compiler evaluates operands.
class Expression {
 public:
  using Step = std::function<Value(AnyBuilder, const List<Operand>&)>;

  explicit Expression(const Operand& value) : state_(std::make_shared<State>()) { state_->value = value; }

  /// `step` gets the values of `terms`.
  Expression(List<Expression> terms, Step step) : state_(std::make_shared<State>()) {
    state_->terms = std::move(terms);
    state_->step = std::move(step);
  }

  // A formula has many temporaries, so it compiles much faster with these out of line.
  [[gnu::noinline]] Expression(const Expression&) = default;
  Expression& operator=(const Expression&) = default;
  [[gnu::noinline]] ~Expression() = default;

  const Operand& operand(AnyBuilder b) const {
    if (!state_->value) {
      List<Operand> operands;
      for (const Expression& term : state_->terms) operands.push_back(term.operand(b));
      state_->value = state_->step(b, operands);
    }
    return *state_->value;
  }

 private:
  struct State {
    List<Expression> terms;
    Step step;
    std::optional<Operand> value;
  };

  std::shared_ptr<State> state_;
};

}  // namespace lowering::detail
