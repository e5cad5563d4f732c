// The payload of ExecuTorch's Ethos-U delegate: what Vela makes of a TOSA file, in named blocks.
#pragma once

#include <lowering/serialize/serialize.hpp>

namespace lowering::detail::executorch {

struct CompiledRegion {
  Bytes payload;
  Int scratch_bytes;  ///< that the NPU works in
};

/// Writes a region as TOSA for `Npu`, and runs Vela on it. The user's options come after `defaults`, and so win.
CompiledRegion compile_with_vela(const Graph& region, Callback<void(Sink&)> write_tosa,
                                 const List<std::string>& defaults, const WriteOptions& options);

}  // namespace lowering::detail::executorch

#ifndef LOWERING_COMPILED
#include "vela-inl.hpp"
#endif
