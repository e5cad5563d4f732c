// Example inputs of a program, for calibrating.
#pragma once

#include <algorithm>
#include <range/v3/algorithm/all_of.hpp>

#include "interpreter.hpp"

namespace lowering {

/// One array for each input, with the samples along a new first axis. They are matched by name if all inputs are named,
/// and otherwise in order. A buffer that the program updates may be left out, and then has its initial value.
class Samples {
 public:
  Samples() = default;
  explicit Samples(List<NamedTensor> arrays) : arrays_(std::move(arrays)) {}

  bool empty() const { return arrays_.empty(); }

  /// Throws, naming the tensor, unless the arrays fit the graph.
  Int count(const Graph& graph) const {
    require(!empty(), {"there are no samples to calibrate with"});
    require(arrays_.size() <= graph.inputs().size(), {"there are ", arrays_.size(), " arrays of samples (", names(),
                                                      "), but only ", graph.inputs().size(), " inputs"});
    const Ints& first = arrays_[0].data.shape();
    const Int count = first.empty() ? 0 : first[0];
    for (Int i = 0; i < graph.inputs().length(); ++i) {
      const NamedTensor* array = array_for(graph, i);
      if (array == nullptr) continue;
      const Shape wanted = Shape{std::max<Int>(count, 1)} + graph.inputs()[i].shape();
      const Ints& shape = array->data.shape();
      const auto fits = [](Int size, const Size& each) { return !each.is_fixed() || each == size; };
      require(std::equal(shape.begin(), shape.end(), wanted.begin(), wanted.end(), fits),
              {"the samples of ", graph.input_name(i), " have the shape ", shape, ", but should have ", wanted,
               ": a new first axis counts the samples"});
      require(is_float(graph.inputs()[i].dtype()) || !is_float(array->data.dtype()),
              {"the samples of ", graph.input_name(i), " are floats, but it is ", graph.inputs()[i].dtype()});
    }
    return count;
  }

  Tensors inputs(const Graph& graph, Int sample) const {
    Tensors tensors;
    for (Int i = 0; i < graph.inputs().length(); ++i) {
      const NamedTensor* array = array_for(graph, i);
      tensors.push_back(array != nullptr ? one_of(array->data, sample)
                                         : graph.states()[i - user_inputs(graph)].initial.load());
      const Reals values = tensors.back().reals();
      require(ranges::all_of(values, [](double x) { return std::isfinite(x); }),
              {"sample ", sample, " of ", graph.input_name(i), " is not finite"});
    }
    return tensors;
  }

 private:
  static Int user_inputs(const Graph& graph) { return graph.inputs().length() - graph.states().length(); }

  static Tensor one_of(const LazyTensor& all, Int sample) {
    const Int rank = all.shape().length();
    return all.sliced(Ints::filled(rank, 0).with(0, sample), all.shape().with(0, 1), Ints::filled(rank, 1))
        .load()
        .reshaped(all.shape().from(1));
  }

  std::string names() const {
    List<std::string> all;
    for (const NamedTensor& array : arrays_) all.push_back(array.name);
    return detail::join(all);
  }

  const NamedTensor* called(const std::string& name) const {
    const auto found =
        std::find_if(arrays_.begin(), arrays_.end(), [&](const NamedTensor& array) { return array.name == name; });
    return found != arrays_.end() ? &*found : nullptr;
  }

  const NamedTensor* array_for(const Graph& graph, Int input) const {
    bool by_name = false;
    for (Int i = 0; i < graph.inputs().length(); ++i) by_name = by_name || called(graph.input_name(i)) != nullptr;
    const NamedTensor* in_order = input < arrays_.length() ? &arrays_[input] : nullptr;
    const NamedTensor* array = by_name ? called(graph.input_name(input)) : in_order;
    require(array != nullptr || input >= user_inputs(graph),
            {"there are no samples of the input ", graph.input_name(input), "; the arrays are ", names()});
    return array;
  }

  List<NamedTensor> arrays_;
};

}  // namespace lowering
