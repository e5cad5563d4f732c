// What the platform offers beyond standard C++.
//
// Translation units may disagree on a macro such as LOWERING_WITH_ZLIB, so no inline definition depends on one.
// Instead, each unit enters what it was built with into this table when the program starts, and the best entry serves
// all units.
#pragma once

#include <cstdint>
#include <memory>
#include <thread>

#include "bytes.hpp"
#include "callback.hpp"

namespace lowering::detail {

class File;
struct Deflated;
struct FloatKernels;

/// An entry is null if no unit offers it.
struct Platform {
  std::unique_ptr<File> (*new_file)() = nullptr;
  void (*move_to_another_core)(std::thread&) = nullptr;
  const FloatKernels* float_kernels = nullptr;
  std::uint32_t (*extend_crc)(std::uint32_t crc, const void* bytes, std::size_t count) = nullptr;
  std::uint32_t (*join_crcs)(std::uint32_t first, std::uint32_t second, Int second_length) = nullptr;
  void (*inflate)(const Deflated&, Callback<void(ByteSpan)>) = nullptr;
  Bytes (*compress)(const Bytes&) = nullptr;
};

inline constinit Platform platform;

}  // namespace lowering::detail
