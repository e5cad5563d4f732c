// The compile options that Samsung's compiler reads beside a model: a FlatBuffer of their own, with the extension
// .eeto.
#pragma once

#include <lowering/serialize/serialize.hpp>

namespace lowering {

/// The chipset and the mode that Samsung's compiler is to compile for.
struct ExynosOptions {
  enum class Chipset : std::int32_t { Undefined = 0, E9955 = 9955, E9965 = 9965 };  ///< Exynos 2500 and 2600
  enum class PerformanceMode : std::int8_t { Default, High };                       ///< High is experimental

  Chipset chipset = Chipset::Undefined;
  PerformanceMode performance_mode = PerformanceMode::Default;
};

inline Written serialize(const ExynosOptions& options, Sink& sink) {
  return write_flatbuffer(options, "EETO", Blobs(), sink);
}

}  // namespace lowering
