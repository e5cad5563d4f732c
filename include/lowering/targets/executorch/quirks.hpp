#pragma once

#include <lowering/plan/delegate.hpp>

#include "bounded_sizes.hpp"
#include "channels_last_inputs.hpp"
#include "compute_in_float.hpp"

namespace lowering::executorch {

/// Delegate, unless the user wants portable kernels alone.
template <class Device>
struct DelegateOnRequest : Delegate<Device> {
  static constexpr std::string_view name = "Delegate";
  using parts = Set<Delegate<Device>>;
  static constexpr Stage stage = Stage::Delegate;

  static bool is_wanted(const Setup& setup) { return setup.options.delegates; }
};

/// The quirks of a .pte in which `Device` runs the regions that it takes.
template <class Device>
using Quirks = Set<RequireBoundedSizes, ComputeInFloat<Device>, TakeInputsAsExported, DelegateOnRequest<Device>>;

}  // namespace lowering::executorch
