// Example inputs of a program, for calibrating.
#pragma once

#include <algorithm>
#include <range/v3/algorithm/all_of.hpp>

#include "interpreter.hpp"

namespace lowering {

/// How samples are run. No result depends on it.
struct SampleRunning {
  Int threads = 0;  ///< 0 is one for each core
  std::function<void(std::string_view stage, Int done, Int total)> progress = {};
};

/// One array for each input, with the samples along a new first axis. They are matched by name if all inputs are named,
/// and otherwise in order. A buffer that the program updates may be left out, and then has its initial value.
class Samples {
 public:
  Samples() = default;
  explicit Samples(List<NamedTensor> arrays, SampleRunning running = {})
      : arrays_(std::move(arrays)), running_(std::move(running)) {}

  bool empty() const { return arrays_.empty(); }
  const SampleRunning& running() const { return running_; }

  /// Those that weights are fitted to: all but the held-out ones.
  Samples fitted() const { return is_split() ? part(0, length() - length() / 4) : *this; }

  /// Those that accuracy is measured on: the last quarter, or all if there are too few to spare any.
  Samples held_out() const { return is_split() ? part(length() - length() / 4, length() / 4) : *this; }

  /// The first and the second. Both are the whole, if there is but one.
  std::array<Samples, 2> halves() const {
    if (length() < 2) return {*this, *this};
    return {part(0, length() / 2), part(length() / 2, length() - length() / 2)};
  }

  /// The same, but showing no progress.
  Samples silent() const {
    Samples copy = *this;
    copy.running_.progress = {};
    return copy;
  }

  /// At most `count` of them, evenly spread.
  Samples some(Int count) const { return length() > count ? part(0, count, length() / count) : *this; }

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
      require(is_finite(tensors.back()),
              {"sample ", first_ + sample * step_, " of ", graph.input_name(i), " is not finite"});
    }
    return tensors;
  }

 private:
  /// 0 unless all arrays agree, which count() then reports.
  Int length() const {
    if (empty() || arrays_[0].data.shape().empty()) return 0;
    const Int first = arrays_[0].data.shape()[0];
    const auto has_it = [&](const NamedTensor& each) {
      return !each.data.shape().empty() && each.data.shape()[0] == first;
    };
    return ranges::all_of(arrays_, has_it) ? first : 0;
  }

  bool is_split() const { return length() >= 8; }

  Samples part(Int first, Int count, Int step = 1) const {
    Samples taken = *this;
    taken.first_ += first * step_;
    taken.step_ *= step;
    for (NamedTensor& array : taken.arrays_) {
      const Ints& shape = array.data.shape();
      const Ints zeros = Ints::filled(shape.length(), 0), ones = Ints::filled(shape.length(), 1);
      array.data = array.data.sliced(zeros.with(0, first), shape.with(0, count), ones.with(0, step));
    }
    return taken;
  }

  static Int user_inputs(const Graph& graph) { return graph.inputs().length() - graph.states().length(); }

  static bool is_finite(const Tensor& x) {
    for (Int i = 0; i < x.count(); ++i) {
      if (!std::isfinite(x.real(i))) return false;
    }
    return true;
  }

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
  SampleRunning running_;
  Int first_ = 0, step_ = 1;  // where these lie among the user's
};

}  // namespace lowering
