// An archive to a file in one call:  lowering::convert("model.pt2", "model.tflite");
#pragma once

#include <lowering/backends/targets.hpp>
#include <lowering/pt2/import.hpp>

#include "conversion.hpp"

namespace lowering {

/// With the stock targets and operators. Without a target's name, the output's extension decides.
template <class Deferred = void>
Report convert(const std::filesystem::path& archive, const std::filesystem::path& output,
               const std::string& target = {}, const ConvertOptions& options = {}) {
  return convert({archive}, output, choose_target(stock_targets<Deferred>(), target, output), aten_registry(), options);
}

}  // namespace lowering
