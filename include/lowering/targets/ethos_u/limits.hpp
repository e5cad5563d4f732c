// What Vela 5.2 cannot put on an Ethos-U, and no rewrite mends. Each reason completes a sentence about the NPU.
#pragma once

#include <range/v3/algorithm/any_of.hpp>

#include "../../../ops/forms.hpp"
#include "long_arg_max.hpp"

namespace lowering {

namespace detail {

inline constexpr Int longest_ethos_axis = 65536;

inline std::string lack_of_pool(const Node& node) {
  const auto* pool = node.args_if<NhwcPool2dArgs>();
  if (pool == nullptr) return {};
  if (pool->kernel_size[0] > 256 || product(pool->kernel_size) > longest_ethos_axis)
    return "has no pool higher than 256, or of more than 65536 cells";
  const bool is_padded_average = node.is<NhwcAvgPool2d>() && !all_are(pool->padding, 0);
  return is_padded_average && std::max(pool->kernel_size[0], pool->kernel_size[1]) > 8
             ? "has no padded average pool larger than 8"
             : "";
}

inline std::string lack_of_u55(const Node& node) {
  if (is_any<Comparisons, Where, Gather, GatherRows, LogicalAnd, LogicalOr, LogicalNot, ControlFlowOps>(node))
    return text({"has no ", node.op().name});
  if (node.is<FixedPointDiv>()) return "cannot divide, which a softmax in int16 needs";
  const Value x = node.operand(0);
  if (is_any<MatMul, Table>(node) && x.type().storage() != DType::Int8)
    return text({"has ", node.op().name, " in int8 only"});
  if (node.is<ArgMax>() && x.type().storage() != DType::Int8) return "has ArgMax in int8 only";
  if (node.is<Permute>() &&
      ranges::any_of(example_sizes(x.shape()), [](Int size) { return size > longest_ethos_axis; }))
    return "transposes no axis longer than 65536";
  if (node.is<ArgMax>() && (LongArgMax::matches(Match<ArgMax>(node)) || (x.rank() == 4 && x.size(0) != 1)))
    return "has no argmax over more than 127 elements, or over a batch of images";
  if (is_any<NhwcConvolutions>(node) && x.size(3).in_example() > longest_ethos_axis)
    return "has no layer of more than 65536 channels";
  if (node.is<MatMul>() && std::max(x.size(-1).in_example(), node.result().size(-1).in_example()) > longest_ethos_axis)
    return "has no product of rows longer than 65536";
  return lack_of_pool(node);
}

inline std::string lack_in_tflite(const Node& node, bool is_u55) {
  const auto is_plain = [&](Value x) { return !is_float(x.dtype()) && (is_u55 || x.dtype() != DType::Bool); };
  const bool takes_plain = is_u55 ? node.is<ArgMax>() : is_any<ArgMax, Gather>(node);
  if (!takes_plain && (ranges::any_of(node.operands(), is_plain) || is_plain(node.result())))
    return text({"has no ", node.op().name, " without scales"});
  const auto is_huge = [](Value x) { return x.type().quantization && x.type().quantization->scales[0] >= 0x1p31; };
  if (is_huge(node.operand(0)) || is_huge(node.result())) return "has no scale of 2^31 or more";
  if (node.is<Gather>() && Match<Gather>(node)->dim != 0) return "gathers along the first axis only";
  if (node.is<Softmax>() &&
      product(example_sizes(with_rank(node.result().shape(), 4).from(1).first(2))) >= longest_ethos_axis)
    return "has no softmax of 65536 rows or more";
  if (node.is<MeanDim>()) {
    const Match<MeanDim> mean(node);
    if (ranges::any_of(mean->dim, [&](Int axis) { return mean->self.size(axis).in_example() >= 4096; }))
      return "has no mean along an axis of 4096 or more";
  }
  return lack_of_pool(node);
}

}  // namespace detail

/// What Vela cannot put on an Ethos-U55 from a TOSA file.
struct BeyondEthosU55 : Form<AnyOp> {
  static bool matches(const Node& node) { return !why(node).empty(); }

  static std::string why(const Node& node) {
    const std::string lack = node.operand_count() == 0 ? "" : detail::lack_of_u55(node);
    return lack.empty() ? lack : "Ethos-U55 " + lack + "; Ethos-U85 may take it";
  }
};

/// What Vela cannot put on an Ethos-U55 or U85 from a TFLite file.
template <int model>
struct BeyondVela : Form<AnyOp> {
  static bool matches(const Node& node) { return !why(node).empty(); }

  static std::string why(const Node& node) {
    if (model == 55 && BeyondEthosU55::matches(node)) return BeyondEthosU55::why(node);
    const std::string lack = node.operand_count() == 0 ? "" : detail::lack_in_tflite(node, model == 55);
    return lack.empty() ? lack : detail::text({"in a .tflite, Ethos-U", model, " ", lack, "; a .tosa may take it"});
  }
};

}  // namespace lowering
