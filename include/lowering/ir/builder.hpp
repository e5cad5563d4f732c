// Makes nodes. Its type says which ops it may make, so that a pass cannot emit what it did not declare.
#pragma once

#include <string>
#include <utility>

#include "set.hpp"

namespace lowering {

/// A diagnosis: a pass makes an op that is not among its `emits`. It is never defined, so the compiler prints it whole.
template <class...>
struct UndeclaredEmit;
/// The op that a rule makes without declaring it.
template <class>
struct AddOp;
/// The pass or the set that must list that op.
template <class>
struct ToTheEmitsOf;

namespace detail {

template <class Allowed>
struct EmitsOf {
  using type = Allowed;
};

template <class Pass>
  requires requires { typename Pass::emits; }
struct EmitsOf<Pass> {
  using type = typename Pass::emits;
};

/// For flat sets.
template <class Allowed, class Wanted>
inline constexpr bool allows = false;

template <class Allowed, class... Wanted>
inline constexpr bool allows<Allowed, Set<Wanted...>> =
    is_among<Allowed, AnyOp> || ((std::is_same_v<Wanted, Constant> || is_among<Allowed, Wanted>)&&...);

template <class Allowed>
using FlatEmits = Flat<typename EmitsOf<Allowed>::type>;

template <class Allowed, class First, class... Rest>
consteval bool diagnose_emits(Set<First, Rest...>) {
  if constexpr (allows<FlatEmits<Allowed>, Set<First>>) {
    diagnose_emits<Allowed>(Set<Rest...>{});
  } else {
    [[maybe_unused]] const UndeclaredEmit<AddOp<First>, ToTheEmitsOf<Allowed>> mistake;
  }
  return true;
}

/// As a default argument, this spares each call the making and unmaking of a temporary.
inline const SharedQuantization unquantized;

class BuilderCore {
 public:
  BuilderCore(Graph& graph, const SharedSource* source) : graph_(&graph), source_(source) {}

  Value constant(LazyTensor data, SharedQuantization quantization = {}) const {
    return add(op_info<Constant>, ConstantArgs{std::move(data), std::move(quantization)}).result();
  }

  /// A constant that was computed, and so is held in memory. Unless quantized, it counts against
  /// limits::computed_bytes.
  Value constant(const Tensor& values, SharedQuantization quantization = {}) const {
    if (!quantization) graph_->count_computed(bytes_of(values.dtype(), values.count()));
    return constant(LazyTensor(values), std::move(quantization));
  }

  /// A constant of rank 0.
  Value scalar(const Scalar& number, DType dtype) const { return constant(Tensor::of_scalar(number, dtype)); }

  /// A constant of rank 1.
  Value integers(const Ints& numbers, DType dtype = DType::Int32) const {
    return constant(Tensor::of_integers(numbers, dtype));
  }

  /// Reports a node that can never be right, such as one with an index out of range.
  void refuse(const Node& node, const std::string& reason) const { graph_->refuse(node, reason); }

  const Graph& graph() const { return *graph_; }

 protected:
  [[gnu::noinline]] const Node& add(const OpInfo& op, std::any&& args,
                                    const SharedQuantization& quantization = unquantized) const {
    return graph_->add(op, std::move(args), source_ != nullptr ? *source_ : nullptr, quantization);
  }
  /// Out of line, so that it is compiled once for each op, and not wherever a rule makes one.
  template <class Op>
  [[gnu::noinline]] Value add_node(typename Op::Args& args, const SharedQuantization& quantization) const;

  Graph& editable() const { return *graph_; }

 private:
  Graph* graph_;
  const SharedSource* source_;
};

template <class Op>
Value BuilderCore::add_node(typename Op::Args& args, const SharedQuantization& quantization) const {
  return add(op_info<Op>, std::move(args), quantization).result();
}

}  // namespace detail

/// `Allowed` is an op, a Set of them, a pass (for its `emits`), or AnyOp. Pass it by value.
template <class Allowed = AnyOp>
class Builder : public detail::BuilderCore {
 public:
  explicit Builder(Graph& graph) : BuilderCore(graph, nullptr) {}

  /// New nodes carry `source`, which must outlive the builder.
  Builder(Graph& graph, const SharedSource& source) : BuilderCore(graph, &source) {}
  Builder(Graph& graph, SharedSource&& source) = delete;

  /// A builder narrows to any subset of its ops, so helpers are plain functions.
  template <class Wider>
  Builder(const Builder<Wider>& wider) : BuilderCore(wider) {
    using Narrower = detail::FlatEmits<Allowed>;
    if constexpr (!detail::allows<detail::FlatEmits<Wider>, Narrower>) detail::diagnose_emits<Wider>(Narrower{});
  }

  /// The first result of a new node.
  template <class Op>
  Value make(typename Op::Args args, const SharedQuantization& quantization = detail::unquantized) const {
    if constexpr (!detail::allows<detail::FlatEmits<Allowed>, Set<Op>>) detail::diagnose_emits<Allowed>(Set<Op>{});
    return add_node<Op>(args, quantization);
  }

  /// All results of a new node.
  template <class Op>
  Values make_all(typename Op::Args args) const {
    return make<Op>(std::move(args)).node().results();
  }

  /// Makes the nodes of a Formula (ops/formula.hpp), and gives its result.
  template <class Formula>
  Value operator()(const Formula& formula) const {
    using Ops = detail::Flat<typename Formula::ops>;
    if constexpr (!detail::allows<detail::FlatEmits<Allowed>, Ops>) detail::diagnose_emits<Allowed>(Ops{});
    return formula.operand(Builder<AnyOp>(static_cast<const BuilderCore&>(*this))).tensor();
  }

  /// A node like `model`, on other operands and perhaps other arguments. Needs SameOps.
  Values rebuild(const Node& model, const Values& operands, std::any args = {},
                 const SharedQuantization& quantization = {}) const {
    if constexpr (!detail::allows<detail::FlatEmits<Allowed>, Set<SameOps>>)
      detail::diagnose_emits<Allowed>(Set<SameOps>{});
    return editable().add_like(model, operands, std::move(args), quantization).results();
  }

  Value input(std::string name, Shape shape, DType dtype = DType::Float32) const
    requires std::is_same_v<Allowed, AnyOp>
  {
    return editable().add_input(std::move(name), {dtype, std::move(shape)});
  }

  void output(Value value, std::string name = {}) const
    requires std::is_same_v<Allowed, AnyOp>
  {
    editable().add_output(value, std::move(name));
  }

 private:
  template <class>
  friend class Builder;

  explicit Builder(const BuilderCore& core) : BuilderCore(core) {}
};

/// A builder that may make any op, and add inputs and outputs.
using AnyBuilder = Builder<AnyOp>;

}  // namespace lowering
