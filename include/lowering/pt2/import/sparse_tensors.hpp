// A sparse tensor that a program makes only to make it dense again. Nothing else can read it.
#pragma once

#include "call.hpp"

namespace lowering::detail {

class SparseTensors {
 public:
  /// False if the call is none of those that make, coalesce or densify one.
  bool follow(const Invocation& call, Scope& scope) {
    if (call.results.size() != 1) return false;
    if (call.name.starts_with("aten.sparse_coo_tensor.indices") ||
        call.name == "aten._sparse_coo_tensor_with_dims_and_tensors.default")
      return keep(call, made_dense(call, scope), scope);
    const bool densifies = call.name == "aten.to_dense.default" || call.name == "aten._to_dense.default";
    const bool coalesces = call.name == "aten.coalesce.default" || call.name == "aten._coalesce.default";
    const Value* dense = densifies || coalesces ? dense_.find(call.first_operand()) : nullptr;
    if (dense == nullptr) return false;
    if (coalesces) return keep(call, *dense, scope);
    define_results(call, {*dense}, scope);
    return true;
  }

 private:
  bool keep(const Invocation& call, Value dense, Scope& scope) {
    scope.define_as_refused(call.results[0], "a sparse tensor can only be made dense; call to_dense() on it first");
    dense_.insert(call.results[0], dense);
    return true;
  }

  /// Values add up where indices repeat.
  static Value made_dense(const Invocation& call, const Scope& scope) {
    const AnyBuilder b = call.b;
    const List<std::string_view> operands = tensor_names(call.arguments());
    require(operands.size() == 2, {"it needs indices and values"});
    const Json record = scope.record(call.results[0]);
    const Shape shape = scope.symbols().sizes(record["sizes"]);
    const Value indices = scope.read(operands[0]);
    const Value values = cast(b, scope.read(operands[1]), dtype_from_schema(record["dtype"].integer()));
    const Int axes = indices.size(0).fixed();
    require(axes >= 1 && axes <= shape.length(), {"it has indices for ", axes, " axes"});
    Value offsets = b.scalar(0, DType::Int32);
    for (Int axis = 0; axis < axes; ++axis) {
      const Value index = cast(b, checked(b, select(b, indices, 0, axis), shape[axis]), DType::Int32);
      offsets = add(b, mul(b, offsets, number(b, shape[axis], DType::Int32)), index);
    }
    const Value zeros = merge_axes(b, full(b, shape, 0, values.dtype()), 0, axes);
    return reshape(b, b.make<Scatter>({zeros, 0, offsets, values, "sum"}), shape);
  }

  Dictionary<std::string_view, Value> dense_;
};

}  // namespace lowering::detail
