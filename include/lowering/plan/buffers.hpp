// The memory that a graph's values need, and how much of it is in use as its nodes run in some order.
#pragma once

#include <functional>
#include <range/v3/algorithm/count.hpp>

#include "../../ops/all.hpp"

namespace lowering {

/// A function of each element alone, or an update of a slice.
inline bool may_work_in_place(const Node& node) {
  return node.op().layout == Layout::Pointwise || is_any<Table, Requantize, UpdateSlice>(node);
}

/// A reshape, the same bits under another type, or a slice whose elements lie in one piece.
inline bool may_be_a_view(const Node& node) { return is_any<Reshape, Reinterpret, Slice>(node); }

/// What a device's kernels allow the planner.
struct MemoryOptions {
  Int alignment = 16;
  bool keeps_inputs = false;  ///< otherwise their memory is used again after their last reader, as a state's always is
  bool reorders = true;       ///< otherwise the order is Graph::order()
  /// Narrow these to what the device's kernels do.
  bool (*is_view)(const Node&) = &may_be_a_view;
  bool (*works_in_place)(const Node&) = &may_work_in_place;
  std::function<Int(const Node&)> scratch_bytes = {};  ///< to leave free in one piece while a node runs
  std::function<bool(Value)> lies_elsewhere = {};      ///< such a value gets no place, like a constant
};

namespace detail {

/// A dynamic size counts as its upper bound.
inline Int stored_bytes(const Type& type) {
  const Size count = element_count(type.shape);
  require(count.range().high <= static_cast<double>(limits::tensor_elements),
          {"memory cannot be planned for ", type, ", whose size has no bound"});
  return bytes_of(type.storage(), truncate(count.range().high));
}

/// Where a view starts in its operand, in bytes. Empty if its elements do not lie in one piece.
inline std::optional<Int> start_of_view(const Node& node) {
  const Type& from = node.operand(0).type();
  if (bits_of(from.storage()) != bits_of(node.result().type().storage())) return std::nullopt;
  if (!node.is<Slice>()) return 0;
  const Match<Slice> cut(node);
  if (!is_fixed(from.shape + cut->starts + cut->sizes) || bits_of(from.storage()) < 8) return std::nullopt;
  const Ints strides = contiguous_strides(fixed(from.shape)), dense = contiguous_strides(fixed(cut->sizes));
  for (const Int axis : iota(from.rank())) {
    if (cut->sizes[axis] != 1 && strides[axis] * cut->steps[axis] != dense[axis]) return std::nullopt;
  }
  return bytes_of(from.storage(), dot(fixed(cut->starts), strides));
}

/// A buffer holds one value and its views. Nodes go by their position in steps().
template <class Deferred>
class Buffers {
 public:
  struct Home {
    Int buffer = -1;  // none, for a constant
    Int offset = 0;
  };

  struct Step {
    const Node* node;
    Ints reads = {}, makes = {};  ///< buffers; one that is read twice is listed twice
    Ints may_overwrite = {};      ///< with its one result, if it is their last reader
  };

  Buffers(const Graph& graph, const MemoryOptions& options) : options_(options) {
    require(options.alignment > 0, {"the alignment must be above 0"});
    for (const Value input : graph.inputs()) {
      if (needs_a_place(input)) add_buffer(input);
    }
    inputs_ = bytes_.length();
    for (const Node* node : graph.order()) {
      if (!node->is_leaf()) add_step(*node);
    }
    const Values kept =
        graph.inputs().first(options.keeps_inputs ? graph.inputs().length() - graph.states().length() : 0);
    for (const Value value : graph.output_values() + kept) {
      if (home_of(value).buffer >= 0) ++reads_[home_of(value).buffer];  // a read that never comes
    }
  }

  const List<Step>& steps() const { return steps_; }
  const Ints& bytes() const { return bytes_; }
  const Ints& reads() const { return reads_; }
  Int inputs() const { return inputs_; }  ///< they have the first buffers
  Home home_of(Value value) const { return homes_.contains(value.id()) ? *homes_.find(value.id()) : Home{}; }

 private:
  bool needs_a_place(Value value) const { return !options_.lies_elsewhere || !options_.lies_elsewhere(value); }

  Int add_buffer(Value value) {
    homes_[value.id()] = {bytes_.length(), 0};
    bytes_.push_back(ceil_quotient(stored_bytes(value.type()), options_.alignment) * options_.alignment);
    reads_.push_back(0);
    return bytes_.length() - 1;
  }

  void add_step(const Node& node) {
    Step& step = steps_.emplace_back(Step{&node});
    for (const Value operand : node.operands()) {
      if (home_of(operand).buffer >= 0) step.reads.push_back(home_of(operand).buffer);
    }
    for (const Int buffer : step.reads) ++reads_[buffer];
    const bool views = !step.reads.empty() && may_be_a_view(node) && options_.is_view(node);
    if (const std::optional<Int> start = views ? start_of_view(node) : std::nullopt;
        start && *start % options_.alignment == 0) {
      const Home from = home_of(node.operand(0));
      homes_[node.result().id()] = {from.buffer, from.offset + *start};
      return;
    }
    for (const Value result : node.results()) {
      if (needs_a_place(result)) step.makes.push_back(add_buffer(result));
    }
    for (const Int buffer : step.makes.size() == 1 && options_.works_in_place(node) ? step.reads : Ints{}) {
      if (bytes_[buffer] == bytes_[step.makes[0]] && reads_only_in_step(node, buffer))
        step.may_overwrite.push_back(buffer);
    }
  }

  /// Whether it reads each element of the buffer only to write the result's in the same place.
  bool reads_only_in_step(const Node& node, Int buffer) const {
    const Type& result = node.result().type();
    for (Int i = 0; i < node.operand_count(); ++i) {
      const Home home = home_of(node.operand(i));
      const Type& type = node.operand(i).type();
      const bool is_aligned =
          home.offset == 0 && type.shape == result.shape && bits_of(type.storage()) == bits_of(result.storage());
      if (home.buffer == buffer && (!is_aligned || (i > 0 && node.is<UpdateSlice>()))) return false;
    }
    return true;
  }

  MemoryOptions options_;
  List<Step> steps_;
  Ints bytes_, reads_;
  Int inputs_ = 0;
  Dictionary<Int, Home> homes_;
};

/// The memory in use after some steps.
template <class Deferred>
class Usage {
 public:
  using Step = typename Buffers<Deferred>::Step;

  struct Effect {
    Int during, after;     ///< bytes in use
    Int overwritten = -1;  ///< the buffer that the result takes over, if any
  };

  explicit Usage(const Buffers<Deferred>& buffers) : bytes_(&buffers.bytes()), reads_left_(buffers.reads()) {
    for (Int input = 0; input < buffers.inputs(); ++input) {
      peak_ += (*bytes_)[input];
      if (reads_left_[input] > 0) in_use_ += (*bytes_)[input];
    }
  }

  Int peak() const { return peak_; }
  bool is_needed(Int buffer) const { return reads_left_[buffer] > 0; }

  Effect effect_of(const Step& step) const {
    Effect effect{in_use_, in_use_};
    for (Int i = 0; i < step.reads.length(); ++i) {
      const Int buffer = step.reads[i];
      if (reads_left_[buffer] > step.reads.length() || step.reads.index_of(buffer) < i) continue;
      if (ranges::count(step.reads, buffer) < reads_left_[buffer]) continue;
      effect.after -= (*bytes_)[buffer];
      if (effect.overwritten < 0 && step.may_overwrite.contains(buffer)) effect.overwritten = buffer;
    }
    for (const Int buffer : step.makes) {
      if (effect.overwritten < 0) effect.during += (*bytes_)[buffer];
      if (is_needed(buffer)) effect.after += (*bytes_)[buffer];
    }
    return effect;
  }

  Effect run(const Step& step) {
    const Effect effect = effect_of(step);
    for (const Int buffer : step.reads) --reads_left_[buffer];
    peak_ = std::max(peak_, effect.during);
    in_use_ = effect.after;
    return effect;
  }

 private:
  const Ints* bytes_;
  Ints reads_left_;
  Int in_use_ = 0, peak_ = 0;
};

}  // namespace detail

}  // namespace lowering
