// The sizes of a program's inputs: their symbols, what the user has fixed or bounded, and how the example lay in
// memory.
#pragma once

#include "assertions.hpp"
#include "fixed_dim.hpp"
#include "graph_importer.hpp"

namespace lowering::detail {

struct UserInput {
  std::string_view name;
  bool is_number = false;  // a Python int that was exported as dynamic
};

class InputSizes {
 public:
  InputSizes(List<UserInput> inputs, Scope& scope, ImportState& shared)
      : inputs_(std::move(inputs)), scope_(&scope), shared_(&shared) {}

  void introduce_symbols(const List<FixedDim>& dims) {
    for (const FixedDim& dim : dims) {
      const Json size = size_named_by(dim);
      if (dim.is_bound) {
        shared_->symbols.bound(size, dim.size, text({"axis ", dim.axis, " of ", dim.input}));
        continue;
      }
      shared_->symbols.introduce(size, dim.size, text({"axis ", dim.axis, " of ", dim.input}));
      const Size result = shared_->symbols.size(size);
      require(result == dim.size,
              {"axis ", dim.axis, " of ", dim.input, " cannot be ", dim.size, ": the program has it as ", result});
      if (dim.size == 1 && size.choice().name() != "as_int") {
        shared_->provenance.notes.push_back(
            text({"axis ", dim.axis, " of ", dim.input,
                  " was exported as at least 2; if the model treats a size of 1 specially, the file does not"}));
      }
    }
    for (const UserInput& input : inputs_) {
      for (const Json& size : input.is_number ? List<Json>{} : sizes_of(input))
        shared_->symbols.introduce(size, std::nullopt, std::string(input.name));
    }
    for (const FixedDim& dim : dims) {
      if (dim.is_bound && input_called(dim.input).is_number) continue;  // its symbol is yet to come
      const Size size = shared_->symbols.size(size_named_by(dim));
      require(never_above(size, dim.size), {"axis ", dim.axis, " of ", dim.input, " cannot be at most ", dim.size,
                                            ": the program has it as ", size});
    }
  }

  /// Whether the input's example had its channels last in memory, and so was not contiguous.
  bool lies_channels_last(std::string_view input) {
    const Json record = scope_->record(input);
    if (record["sizes"].items().size() != 4 || !record.find("strides") || scope_->is_complex(input)) return false;
    const Ints sizes = example_sizes_of(record["sizes"]), strides = example_sizes_of(record["strides"]);
    const auto is_dense_in = [&](const Ints& order) {
      Int step = 1;
      for (const Int axis : order.reversed()) {
        if (sizes[axis] != 1 && strides[axis] != step) return false;
        step = checked_mul(step, sizes[axis]);
      }
      return true;
    };
    return strides.size() == 4 && !is_dense_in(iota(4)) && is_dense_in({0, 2, 3, 1});
  }

  /// The file takes it as an int32 of rank 0. If it is a tensor's size too, or is fixed, the two must agree.
  Value add_number(AnyBuilder b, const UserInput& input) {
    const Value given = b.input(std::string(input.name), {}, DType::Int32);
    const Json recorded = scope_->record(input.name);
    const std::string reason = text({"the input ", input.name, " has a value that was not exported"});
    if (const std::optional<Size> symbol = shared_->symbols.introduce_number(recorded)) {
      fail_outside(b, given, symbol->range(), reason);
      b.make<DefineSize>({given, *symbol});
    } else {
      b.make<FailIf>({not_equal(b, given, number(b, shared_->symbols.size(recorded), DType::Int32)), reason});
    }
    return given;
  }

 private:
  const UserInput& input_called(const std::string& name) const {
    List<std::string_view> names;
    for (const UserInput& input : inputs_) {
      if (input.name == name || std::to_string(names.size()) == name) return input;
      names.push_back(input.name);
    }
    fail({"the program has no input '", name, "'; its inputs are ", join(names)});
  }

  /// A number counts as its own axis 0.
  List<Json> sizes_of(const UserInput& input) {
    return input.is_number ? List{scope_->record(input.name)} : scope_->record(input.name)["sizes"].items();
  }

  Json size_named_by(const FixedDim& dim) {
    const List<Json> sizes = sizes_of(input_called(dim.input));
    require(dim.axis >= -sizes.length() && dim.axis < sizes.length(),
            {"the input ", dim.input, " has no axis ", dim.axis});
    return sizes[wrap_axis(dim.axis, sizes.length())];
  }

  List<UserInput> inputs_;
  Scope* scope_;
  ImportState* shared_;
};

}  // namespace lowering::detail
