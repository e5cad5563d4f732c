// How much a node computes, at the sizes of the example.
#pragma once

#include "all.hpp"

namespace lowering {

namespace detail {

inline double example_elements(const Shape& shape) { return static_cast<double>(element_count(shape).in_example()); }

}  // namespace detail

/// The multiplications of a product, and for any other op the elements of its largest tensor. A loop counts once.
inline double estimated_work(const Node& node) {
  using detail::example_elements;
  if (node.is_leaf() || is_any<Reshape, DynamicReshape, Reinterpret, DefineSize>(node) || !node.subgraphs().empty())
    return 0;
  const double results = example_elements(node.result(0).shape());
  if (is_any<Linear, DynamicLinear, NhwcConv2d, DynamicConv2d, Conv2d, Conv2dPadding, Conv3d>(node))
    return results * example_elements(node.operand(1).shape().from(1));
  if (node.is<NhwcDepthwiseConv2d>()) return results * example_elements(node.operand(1).shape().first(3));
  if (node.is<NhwcTransposeConv2d>())
    return example_elements(node.operand(0).shape()) * example_elements(node.operand(1).shape().first(3));
  if (node.is<MatMul>())
    return results * example_elements({node.operand(0).size(Match<MatMul>(node)->transpose_self ? -2 : -1)});
  if (node.is<UpdateSlice>()) return example_elements(node.operand(1).shape());
  if (node.op().moves_data || node.is<LookUpRows>() || node.operand_count() == 0) return results;
  return std::max(results, example_elements(node.operand(0).shape()));
}

}  // namespace lowering
