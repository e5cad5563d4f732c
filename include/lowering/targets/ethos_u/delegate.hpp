// ExecuTorch with an Ethos-U: the NPU takes the regions of integer TOSA that it can, and portable kernels the rest.
#pragma once

#include <lowering/formats/executorch/encoders.hpp>
#include <lowering/targets/executorch/quirks.hpp>

#include "target.hpp"
#include "vela.hpp"

namespace lowering {

/// The delegate, as a device for partition(). `Npu` is EthosU55 or EthosU85.
template <class Npu>
struct EthosUDelegate {
  static constexpr const char* name = "the NPU";

  using accepts = Without<typename Npu::accepts, ControlFlowOps>;
  using rejects = Without<typename Npu::rejects, BeyondEthosU55>;

  static std::string why_not(const Node& node) {
    const Values values = node.operands() + node.results();
    if (ranges::any_of(values, [](Value x) { return is_float(x.type().storage()); })) return "it has no floats";
    if (ranges::any_of(values, [](Value x) { return x.shape().contains(0); })) return "it takes nothing that is empty";
    if (ranges::all_of(node.operands(), &is_constant)) return "it takes no op on constants alone";
    const std::string lack = std::is_same_v<Npu, EthosU55> ? detail::lack_of_u55(node) : detail::lack_of_pool(node);
    return lack.empty() ? lack : "it " + lack;
  }
};

/// The program is lowered as for the NPU alone, but floats may remain.
template <class Npu>
struct ExecuTorchWith : detail::executorch::Encoders<> {
  using accepts = Set<typename Npu::accepts, Region, ChannelsLastInput>;
  using rejects = typename EthosUDelegate<Npu>::rejects;
  using avoids = typename Npu::avoids;
  using quirks = Set<typename Npu::quirks, executorch::Quirks<EthosUDelegate<Npu>>>;
  using skips = typename Npu::skips;
  using needs = typename Npu::needs;

  static constexpr TargetLimits limits = Npu::limits;

  static DTypePolicy dtypes() {
    DTypePolicy policy = Npu::dtypes();
    policy.floats.push_back({DType::Float16, DType::Float32});
    policy.integers_only = false;
    return policy;
  }

  using Encoders::encode;

  static void encode(Match<Region> region, Writer& w) {
    const auto write_tosa = [&](Sink& file) { serialize<Npu>(*region->body, file); };
    const auto [payload, scratch_bytes] =
        detail::executorch::compile_with_vela(*region->body, write_tosa, vela_options(), *w.job().options);
    w.code().segments().need_npu_scratch(scratch_bytes);
    add_delegate(region, "EthosUBackend", payload, w);
  }

 private:
  /// Vela's default options, which are those of the boards that ExecuTorch's examples are for.
  static List<std::string> vela_options() {
    if (std::is_same_v<Npu, EthosU55>) {
      return {"--accelerator-config=ethos-u55-128", "--config=Arm/vela.ini",
              "--system-config=Ethos_U55_High_End_Embedded", "--memory-mode=Shared_Sram"};
    }
    return {"--accelerator-config=ethos-u85-256", "--config=Arm/vela.ini", "--system-config=Ethos_U85_SYS_DRAM_Mid",
            "--memory-mode=Sram_Only"};
  }
};

}  // namespace lowering
