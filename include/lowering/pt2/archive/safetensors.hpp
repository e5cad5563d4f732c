// Reads the tensors of a checkpoint in the safetensors format. Their bytes stay in the files.
#pragma once

#include <filesystem>
#include <lowering/weights/lazy_tensor.hpp>

namespace lowering {

/// `path` is a .safetensors file, the JSON index of several, or a folder that has an index or else one such file.
List<NamedTensor> read_safetensors(const std::filesystem::path& path);

/// The files that read_safetensors() reads, an index first.
List<std::filesystem::path> safetensors_files(const std::filesystem::path& path);

}  // namespace lowering

#ifndef LOWERING_COMPILED
#include "safetensors-inl.hpp"
#endif
