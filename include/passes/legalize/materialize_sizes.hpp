// Computes dynamic sizes in the graph, from its counts and the shapes of its inputs, where a constant or a -1 will not
// do.
#pragma once

#include "../shared/size_arithmetic.hpp"

namespace lowering {

namespace detail {

/// Sizes as int32 vectors.
class SizeCalculator {
 public:
  using emits = Set<ShapeOf, Slice, Cat, SizeArithmeticOps>;

  explicit SizeCalculator(Builder<emits> b) : b_(b) {}

  Value vector(const Shape& sizes) const {
    const auto of_atom = [&](const Atom& atom) {
      const Value count = count_behind(b_.graph(), atom.key);
      return count ? count : from_an_input(atom);
    };
    const auto of_sum = [&](const Size& sum) { return from_an_input(sum); };
    Values parts;
    for (const Size& size : sizes) parts.push_back(computed_size(b_, size, {of_atom, of_sum}));
    return cat(b_, parts, 0);
  }

 private:
  Value length_of(Value input, Int axis) const { return slice(b_, b_.make<ShapeOf>({input}), 0, axis, 1); }

  /// Computes an atom from an input's axis that is the atom, scaled and shifted. Null if there is no such axis.
  Value from_an_input(const Atom& atom) const {
    for (const Value input : b_.graph().inputs()) {
      for (Int axis = 0; axis < input.rank(); ++axis) {
        const Size& size = input.shape()[axis];
        if (size.terms().size() != 1 || size.terms()[0].key != atom.key) continue;
        Value value = length_of(input, axis);
        if (size.offset() != 0) value = add(b_, value, -size.offset());
        return size.terms()[0].coefficient == 1 ? value : floor_div(b_, value, size.terms()[0].coefficient);
      }
    }
    return {};
  }

  /// The same for a whole sum. A branch may be given a tensor whose size is a sum, and none with the sum's terms.
  Value from_an_input(const Size& sum) const {
    for (const Value input : b_.graph().inputs()) {
      for (Int axis = 0; axis < input.rank(); ++axis) {
        const Size& size = input.shape()[axis];
        if (size.is_fixed()) continue;
        const Int factor = sum.terms()[0].coefficient / size.terms()[0].coefficient;
        const Size rest = sum - size * factor;
        if (rest.is_fixed()) return add(b_, mul(b_, length_of(input, axis), factor), rest.fixed());
      }
    }
    return {};
  }

  Builder<emits> b_;
};

}  // namespace detail

/// Computes each dynamic size that an op needs from the shapes of tensors.
struct MaterializeSizes {
  using removes = Set<SizeValue, Arange, ReshapeWithSeveralUnknowns, ExpandToUnknown, SliceAtUnknown>;
  using emits = Set<DynamicOps, Reshape, Cast, detail::SizeCalculator::emits>;
  using never_adds = Set<AnyForm>;
  using clears = Ran<MergeCommonSubexpressions>;
  static constexpr bool handles_quantized_types = true;
  using only_for = Set<ShapeOf>;

  Value operator()(Match<SizeValue> value, Builder<emits> b) const {
    return cast(b, scalar(value->size, b), value->dtype);
  }

  Value operator()(Match<Arange> range, Builder<emits> b) const {
    return b.make<DynamicArange>({scalar(range->end, b), range->end});
  }

  Value operator()(Match<Reshape> view, Builder<emits> b) const {
    return b.make<DynamicReshape>({view->self, detail::SizeCalculator(b).vector(view->size), view->size},
                                  view.result().type().quantization);
  }

  Value operator()(Match<Expand> expanded, Builder<emits> b) const {
    return b.make<DynamicExpand>({expanded->self, detail::SizeCalculator(b).vector(expanded->size), expanded->size},
                                 expanded.result().type().quantization);
  }

  Value operator()(Match<Slice> cut, Builder<emits> b) const {
    Shape ends;
    for (Int axis = 0; axis < cut->self.rank(); ++axis) ends.push_back(detail::slice_end(*cut, axis));
    const detail::SizeCalculator sizes(b);
    return b.make<DynamicSlice>({cut->self, sizes.vector(cut->starts), sizes.vector(ends), cut->steps, cut->sizes},
                                cut.result().type().quantization);
  }

 private:
  static Value scalar(const Size& size, Builder<emits> b) {
    return reshape(b, detail::SizeCalculator(b).vector({size}), {});
  }
};

/// For targets that have fixed shapes only. Saying so once is clearer than refusing every node.
struct RequireFixedSizes {
  using emits = Set<>;
  using prefers = Ran<ReadIndices>;

  static constexpr bool suits(const TargetTable& target) { return !target.accepts<ShapeOf>(); }

  PassResult run_on_program(Graph& graph) const {
    for (Int i = 0; i < graph.inputs().length(); ++i) {
      const Shape& shape = graph.inputs()[i].shape();
      for (Int axis = 0; axis < shape.length(); ++axis) {
        require(shape[axis].is_fixed(),
                {"this target has fixed sizes only, but axis ", axis, " of ", graph.input_name(i), " is dynamic (",
                 shape[axis], "); fix it with --dim ", graph.input_name(i), ":", axis, "=", shape[axis].in_example()});
      }
    }
    for (const Node* node : graph.size_definitions().empty() ? Nodes{} : graph.order()) {
      if (node->is<DefineSize>() || is_fixed(node->result().shape())) continue;
      detail::require_no_problems({node->problem(
          "this target has fixed sizes only, but the size of the result depends on the data; --pad-to-bounds gives it "
          "the largest that it can have, and returns its count beside it")});
    }
    return {};
  }
};

}  // namespace lowering
