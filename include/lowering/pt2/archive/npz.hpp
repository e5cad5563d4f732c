// Reads the arrays that numpy.savez and numpy.savez_compressed write.
#pragma once

#include <filesystem>
#include <lowering/weights/lazy_tensor.hpp>

namespace lowering {

/// The arrays of an .npz file, in the order in which they were saved. Their elements are read only when they are used.
List<NamedTensor> read_npz(const SharedStorage& file);

List<NamedTensor> read_npz(const std::filesystem::path& path);

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "npz-inl.hpp"
#endif
