// The Ethos-U targets: integer TOSA, with integer inputs and outputs, within each NPU's limits.
#pragma once

#include <range/v3/algorithm/any_of.hpp>

#include "tosa.hpp"

namespace lowering {

/// Outside what Ethos-U55 can do, with no rewrite that helps.
struct BeyondEthosU55 : Form<AnyOp> {
  static bool matches(const Node& node) { return !why(node).empty(); }

  static std::string why(const Node& node) {
    const std::string lack = lack_of(node);
    return lack.empty() ? lack : "Ethos-U55 " + lack + "; Ethos-U85 may take it";
  }

 private:
  static std::string lack_of(const Node& node) {
    constexpr Int largest = 65536;
    if (node.is_leaf()) return {};
    if (is_any<Comparisons, Where, GatherRows, ControlFlowOps>(node)) return detail::text({"has no ", node.op().name});
    if (node.is<FixedPointDiv>()) return "cannot divide, which a softmax needs";
    if (is_any<MatMul, Table>(node) && node.operand(0).type().storage() != DType::Int8)
      return detail::text({"has ", node.op().name, " in int8 only"});
    if (const auto* pool = node.args_if<NhwcPool2dArgs>()) {
      if (pool->kernel_size[0] > 256 || product(pool->kernel_size) > largest)
        return "has no pool higher than 256, or of more than 65536 cells";
      const bool is_padded_average = node.is<NhwcAvgPool2d>() && !detail::all_are(pool->padding, 0);
      if (is_padded_average && std::max(pool->kernel_size[0], pool->kernel_size[1]) > 8)
        return "has no padded average pool larger than 8";
    }
    const Ints sizes = example_sizes(node.result().shape());
    const bool is_too_long = ranges::any_of(sizes, [](Int size) { return size > largest; });
    return is_too_long && !node.is<Reshape>() ? "has no axis longer than 65536" : "";
  }
};

struct EthosU85 : Tosa {
  using rejects = Set<Tosa::rejects, HighRank>;
  static DTypePolicy dtypes() {
    DTypePolicy policy = Tosa::dtypes();
    policy.integers_only = true;
    return policy;
  }

  static tosa::Model build(const Job<Writer>& job) {
    tosa::Model model = Tosa::build(job);
    Int bytes = 0;
    for (const LazyTensor& blob : job.blobs->all()) bytes += blob.byte_size() + 32;
    constexpr Int room_for_tables = 64 << 20;
    require(bytes < std::min(job.options->largest_flatbuffer, 0x7fffffff - room_for_tables),
            {"the model is past 2 GB, which Vela cannot read from a TOSA file"});
    return model;
  }
};

struct EthosU55 : EthosU85 {
  using rejects = Set<EthosU85::rejects, LongStride, BeyondEthosU55>;
  using refuses = Set<BeyondEthosU55>;
};

}  // namespace lowering
