// The stock targets.
#pragma once

#include <lowering/targets/ethos_u/delegate.hpp>
#include <lowering/targets/ethos_u/target.hpp>
#include <lowering/targets/exynos/options.hpp>
#include <lowering/targets/exynos/target.hpp>
#include <lowering/targets/gpu/target.hpp>
#include <lowering/targets/micro/target.hpp>
#include <lowering/targets/qualcomm/target.hpp>

#include "circle.hpp"
#include "executorch.hpp"
#include "target.hpp"
#include "tflite.hpp"
#include "tosa.hpp"

namespace lowering {

/// A target with the stock pipeline for its backend.
template <class Backend>
Target stock_target(std::string name, std::string extension) {
  return make_target<Backend>(std::move(name), std::move(extension), &stock_lowering<Backend>);
}

/// The same for a backend that writes a .pte.
template <class Runtime>
Target executorch_target(std::string name) {
  Target target = stock_target<Runtime>(std::move(name), ".pte");
  target.keeps_state = true;
  target.sole_entry = detail::executorch::default_method;
  target.for_shared_state =
      "the methods share their state only if the app gives them one arena (in C++, a Module with share_memory_arenas) "
      "and loads them all before it calls any; the Android and Apple bindings cannot, so leave out --state variables "
      "there";
  return target;
}

/// The first with an extension is the one that the extension stands for. A name may come with several extensions.
/// It is a template so that only a program that calls it compiles every pipeline.
template <class Deferred = void>
List<Target> stock_targets() {
  using detail::Dependent;
  Target circle = stock_target<Dependent<Circle, Deferred>>("circle", ".circle");
  circle.past_2gb = "the file is past 2 GB, so its weights lie behind the FlatBuffer, where onert cannot read them";
  Target micro = stock_target<Dependent<TfLiteMicro, Deferred>>("tflite-micro", ".tflite");
  micro.keeps_state = true;
  return {stock_target<Dependent<TfLite, Deferred>>("tflite", ".tflite"),
          circle,
          stock_target<Dependent<Tosa, Deferred>>("tosa", ".tosa"),
          stock_target<Dependent<EthosU55, Deferred>>("ethos-u55", ".tosa"),
          stock_target<Dependent<EthosU85, Deferred>>("ethos-u85", ".tosa"),
          stock_target<Dependent<Exynos, Deferred>>("exynos", ".tflite"),
          stock_target<Dependent<Qualcomm, Deferred>>("qualcomm", ".tflite"),
          stock_target<Dependent<TfLiteGpu, Deferred>>("tflite-gpu", ".tflite"),
          micro,
          stock_target<Dependent<EthosU55TfLite, Deferred>>("ethos-u55", ".tflite"),
          stock_target<Dependent<EthosU85TfLite, Deferred>>("ethos-u85", ".tflite"),
          executorch_target<Dependent<ExecuTorch, Deferred>>("executorch"),
          executorch_target<Dependent<ExecuTorchWith<EthosU55>, Deferred>>("ethos-u55"),
          executorch_target<Dependent<ExecuTorchWith<EthosU85>, Deferred>>("ethos-u85")};
}

#ifdef LOWERING_COMPILED
extern template List<Target> stock_targets<void>();
#endif

}  // namespace lowering
