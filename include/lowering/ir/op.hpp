// What an op is, and its description at run time.
//
// An op is a tag struct with:
//   using Args = ...;                                     a plain struct of operands and arguments
//   static Type infer(const Args&);                       or Types; throws on arguments that make no sense
//   static Tensor evaluate(const Args&, const Evaluation&);   or Tensors; optional, but needed to fold and to verify
//   static void normalize(Args&);                         optional: resolves negative axes and defaults, once
//   static constexpr Layout layout;                       optional: how it follows a permutation of its operands
//   static constexpr auto axis_field = &Args::axis;       for HasAxes and Reduces: an Int or Ints; by default `dim`
//   static constexpr bool commutes = true;                optional: its two operands may change places
//   static constexpr bool moves_data = true;              optional: results are elements of the operands, unchanged
//   static constexpr bool is_random = true;               optional: its nodes are neither folded nor merged
#pragma once

#include <any>
#include <lowering/support/callback.hpp>

#include "fields.hpp"

namespace lowering {

/// How an op follows a permutation of its operands.
enum class Layout : std::uint8_t {
  Fixed,      ///< operands and results keep their axis order
  Pointwise,  ///< any order, broadcasting included
  HasAxes,    ///< any order; its `axis_field` names axes, which follow
  Reduces,    ///< the same, and those axes vanish unless the result keeps its rank
  PerAxis,    ///< any order; each of its lists has an entry per axis, as a pad or a slice does
  LastAxis,   ///< any order that keeps the first operand's last axis last; other operands are fixed
};

/// What an evaluator sees: its operands' tensors, and the sizes of this run.
class Evaluation {
 public:
  using Lookup = detail::Callback<const Tensor&(Value)>;
  using Call = detail::Callback<Tensors(const Graph&, const Tensors&)>;

  /// It refers to all four, which must outlive it.
  Evaluation(const Types& results, const Bindings& bindings, Lookup lookup, Call call)
      : results_(&results), bindings_(&bindings), lookup_(lookup), call_(call) {}

  const Tensor& operator[](Value operand) const { return lookup_(operand); }

  Int size(const Size& size) const { return size.evaluate(*bindings_); }
  Ints sizes(const Shape& shape) const {
    Ints numbers;
    for (const Size& each : shape) numbers.push_back(size(each));
    return numbers;
  }

  Ints result_shape(Int index = 0) const { return sizes((*results_)[index].shape); }

  /// A tensor of zeros, with the type of one of the node's results.
  Tensor result(Int index = 0) const { return {(*results_)[index].dtype, result_shape(index)}; }

  Tensors call(const Subgraph& subgraph, const Tensors& inputs) const { return call_(*subgraph, inputs); }

 private:
  const Types* results_;
  const Bindings* bindings_;
  Lookup lookup_;
  Call call_;
};

/// An op without its type: its name, its fields and its rules.
struct OpInfo {
  detail::TypeId id, args_id;
  std::string_view name;
  Layout layout;
  bool moves_data;
  Fields (*fields)(std::any&);
  Types (*infer)(std::any&);
  Tensors (*evaluate)(const std::any&, const Evaluation&);  ///< null if the op has no evaluator
  FieldPointer (*axis_field)(std::any&) = nullptr;          ///< null unless its layout has axes
  bool commutes = false;
  const void *local_id = nullptr, *local_args_id = nullptr;
  void* (*address_of_args)(std::any&) = nullptr;
  bool is_random = false;

  bool operator==(const OpInfo& other) const { return id == other.id && local_id == other.local_id; }
};

/// A diagnosis: an op's layout has axes, but the op names no field for them.
template <class...>
struct UndeclaredAxis;
/// Names the op that lacks the field.
template <class>
struct AddAnAxisFieldTo;

namespace detail {

/// One of 64 bits, for quick filters on sets of ops.
constexpr std::uint64_t bit_of(TypeId id) { return std::uint64_t{1} << (id >> 58U); }

inline Types as_list(Type&& type) {
  Types types;
  types.push_back(std::move(type));
  return types;
}
inline Types as_list(Types types) { return types; }
inline Tensors as_list(Tensors tensors) { return tensors; }
inline Tensors as_list(Tensor tensor) {
  Tensors tensors;
  tensors.push_back(std::move(tensor));
  return tensors;
}

/// Each any_cast compiles the copying of its type, so what reads a node's arguments has only their address.
template <class Args>
void* address_in(std::any& args) {
  return std::any_cast<Args>(&args);
}

template <class Args>
Fields erased_fields(std::any& args) {
  return fields_of(*std::any_cast<Args>(&args));
}

template <class Op>
Types erased_infer(std::any& erased) {
  auto& args = *std::any_cast<typename Op::Args>(&erased);
  if constexpr (requires { &Op::normalize; }) Op::normalize(args);
  return as_list(Op::infer(args));
}

template <class Op>
Tensors erased_evaluate(const std::any& args, const Evaluation& evaluation) {
  return as_list(Op::evaluate(*std::any_cast<typename Op::Args>(&args), evaluation));
}

template <class Args, auto member>
FieldPointer erased_axis_field(std::any& args) {
  return PointTo{}(&(std::any_cast<Args>(&args)->*member))[0];
}

template <class Op, class Args = typename Op::Args>
constexpr decltype(OpInfo::axis_field) axis_field_of() {
  if constexpr (requires { Op::axis_field; }) {
    return &erased_axis_field<Args, Op::axis_field>;
  } else if constexpr (requires { &Args::dim; }) {
    return &erased_axis_field<Args, &Args::dim>;
  } else {
    [[maybe_unused]] const UndeclaredAxis<AddAnAxisFieldTo<Op>> mistake;
  }
}

template <class Op>
concept HasAxes = Op::layout == Layout::HasAxes || Op::layout == Layout::Reduces;

template <class Op>
constexpr OpInfo describe() {
  OpInfo info{type_id<Op>, type_id<typename Op::Args>,        type_name<Op>,     Layout::Fixed,
              false,       &erased_fields<typename Op::Args>, &erased_infer<Op>, nullptr};
  if constexpr (requires { Op::layout; }) info.layout = Op::layout;
  if constexpr (requires { Op::moves_data; }) info.moves_data = Op::moves_data;
  if constexpr (requires { &Op::evaluate; }) info.evaluate = &erased_evaluate<Op>;
  if constexpr (HasAxes<Op>) info.axis_field = axis_field_of<Op>();
  if constexpr (requires { bool{Op::commutes}; }) info.commutes = Op::commutes;
  if constexpr (requires { bool{Op::is_random}; }) info.is_random = Op::is_random;
  info.address_of_args = &address_in<typename Op::Args>;
  info.local_id = local_id<Op>;
  info.local_args_id = local_id<typename Op::Args>;
  return info;
}

}  // namespace detail

/// The one description of an op.
template <class Op>
inline constexpr OpInfo op_info = detail::describe<Op>();

namespace detail {

/// What it takes to make a node of an op from text.
struct ReadableOp {
  const OpInfo* info;
  std::any (*default_args)();
};

template <class Args>
std::any default_args() {
  return Args{};
}

template <class Op>
ReadableOp readable_op() {
  return {&op_info<Op>, &default_args<typename Op::Args>};
}

}  // namespace detail

/// The name and the type of an input.
struct InputArgs {
  std::string name;
  Types type;
};

/// An input of its graph. Made by Graph::add_input, and present in every graph.
struct Input {
  using Args = InputArgs;
  static Types infer(const Args& args) { return args.type; }
};

/// The elements of a constant, and their scales if they are quantized.
struct ConstantArgs {
  LazyTensor data;
  SharedQuantization quantization = {};  ///< if set, `data` holds the stored integers
};

/// A symbol, and the tensor that holds its number.
struct DefineSizeArgs {
  Value count;  ///< an int32 of rank 0
  Size symbol;
};

/// Gives a symbol the number that a tensor holds. Nothing reads its result: whatever mentions the symbol depends on it.
/// So a graph keeps it as it keeps its outputs, and runs it before them.
struct DefineSize {
  using Args = DefineSizeArgs;

  static Type infer(const Args& args) {
    require(args.count.type() == Type{DType::Int32, {}}, {"its count must be one int32, not ", args.count.type()});
    require(symbols_of(args.symbol) == List<std::string>{to_string(args.symbol)}, {args.symbol, " is no symbol"});
    return args.count.type();
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) { return e[args.count]; }
};

/// The condition that fails a call, and the reason.
struct FailIfArgs {
  Value fault;  ///< bools of any shape
  std::string message;
};

/// Fails the call if any element is true. Nothing reads its result, so a graph keeps it as it keeps its outputs.
struct FailIf {
  using Args = FailIfArgs;

  static Type infer(const Args& args) {
    require(args.fault.dtype() == DType::Bool, {"its fault must be bool, not ", args.fault.dtype()});
    return {DType::Bool, {}};
  }
  static Tensor evaluate(const Args& args, const Evaluation& e) {
    const Tensor& fault = e[args.fault];
    for (Int i = 0; i < fault.count(); ++i) require(fault.integer(i) == 0, {args.message});
    return e.result();
  }
};

/// Any pass may make one, and every backend takes it.
struct Constant {
  using Args = ConstantArgs;
  static Type infer(const Args& args) {
    require(args.data.has_storage(), {"a constant has no data"});
    return {args.quantization ? DType::Float32 : args.data.dtype(), to_shape(args.data.shape()), args.quantization};
  }
};

}  // namespace lowering
