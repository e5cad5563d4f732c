// Multiplies out a chain of arithmetic round one function f, to  outer(x, f(inner(x)))  with two polynomials.
//
// A pattern is multiplied out in the same way, so it matches however a model has ordered and bracketed its terms.
#pragma once

#include <algorithm>
#include <range/v3/algorithm/none_of.hpp>

#include "../../ops/patterns.hpp"
#include "unary_chain.hpp"

namespace lowering::detail {

/// In x and f. One that is not known stands for anything else.
class Polynomial {
 public:
  struct Monomial {
    double coefficient;
    Int power_of_x = 0, power_of_f = 0;
  };

  Polynomial() = default;
  Polynomial(std::initializer_list<Monomial> terms) : is_known_(true) {
    for (const Monomial& term : terms) add(term);
  }

  double coefficient(Int power_of_x, Int power_of_f = 0) const {
    for (const Monomial& term : terms_) {
      if (term.power_of_x == power_of_x && term.power_of_f == power_of_f) return term.coefficient;
    }
    return 0;
  }

  /// The same terms, each within a share of its coefficient.
  bool is(const Polynomial& wanted, double tolerance) const {
    const auto is_matched = [&](const Monomial& term) {
      return std::abs(coefficient(term.power_of_x, term.power_of_f) / term.coefficient - 1) <= tolerance;
    };
    return is_known_ && terms_.size() == wanted.terms_.size() &&
           std::all_of(wanted.terms_.begin(), wanted.terms_.end(), is_matched);
  }

  friend Polynomial operator+(Polynomial a, const Polynomial& b) {
    a.is_known_ = a.is_known_ && b.is_known_;
    for (const Monomial& term : b.terms_) a.add(term);
    return a;
  }

  friend Polynomial operator*(const Polynomial& a, const Polynomial& b) {
    Polynomial product;
    product.is_known_ = a.is_known_ && b.is_known_;
    for (const Monomial& left : a.terms_) {
      for (const Monomial& right : b.terms_) {
        product.add({left.coefficient * right.coefficient, left.power_of_x + right.power_of_x,
                     left.power_of_f + right.power_of_f});
      }
    }
    return product;
  }

 private:
  /// Where terms cancel, floats do not follow algebra: (x + 1e8) - 1e8 is a way to round.
  void add(const Monomial& added) {
    constexpr Int highest_degree = 4;
    if (added.power_of_x + added.power_of_f > highest_degree) is_known_ = false;
    if (!is_known_ || added.coefficient == 0) return;
    for (Monomial& term : terms_) {
      if (term.power_of_x != added.power_of_x || term.power_of_f != added.power_of_f) continue;
      is_known_ = (term.coefficient < 0) == (added.coefficient < 0);
      term.coefficient += added.coefficient;
      return;
    }
    terms_.push_back(added);
  }

  List<Monomial> terms_;
  bool is_known_ = false;
};

struct ChainAlgebra {
  Polynomial inner, outer;
  const Node* function = nullptr;  ///< the one node that is not arithmetic

  explicit ChainAlgebra(const UnaryChain& chain) : values_{chain.source()}, polynomials_{{{1, 1}}} {
    for (const Node* node : chain.nodes()) {
      outer = expanded(*node);
      values_.push_back(node->result());
      polynomials_.push_back(outer);
    }
  }

 private:
  Polynomial of(Value value) const {
    if (values_.contains(value)) return polynomials_[values_.index_of(value)];
    const std::optional<double> number = constant_number(value);
    return number ? Polynomial{{*number}} : Polynomial();
  }

  Polynomial expanded(const Node& node) {
    const Polynomial x = of(node.operand(0));
    if (node.is<Add>()) return x + of(node.operand(1));
    if (node.is<Sub>()) return x + of(node.operand(1)) * Polynomial{{-1}};
    if (node.is<Mul>()) return x * of(node.operand(1));
    if (node.is<Div>()) {
      const double divisor = constant_number(node.operand(1)).value_or(0);
      return divisor != 0 ? x * Polynomial{{1 / divisor}} : Polynomial();
    }
    if (node.is<PowScalar>()) {
      const Scalar& exponent = Match<PowScalar>(node)->exponent;
      if (exponent.is(2)) return x * x;
      return exponent.is(3) ? x * x * x : Polynomial();
    }
    if (std::exchange(function, &node) != nullptr) return {};
    inner = x;
    return {{1, 0, 1}};
  }

  Values values_;
  List<Polynomial> polynomials_;
};

/// The same for a pattern in one capture.
struct FormulaAlgebra {
  Polynomial inner, outer;
  pattern::Pattern function = pattern::anything();

  explicit FormulaAlgebra(const pattern::Pattern& formula) { outer = expanded(formula); }

 private:
  Polynomial expanded(const pattern::Pattern& part) {
    if (part.kind() == pattern::Pattern::Kind::Capture) return {{1, 1}};
    if (part.kind() == pattern::Pattern::Kind::Number) return {{part.number()}};
    const Polynomial x = expanded(part.inner()[0]);
    const TypeId op = part.op().id;
    if (op == type_id<Add>) return x + expanded(part.inner()[1]);
    if (op == type_id<Sub>) return x + expanded(part.inner()[1]) * Polynomial{{-1}};
    if (op == type_id<Mul>) return x * expanded(part.inner()[1]);
    if (op == type_id<Div>) return x * Polynomial{{1 / part.inner()[1].number()}};
    function = part;
    inner = x;
    return {{1, 0, 1}};
  }
};

inline constexpr double float_rounding = 2e-7;

/// A chain from `x` that multiplies out as one of the formulas does. Constants may be off by how float32 rounds them,
/// and inside the function by `inner_tolerance`.
inline pattern::Pattern multiplied_out(const pattern::Capture& x, const List<pattern::Pattern>& formulas,
                                       double inner_tolerance = float_rounding) {
  const List<FormulaAlgebra> ways(formulas.begin(), formulas.end());
  List<Item> functions;
  for (const FormulaAlgebra& way : ways) functions.push_back(way.function.op());
  constexpr Items arithmetic = items_of<Set<Arithmetic, PowScalar>>;
  const List<Item> allowed = List<Item>(arithmetic.begin(), arithmetic.end()) + functions;

  return x.through([=](Value result) {
    for (UnaryChain chain(result); is_float(result.dtype()) && chain.grow(allowed);) {
      const auto is_function = [&](const Node* node) { return matches_any(functions, *node); };
      if (ranges::none_of(chain.nodes(), is_function) || chain.source().type() != result.type()) continue;
      const ChainAlgebra found(chain);
      const auto fits = [&](const FormulaAlgebra& way) {
        return found.outer.is(way.outer, float_rounding) && found.inner.is(way.inner, inner_tolerance) &&
               way.function.admits(found.function->result());
      };
      if (std::any_of(ways.begin(), ways.end(), fits)) return chain.source();
    }
    return Value();
  });
}

}  // namespace lowering::detail
