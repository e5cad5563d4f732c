// The values and instructions of one method. Tensors are put into areas, whose places are settled later.
#pragma once

#include "segments.hpp"

namespace lowering::detail::executorch {

/// A tensor of a method. A constant enters the file only when a kernel is given it, so it can still be rearranged.
struct Slot {
  DType dtype = DType::Float32;
  Shape shape = {};
  int32_t index = -1;  ///< among the values
  Int area = -1;
  LazyTensor data = {};

  static Slot of(const LazyTensor& constant) {
    return {constant.dtype(), to_shape(constant.shape()), -1, -1, constant};
  }

  bool is_constant() const { return data.has_storage(); }
  Int rank() const { return shape.length(); }
  Type type() const { return {dtype, shape}; }
};

using Slots = List<Slot>;

/// A size as a kernel's argument: a number, or a value that is computed as the method runs.
struct Count {
  Size size;
  int32_t index = -1;
};

using Counts = List<Count>;

/// Indices for one axis, and None for those before it.
struct IndexAlong {
  Int axis;
  Slot index;
};

/// A stretch of the arena.
struct Area {
  Int bytes = 0;
  Int offset = 0;
  Int parent = -1;  ///< the area from whose start the offset counts
};

/// It is a template so that only a program that writes this format compiles the writers of its tables.
template <class Deferred = void>
class Method {
 public:
  Method(std::string name, Segments& segments) : plan_{std::move(name)}, segments_(&segments) {}

  Segments& segments() { return *segments_; }

  // Memory

  Int add_area(Area area) {
    areas_.push_back(area);
    return areas_.length() - 1;
  }

  Area& area(Int index) { return areas_[index]; }

  /// The areas of new tensors, until someone takes them off this list to place them.
  Ints& unplaced() { return unplaced_; }

  Slot new_tensor(const Type& type) {
    unplaced_.push_back(add_area({largest_bytes(type)}));
    return tensor_in(unplaced_.back(), type);
  }

  Slot tensor_in(Int area, const Type& type) {
    const auto index = static_cast<int32_t>(plan_.values.size());
    plan_.values.emplace_back();
    planned_.push_back({index, area, largest_bytes(type), table_of(type)});
    return {type.storage(), type.shape, index, area};
  }

  /// A tensor that holds state. The runtime gives it its initial value when it loads the method.
  Slot state_in(Int area, const std::string& name, const LazyTensor& initial) {
    Slot state = tensor_in(area, Slot::of(initial).type());
    if (initial.count() > 0) planned_.back().table.data_buffer_idx = segments_->initial_value(initial);
    planned_.back().table.extra_tensor_info = {0, name};
    return state;
  }

  void set_dim_order(const Slot& tensor, const Ints& order) {
    for (Planned& each : planned_) {
      if (each.index == tensor.index) each.table.dim_order = {order.begin(), order.end()};
    }
  }

  // Instructions. A kernel is named as in ATen, with its overload, and gets every argument of its schema.

  /// Calls a kernel with one result, which is a new tensor.
  template <class... Arguments>
  Slot call(std::string_view kernel, const Type& result, const Arguments&... arguments) {
    Slot out = new_tensor(result);
    call_plainly(kernel, arguments..., out, out);
    return out;
  }

  /// The same for two results.
  template <class... Arguments>
  Slots call_for_two(std::string_view kernel, const Type& first, const Type& second, const Arguments&... arguments) {
    Slots outs{new_tensor(first), new_tensor(second)};
    call_plainly(kernel, arguments..., outs[0], outs[1], outs);
    return outs;
  }

  /// Calls one of the runtime's operators on numbers.
  template <class... Arguments>
  Count call_for_size(std::string_view kernel, const Size& result, const Arguments&... arguments) {
    Count out{result, add_value(IntValue{})};
    call_plainly(kernel, arguments..., out);
    return out;
  }

  /// The arguments end in the outs, and then the result once more.
  template <class... Arguments>
  void call_plainly(std::string_view kernel, const Arguments&... arguments) {
    const Call call{operator_called(kernel), {value_of(arguments)...}};
    instructions_.push_back({{Call::kernel_tag, call}});
  }

  void call_delegate(std::string id, Bytes payload, const Slots& inputs_and_outputs) {
    Call call{static_cast<int32_t>(plan_.delegates.size())};
    plan_.delegates.push_back({std::move(id), {1, segments_->segment_of(blob_of(std::move(payload)))}});
    for (const Slot& tensor : inputs_and_outputs) call.args.push_back(value_of(tensor));
    instructions_.push_back({{Call::delegate_tag, call}});
  }

  /// A jump that is taken if the condition, a bool or a tensor of one, is false.
  struct Jump {
    Int instruction;
    int32_t condition;
  };

  template <class Condition>
  Jump jump_unless(const Condition& condition) {
    instructions_.emplace_back();
    return {instructions_.length() - 1, value_of(condition)};
  }

  Int next_instruction() const { return instructions_.length(); }

  void aim(Jump jump, Int destination) {
    instructions_[jump.instruction] = {{JumpFalseCall::tag, JumpFalseCall{jump.condition, wire::int32(destination)}}};
  }

  /// The method's tables. Call it once all areas have their places.
  ExecutionPlan finish(const Slots& inputs, const Slots& outputs) {
    for (const Slot& input : inputs) plan_.inputs.push_back(value_of(input));
    for (const Slot& output : outputs) plan_.outputs.push_back(value_of(output));
    Int arena = 0;
    for (Planned& tensor : planned_) {
      Int offset = 0;
      for (Int area = tensor.area; area >= 0; area = areas_[area].parent) offset += areas_[area].offset;
      arena = std::max(arena, offset + tensor.bytes);
      const auto bits = static_cast<uint64_t>(offset);
      tensor.table.allocation_info = {1, static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32U)};
      plan_.values[tensor.index] = {{TensorValue::tag, std::move(tensor.table)}};
    }
    plan_.non_const_buffer_sizes = {0, arena + Segments::overread};
    plan_.chains = {{{}, {}, std::move(instructions_)}};
    return std::move(plan_);
  }

 private:
  struct Planned {
    int32_t index;
    Int area, bytes;
    TensorValue table;
  };

  static Ints largest_sizes(const Shape& shape) {
    Ints sizes;
    for (const Size& size : shape) {
      require(size.range().high <= std::numeric_limits<int32_t>::max(),
              {"the size ", size, " has no bound that fits in 32 bits; give the inputs theirs with --max-dim"});
      sizes.push_back(std::max<Int>(detail::truncate(size.range().high), 0));
    }
    return sizes;
  }

  static Int largest_bytes(const Type& type) { return bytes_of(type.storage(), product(largest_sizes(type.shape))); }

  static TensorValue table_of(const Type& type) {
    constexpr Int highest_rank = 16;
    require(type.rank() <= highest_rank, {"ExecuTorch has no rank above ", highest_rank});
    const Ints axes = iota(type.rank());
    return {.scalar_type = scalar_type(type.storage()),
            .sizes = wire::int32s(largest_sizes(type.shape)),
            .dim_order = {axes.begin(), axes.end()},
            .shape_dynamism = is_fixed(type.shape) ? ShapeDynamism::Static : ShapeDynamism::Bounded};
  }

  int32_t operator_called(std::string_view kernel) {
    if (operators_.insert(kernel, static_cast<int32_t>(plan_.operators.size()))) {
      const std::size_t dot = kernel.find('.');
      const std::string space = kernel.find("::") == std::string_view::npos ? "aten::" : "";
      const std::string_view overload = dot == std::string_view::npos ? "" : kernel.substr(dot + 1);
      plan_.operators.push_back({space + std::string(kernel.substr(0, dot)), std::string(overload)});
    }
    return operators_[kernel];
  }

  template <class Table>
  int32_t add_value(Table table, int tag = Table::tag) {
    plan_.values.push_back({{tag, std::move(table)}});
    return static_cast<int32_t>(plan_.values.size() - 1);
  }

  int32_t value_of(const Slot& tensor) {
    if (!tensor.is_constant()) return tensor.index;
    if (tensor.data.count() == 0) return tensor_in(-1, tensor.type()).index;
    TensorValue table = table_of(tensor.type());
    table.data_buffer_idx = segments_->constant(tensor.data);
    return add_value(std::move(table));
  }

  int32_t value_of(Int number) {
    if (!numbers_.contains(number)) numbers_.insert(number, add_value(IntValue{number}));
    return numbers_[number];
  }

  int32_t value_of(int number) { return value_of(Int{number}); }
  int32_t value_of(bool truth) { return add_value(BoolValue{truth}); }
  int32_t value_of(double number) { return add_value(DoubleValue{number}); }
  int32_t value_of(const char* words) { return add_value(StringValue{words}); }
  int32_t value_of(std::nullopt_t /*none*/) { return add_value(NullValue{}); }
  int32_t value_of(DType dtype) { return value_of(Int{scalar_type(dtype)}); }
  int32_t value_of(const Count& count) { return count.index >= 0 ? count.index : value_of(count.size.fixed()); }

  /// Its one element, as a Scalar of the same kind.
  int32_t value_of(const Tensor& scalar) {
    if (scalar.dtype() == DType::Bool) return value_of(scalar.integer(0) != 0);
    return is_float(scalar.dtype()) ? value_of(scalar.real(0)) : value_of(scalar.integer(0));
  }

  template <class Item>
  int32_t value_of(const std::optional<Item>& maybe) {
    return maybe ? value_of(*maybe) : value_of(std::nullopt);
  }

  template <class Number>
  int32_t value_of(const List<Number>& numbers) {
    IntList list;
    for (const Number& number : numbers) list.items.push_back(value_of(number));
    return add_value(std::move(list));
  }

  int32_t value_of(const Slots& tensors) {
    TensorList list;
    for (const Slot& tensor : tensors) list.items.push_back(value_of(tensor));
    return add_value(std::move(list));
  }

  int32_t value_of(const IndexAlong& along) {
    const TensorList list{Indices::filled(along.axis, -1) + Indices{value_of(along.index)}};
    return add_value(list, TensorList::tag_if_optional);
  }

  ExecutionPlan plan_;
  Segments* segments_;
  List<Choice> instructions_;
  List<Planned> planned_;
  List<Area> areas_;
  Ints unplaced_;
  detail::Dictionary<std::string, int32_t> operators_;
  detail::Dictionary<Int, int32_t> numbers_;
};

}  // namespace lowering::detail::executorch
