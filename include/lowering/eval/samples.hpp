// Example inputs of a program, for calibrating.
#pragma once

#include <algorithm>

#include "interpreter.hpp"

namespace lowering {

/// In dB: the least signal to noise that a conversion accepts unless it is told otherwise. The noise is then a sixth of
/// the signal.
inline constexpr double default_min_sqnr = 15;

/// How samples are run. No result depends on it.
struct SampleRunning {
  Int threads = 0;  ///< 0 is one for each core
  std::function<void(std::string_view stage, Int done, Int total)> progress = {};
};

namespace detail {

/// `array` with a first axis that counts samples of `shape`, if they lie along the batch axis instead. Otherwise as it
/// is. Rows that fill no batch are left out.
inline LazyTensor with_sample_axis(const LazyTensor& array, const Shape& shape) {
  const Ints& given = array.shape();
  const Int missing = shape.length() + 1 - given.length();
  if (missing <= 0 || given.empty()) return array;
  Ints batch;
  for (const Size& size : shape.first(missing)) batch.push_back(std::max<Int>(truncate(size.range().low), 1));
  if (all_are(batch, 1)) return array.reshaped(given.first(1) + batch + given.from(1));
  const Int count = given[0] / batch[0];
  if (missing > 1 || count == 0) return array;
  const Ints zeros = Ints::filled(given.length(), 0), ones = Ints::filled(given.length(), 1);
  return array.sliced(zeros, given.with(0, count * batch[0]), ones).reshaped(Ints{count} + given.with(0, batch[0]));
}

}  // namespace detail

/// One array for each input, with the samples along a new first axis or along the batch axis. They are matched by name,
/// or in order if none has a name. A buffer that the program updates may be left out: the samples are then consecutive
/// calls, each of which finds the buffer as the one before left it.
class Samples {
 public:
  Samples() = default;
  explicit Samples(List<NamedTensor> arrays, SampleRunning running = {})
      : arrays_(std::move(arrays)), running_(std::move(running)) {}

  bool empty() const { return arrays_.empty(); }
  const SampleRunning& running() const { return running_; }

  /// The samples that weights are fitted to, which are all but the held-out ones.
  Samples fitted() const { return with({Choice::Fitted}); }

  /// The samples that accuracy is measured on: the last quarter, or all if there are too few to spare any.
  Samples held_out() const { return with({Choice::HeldOut}); }

  /// The first half of the samples and the second. If there is only one sample, both halves have it.
  std::array<Samples, 2> halves() const { return {with({Choice::FirstHalf}), with({Choice::SecondHalf})}; }

  /// At most `count` of them, evenly spread.
  Samples some(Int count) const { return with({Choice::Spread, count}); }

  /// At most `count` of them, from the start.
  Samples first(Int count) const { return with({Choice::First, count}); }

  /// All the samples that these were chosen from.
  Samples all() const {
    Samples whole = *this;
    whole.choices_.clear();
    return whole;
  }

  /// The same, but showing no progress.
  Samples silent() const {
    Samples copy = *this;
    copy.running_.progress = {};
    return copy;
  }

  /// The same, but they may hold infinities and NaN, from which no range could be taken.
  Samples with_infinities() const {
    Samples copy = *this;
    copy.must_be_finite_ = false;
    return copy;
  }

  /// How many samples there are. Throws, naming the tensor, unless the arrays fit the graph.
  Int count(const Graph& graph) const { return span_in(arrays_for(graph)).count; }

  /// Where each of these lies among all().
  Ints places(const Graph& graph) const {
    const Span span = span_in(arrays_for(graph));
    Ints places = iota(span.count);
    for (Int& place : places) place = span.first + place * span.step;
    return places;
  }

  /// The buffers that have no array, and so go from one sample to the next.
  List<State> carried_states(const Graph& graph) const {
    const Arrays arrays = arrays_for(graph);
    List<State> carried = graph.states();
    carried.erase_if([&](const State& state) { return arrays[state.input].has_value(); });
    return carried;
  }

  /// A buffer that has no array has its initial value here.
  Tensors inputs(const Graph& graph, Int sample) const {
    const Arrays arrays = arrays_for(graph);
    const Span span = span_in(arrays);
    const Int place = span.first + sample * span.step;
    Tensors tensors;
    for (Int i = 0; i < arrays.length(); ++i) {
      const std::optional<LazyTensor>& array = arrays[i];
      tensors.push_back(array ? one_of(*array, place) : graph.states()[i - user_inputs(graph)].initial.load());
      require(!must_be_finite_ || is_finite(tensors.back()),
              {"sample ", place, " of ", graph.input_name(i), " is not finite"});
    }
    return tensors;
  }

 private:
  using Arrays = List<std::optional<LazyTensor>>;  // by input, each with a first axis that counts the samples

  struct Span {
    Int first, count, step = 1;

    Span part(Int start, Int length, Int stride = 1) const { return {first + start * step, length, step * stride}; }
  };

  /// Only a graph tells how many samples there are, so choices are kept until then.
  struct Choice {
    enum Kind : std::uint8_t { Fitted, HeldOut, FirstHalf, SecondHalf, Spread, First };
    Kind kind = Fitted;
    Int most = 0;

    Span from(const Span& span) const {
      const Int spared = span.count >= 8 ? span.count / 4 : 0, half = span.count / 2;
      if (kind == Fitted) return span.part(0, span.count - spared);
      if (kind == HeldOut) return spared > 0 ? span.part(span.count - spared, spared) : span;
      if (kind == FirstHalf) return half > 0 ? span.part(0, half) : span;
      if (kind == SecondHalf) return span.part(half, span.count - half);
      return span.count > most ? span.part(0, most, kind == Spread ? span.count / most : 1) : span;
    }
  };

  Samples with(const Choice& choice) const {
    Samples chosen = *this;
    chosen.choices_.push_back(choice);
    return chosen;
  }

  Span span_in(const Arrays& arrays) const {
    const auto is_given = [](const std::optional<LazyTensor>& array) { return array.has_value(); };
    Span span{0, (*std::find_if(arrays.begin(), arrays.end(), is_given))->shape()[0]};
    for (const Choice& choice : choices_) span = choice.from(span);
    return span;
  }

  Arrays arrays_for(const Graph& graph) const {
    Arrays arrays = matched_to_inputs(graph);
    Int count = 0;
    for (Int i = 0; i < arrays.length(); ++i) {
      std::optional<LazyTensor>& array = arrays[i];
      const Value input = graph.inputs()[i];
      require(array || i >= user_inputs(graph),
              {"there are no samples of the input ", graph.input_name(i), "; the arrays are ", names()});
      if (!array) continue;
      const Ints given = array->shape();
      array = detail::with_sample_axis(*array, input.shape());
      const Ints& shape = array->shape();
      if (count == 0) count = std::max<Int>(shape.empty() ? 1 : shape[0], 1);
      const Shape wanted = Shape{count} + input.shape();
      const auto fits = [](Int size, const Size& each) { return !each.is_fixed() || each == size; };
      require(std::equal(shape.begin(), shape.end(), wanted.begin(), wanted.end(), fits),
              {"the samples of ", graph.input_name(i), " have the shape ", given, ", but should have ", wanted,
               ": a new first axis counts the samples"});
      require(is_float(input.dtype()) || !is_float(array->dtype()),
              {"the samples of ", graph.input_name(i), " are floats, but it is ", input.dtype()});
    }
    return arrays;
  }

  Arrays matched_to_inputs(const Graph& graph) const {
    require(!empty(), {"there are no samples to calibrate with"});
    require(arrays_.size() <= graph.inputs().size(), {"there are ", arrays_.size(), " arrays of samples (", names(),
                                                      "), but only ", graph.inputs().size(), " inputs"});
    List<std::string> inputs;
    for (Int i = 0; i < graph.inputs().length(); ++i) inputs.push_back(graph.input_name(i));
    const bool are_named = std::any_of(arrays_.begin(), arrays_.end(), &has_name);
    const bool leaves_no_choice = arrays_.length() == 1 && user_inputs(graph) == 1 && !inputs.contains(arrays_[0].name);
    auto arrays = Arrays::of_length(inputs.length());
    for (Int i = 0; i < arrays_.length(); ++i) {
      const auto& [name, data] = arrays_[i];
      const bool is_in_order = !are_named || leaves_no_choice;
      require(is_in_order || inputs.contains(name),
              {"the samples '", detail::printable(name), "' are named for no input; the inputs are ",
               detail::join(inputs), ". Name every array after its input, or name none and give them in order"});
      arrays[is_in_order ? i : inputs.index_of(name)] = data;
    }
    return arrays;
  }

  /// NumPy calls the arrays that it is given without names arr_0, arr_1 and so on.
  static bool has_name(const NamedTensor& array) {
    const std::string& name = array.name;
    const bool is_numbered = name.starts_with("arr_") && name.find_first_not_of("0123456789", 4) == std::string::npos;
    return !name.empty() && !is_numbered;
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

  List<NamedTensor> arrays_;
  SampleRunning running_;
  List<Choice> choices_;
  bool must_be_finite_ = true;
};

}  // namespace lowering
